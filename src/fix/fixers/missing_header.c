/* A header that is not found, because the library that passes its folder on is not linked. The
 * headers that the includer lacks take the place of missing symbols, and the planner chooses links.
 *
 * conn.c of `net` includes codec/frame.h, and `codec` has a PUBLIC include folder with that file:
 * so `net` should link `codec`. If the #include stands in a header of `net`, the link has to be
 * PUBLIC. If `codec` is linked already and its folder is PRIVATE, see private_folder.c. */
#include "base/files.h"
#include "cmake/edit/edit.h"
#include "fix/choose/outside.h"
#include "fix/choose/plan.h"
#include "fix/fixers/fixers.h"
#include "fix/fixers/private_folder.h"
#include "fix/gates/include_folders.h"
#include "fix/locate/header_makers.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/hints.h"
#include "fix/locate/learned.h"
#include "project/graph.h"

#define MAX_CANDIDATES 2

typedef struct {
	FixContext *context;
	const Project *project;
	const char *includer;  /* or NULL */
	const char *name;      /* of the header, as the includer has it */
	const Missing *header; /* the one that the log names */
	bool is_made;          /* the build generates or downloads it */
	LinkEditor *editor;
} Search;

static bool folder_has(const Search *search, const char *folder, const char *header)
{
	g_autofree char *path = g_build_filename(folder, header, NULL);
	if (*folder != '/')
		return tree_has_file(search->context->view->tree, path);
	return search->context->view->has_build_tree && g_file_test(path, G_FILE_TEST_EXISTS);
}

static const Item *private_folder_with(const Search *search, const Target *target,
                                       const char *header)
{
	FOR_EACH (const Item *, folder, target->includes)
		if (folder->scope == SCOPE_PRIVATE && folder_has(search, folder->value, header))
			return folder;
	return NULL;
}

static bool passes_header_on(const Search *search, const Target *library, const char *header)
{
	FOR_EACH (const Item *, folder, library->includes)
		if (folder->scope != SCOPE_PRIVATE && folder_has(search, folder->value, header) &&
		    !include_folder_has_namesake(search->context, search->includer, folder->value, header))
			return true;
	return false;
}

static bool any_passes_header_on(const Search *search, const GPtrArray *libraries,
                                 const char *header)
{
	FOR_EACH (const Target *, library, libraries)
		if (passes_header_on(search, library, header))
			return true;
	return false;
}

/* A wrapper from outside the tree may give a library include folders that no call shows. */
static bool hides_its_folders(const Target *library)
{
	FOR_EACH (const Item *, folder, library->includes)
		if (folder->scope != SCOPE_PRIVATE)
			return false;
	return target_property(library, PROPERTY_ASSUMED_FROM);
}

/* Many libraries may pass one folder on, such as the project's top. The header's owner is the
 * likeliest, and gets the hint. */
static void find_providers(const Search *search, Missing *header)
{
	FixContext *context = search->context;
	if (header == search->header)
		FOR_EACH (const Target *, library, search->project->targets)
			if (passes_header_on(search, library, header->name))
				missing_add_definer(header, library, NULL);

	g_autoptr(GPtrArray) paths = source_units_named(context->units, header->name);
	FOR_EACH (const char *, path, paths) {
		FOR_EACH (const Target *, owner, headers_owners(context->headers, path)) {
			g_autoptr(GPtrArray) passed_on = graph_passed_on(search->project, owner);
			bool is_assumed = header == search->header && hides_its_folders(owner);
			if (is_assumed || any_passes_header_on(search, passed_on, header->name))
				missing_add_definer(header, owner, NULL)->hint = path;
		}
	}
}

/* If the project does not look for it, a library is more likely not installed than not linked. */
static const KnownLibrary *find_outside(const Search *search, const GPtrArray *users)
{
	const KnownLibrary *known =
		known_library_for_header(search->header->name, search->project->system);
	if (!known || !known->targets[0] || outside_link_among(users, known))
		return NULL;
	if (outside_is_found(search->project, known) || outside_is_brought(search->project, known))
		return known;
	return NULL;
}

/* For a header that no library's folder has now. */
static void find_further(Search *search, Missing *header, const GPtrArray *users)
{
	FixContext *context = search->context;
	g_autoptr(HeaderMaker) made =
		header_maker_find(context, users->pdata[0], search->includer, header->name);
	if (!made || !made->is_sure)
		header->known = find_outside(search, users);
	if (header->known && (!made || !made->libraries->len))
		return;

	header->known = NULL;
	search->is_made = made && (made->libraries->len || made->including);
	if (made && made->including) {
		missing_add_definer(header, made->including, NULL)->hint = header->name;
		return;
	}

	for (guint i = 0; made && i < made->libraries->len; i++)
		missing_add_definer(header, made->libraries->pdata[i], NULL)->hint = header->name;
	/* Its folder is known and no library passes that on, so no link can help. */
	if (made && made->call && made->maker && !made->is_on_path && !made->libraries->len &&
	    !hides_its_folders(made->maker))
		return;

	if (!header->definers->len || (made && made->is_on_path && !made->is_sure))
		hints_for_header(context, header);

	const char *in_tree = source_units_resolve(context->units, "", header->name);
	bool is_own = (made && made->is_on_path) ||
	              (in_tree && !outside_fetches_file(search->project, context->view->tree, in_tree));
	if (!header->definers->len && !is_own)
		header->known = learned_for_header(context, users->pdata[0], header->name);
}

/* The compiler stops at the first header that it misses, but the next may be missing too. */
static void find_missing(Search *search, const GPtrArray *users)
{
	FixContext *context = search->context;
	context_clear_missing(context);

	g_autofree char *name = g_strdelimit(g_strdup(search->name), "\\", '/');
	Missing *named = context_add_missing(context, report_keep(context->report, name));
	search->header = named;

	if (search->includer) {
		g_autoptr(GPtrArray) others = source_includes(context->view->tree, search->includer);
		FOR_EACH (const char *, other, others)
			if (!g_str_equal(other, name))
				context_add_missing(context, report_keep(context->report, other));
	}

	FOR_EACH (Missing *, header, context->missing) {
		g_ptr_array_extend(header->users, (GPtrArray *)users, NULL, NULL);
		find_providers(search, header);
	}
	if (!named->definers->len)
		find_further(search, named, users);
}

/* Whether the compiler will find `header` for `user`, which has gained the libraries `gained`. */
static bool is_found(const Search *search, const Target *user, const GPtrArray *gained,
                     const Missing *header)
{
	const char *name = header->name;
	if (any_passes_header_on(search, gained, name))
		return true;
	/* The log shows that nothing the user has today brings this one. */
	if (header == search->header)
		return false;

	g_autofree char *beside = path_folder(search->includer);
	if (folder_has(search, beside, name))
		return true;
	if (private_folder_with(search, user, name) || passes_header_on(search, user, name))
		return true;

	g_autoptr(GPtrArray) declared = graph_declared(search->project, user);
	return any_passes_header_on(search, declared, name);
}

/* The plan has a link for each included library, but one may bring the folder of them all. */
static GPtrArray *needed_options(const Search *search, const GPtrArray *plan)
{
	GPtrArray *needed = g_ptr_array_new();
	FOR_EACH (LinkOption *, option, plan) {
		g_autoptr(GPtrArray) gained = g_ptr_array_new();
		FOR_EACH (const LinkOption *, earlier, needed) {
			if (earlier->owner != option->owner || !earlier->library)
				continue;
			GPtrArray *passed_on = graph_passed_on(search->project, earlier->library);
			g_ptr_array_extend_and_steal(gained, passed_on);
		}

		FOR_EACH (const Missing *, header, search->context->missing) {
			bool covered = g_hash_table_contains(option->covers, header);
			if (covered && !is_found(search, option->owner, gained, header))
				array_add_once(needed, option);
		}
	}
	return needed;
}

static void conclude(const Search *search, const LinkOption *option)
{
	const char *verb = "link";
	const char *remark = "";
	if (option->passed_on) {
		verb = "pass on";
		remark = " The #include is in a header, so the link has to be public.";
	}

	g_autofree char *title =
		g_strdup_printf("%s includes %s but does not %s %s", option->owner->name,
	                    search->header->name, verb, option->item);
	g_autofree char *advice = g_strdup_printf(
		"Linking %s also %s.%s", option->item,
		search->is_made ? "has the header made first" : "brings its include folders", remark);
	context_conclude(search->context, REASON_MISSING_DEPENDENCY, title, advice);
}

static const char *how_it_brings(const Search *search, const Missing *header)
{
	if (header == search->header && search->is_made)
		return "waits for the step that makes";
	if (array_has(search->context->prebuilt, header->known))
		return "most likely brings the include folder that has";
	return "brings the include folder that has";
}

static void propose_plan(const Search *search, const GPtrArray *plan)
{
	FixContext *context = search->context;
	g_autoptr(GPtrArray) options = needed_options(search, plan);
	g_autoptr(GPtrArray) requests = link_requests_new();
	const LinkOption *cure = NULL; /* the one that brings the header of the log */
	FOR_EACH (const LinkOption *, option, options) {
		link_requests_add(requests, option->owner, option->item, option->package,
		                  option->passed_on);
		if (!cure && g_hash_table_contains(option->covers, search->header))
			cure = option;
	}
	if (!cure)
		return;

	Candidate *candidate =
		candidate_for_links(context->view, context->report, search->editor, requests, NULL);
	if (!candidate || !context_add_distinct_candidate(context, candidate))
		return;

	FOR_EACH (const LinkOption *, option, options) {
		const Missing *header = link_option_first_covered(context, option);
		report_add_line(context->report, candidate->fix->evidence, "%s %s %s", option->item,
		                how_it_brings(search, header), header->name);
	}
	conclude(search, cure);
}

static void propose_private_folder(const Search *search, const Target *library, const Item *folder)
{
	private_folder_propose(search->context, library, folder, search->includer,
	                       search->header->name);
}

static bool declare_same_thing(const Outline *one, const Outline *other)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	FOR_EACH (const Entity *, entity, one->entities)
		g_hash_table_add(names, entity_qualified_name(entity));

	FOR_EACH (const Entity *, entity, other->entities) {
		g_autofree char *name = entity_qualified_name(entity);
		if (g_hash_table_contains(names, name))
			return true;
	}
	return false;
}

/* Whether the tree has another version of the header in `folder`. A file that only has its name,
 * such as another library's util.h, is none. */
static bool has_other_version(const Search *search, const Item *folder)
{
	const FixContext *context = search->context;
	g_autofree char *own = g_build_filename(folder->value, search->header->name, NULL);
	g_autoptr(GPtrArray) paths = source_units_named(context->units, search->header->name);
	guint at;
	if (paths->len < 2 || !g_ptr_array_find_with_equal_func(paths, own, g_str_equal, &at))
		return false;

	const Outline *one = source_index_outline(context->sources, g_ptr_array_steal_index(paths, at));
	FOR_EACH (const char *, path, paths) {
		const Outline *other = source_index_outline(context->sources, path);
		if (one && other && declare_same_thing(one, other))
			return true;
	}
	return false;
}

/* The header has to be that of the code that is linked: another version's would build too. */
static bool propose_linked_version(const Search *search, const Target *user)
{
	g_autoptr(GPtrArray) declared = graph_declared(search->project, user);
	FOR_EACH (const Target *, library, declared) {
		const Item *folder = private_folder_with(search, library, search->header->name);
		if (folder && has_other_version(search, folder)) {
			propose_private_folder(search, library, folder);
			return true;
		}
	}
	return false;
}

static void propose_links(Search *search, const GPtrArray *users, Need need)
{
	find_missing(search, users);
	if (propose_linked_version(search, users->pdata[0]))
		return;

	g_autoptr(Planner) planner = planner_new(search->context, need);
	const GPtrArray *plans = planner_plans(planner);
	for (guint i = 0; i < MIN(plans->len, MAX_CANDIDATES); i++)
		propose_plan(search, plans->pdata[i]);
}

/* A library with public include folders keeps the headers outside them to itself. */
static bool is_private_header(const Target *library, const char *header)
{
	bool has_public_folder = false;
	FOR_EACH (const Item *, folder, library->includes) {
		if (folder->scope == SCOPE_PRIVATE)
			continue;
		if (path_below(folder->value, header))
			return false;
		if (folder->scope != SCOPE_PLAIN)
			has_public_folder = true;
	}
	return has_public_folder;
}

/* If the #include stands in a header: for each failed target, the nearest library that owns that
 * header, among the target itself and those that it declares. */
static GPtrArray *find_includers_owners(const Search *search)
{
	GPtrArray *found = g_ptr_array_new();
	if (!search->includer || !source_is_header(search->includer))
		return found;

	const GPtrArray *owners = headers_owners(search->context->headers, search->includer);
	FOR_EACH (Target *, failed, search->context->failed) {
		g_autoptr(GPtrArray) declared = graph_declared(search->project, failed);
		g_ptr_array_insert(declared, 0, failed);

		FOR_EACH (const Target *, library, declared) {
			if (!array_has(owners, library))
				continue;
			if (library != failed || !is_private_header(library, search->includer))
				array_add_once(found, library);
			break;
		}
	}
	return found;
}

/* The first #include of `file` from outside the tree whose top folder is in the path `logged`. */
static const char *find_include_towards(const FixContext *context, const char *file,
                                        const char *logged)
{
	g_autoptr(GPtrArray) names = source_includes(context->view->tree, file);
	FOR_EACH (const char *, name, names) {
		g_autofree char *top = g_strdup_printf("/%.*s/", (int)strcspn(name, "/"), name);
		if (strstr(logged, top) && !source_units_resolve(context->units, file, name))
			return report_keep(context->report, name);
	}
	return NULL;
}

/* A library's own header may be found without a link, in a prefix that many share, while what it
 * includes is not. The link that is missing is that library's. */
static void go_back_to_own_include(Search *search)
{
	const FixContext *context = search->context;
	const Cause *cause = context->cause;
	const Target *failed = context->failed->pdata[0];
	FOR_EACH (const Item *, source, failed->sources) {
		if (!cause->file || g_strcmp0(path_name(source->value), cause->unit) != 0)
			continue;

		FOR_EACH (const char *, file, source_units_get(context->units, source->value)->files) {
			const char *name = find_include_towards(context, file, cause->file);
			if (name) {
				search->includer = file;
				search->name = name;
				return;
			}
		}
	}
}

static void propose_all(Search *search)
{
	FixContext *context = search->context;
	g_autoptr(GPtrArray) owners = find_includers_owners(search);
	const Target *user = context->failed->pdata[0];
	if (owners->len) {
		user = owners->pdata[0];
		propose_links(search, owners, NEED_HEADERS_FOR_USERS);
	}

	/* Where another library's header has the #include, a link for the failed targets is not as
	 * clean, but it works too. */
	if (!owners->len || !array_has(context->failed, user))
		propose_links(search, context->failed, NEED_HEADERS);

	g_autoptr(GPtrArray) declared = graph_declared(search->project, user);
	FOR_EACH (const Target *, library, declared) {
		const Item *folder = private_folder_with(search, library, search->header->name);
		if (folder && !context->candidates->len)
			propose_private_folder(search, library, folder);
	}
}

void fix_missing_header(FixContext *context)
{
	if (!context->cause->subject || !context->failed->len)
		return;

	g_autoptr(LinkEditor) editor = link_editor_new(context->view);
	Search search = {
		.context = context,
		.project = context->view->project,
		.includer = context_find_file(context, context->cause->file),
		.name = context->cause->subject,
		.editor = editor,
	};
	guint earlier = context->candidates->len;
	propose_all(&search);
	if (search.includer || context->candidates->len > earlier)
		return;

	go_back_to_own_include(&search);
	if (search.includer)
		propose_all(&search);
}
