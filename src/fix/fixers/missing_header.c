/* A header that is not found, because the library that offers its folder is not linked. The headers
 * that the includer lacks take the place of missing symbols, and the planner chooses the links. */
#include "base/files.h"
#include "cmake/edit/link_places.h"
#include "cmake/edit/links.h"
#include "fix/choose/outside.h"
#include "fix/choose/plan.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/hints.h"
#include "project/graph.h"

#define MAX_CANDIDATES 2

typedef struct {
	FixContext *context;
	const Project *project;
	const char *includer;  /* or NULL */
	const Missing *header; /* the one that the log names */
	LinkEditor *editor;
} Search;

static bool folder_has(const Search *search, const char *folder, const char *header)
{
	g_autofree char *path = g_build_filename(folder, header, NULL);
	if (*folder != '/')
		return tree_has_file(search->context->view->tree, path);
	return search->project->build_folder && g_file_test(path, G_FILE_TEST_EXISTS);
}

static const Item *folder_with(const Search *search, const Target *target, const char *header,
                               bool private)
{
	FOR_EACH (const Item *, folder, target->includes)
		if ((folder->scope == SCOPE_PRIVATE) == private &&
		    folder_has(search, folder->value, header))
			return folder;
	return NULL;
}

static bool any_options(const Search *search, const GPtrArray *libraries, const char *header)
{
	FOR_EACH (const Target *, library, libraries)
		if (folder_with(search, library, header, false))
			return true;
	return false;
}

/* Many libraries may offer one folder, such as the project's top. The header's owner is the
 * likeliest. */
static void find_providers(const Search *search, Missing *header)
{
	FixContext *context = search->context;
	FOR_EACH (const Target *, library, search->project->targets)
		if (header == search->header && folder_with(search, library, header->name, false))
			missing_add_definer(header, library, NULL);
	g_autoptr(GPtrArray) paths = source_units_named(context->units, header->name);
	FOR_EACH (const char *, path, paths) {
		FOR_EACH (const Target *, owner, headers_owners(context->headers, path)) {
			g_autoptr(GPtrArray) passed_on = graph_passed_on(search->project, owner);
			if (any_options(search, passed_on, header->name))
				missing_add_definer(header, owner, NULL)->hint = path;
		}
	}
}

/* Without a find_package, a library from outside is more likely not installed than not linked. */
static const KnownLibrary *find_outside(const Search *search, const GPtrArray *users)
{
	const KnownLibrary *known =
		known_library_for_header(search->header->name, search->project->system);
	bool found = known && known->targets[0] && outside_is_found(search->project, known);
	return found && !outside_link_among(users, known) ? known : NULL;
}

/* The compiler stops at the first header that it misses, but the next may be missing too. */
static void find_missing(Search *search, const GPtrArray *users)
{
	FixContext *context = search->context;
	g_ptr_array_set_size(context->missing, 0);
	g_autofree char *name = g_strdelimit(g_strdup(context->cause->subject), "\\", '/');
	Missing *named = context_add_missing(context, report_keep(context->report, name));
	search->header = named;
	g_autoptr(GPtrArray) others = search->includer
	                                  ? source_includes(context->view->tree, search->includer)
	                                  : g_ptr_array_new();
	FOR_EACH (const char *, other, others)
		if (!g_str_equal(other, name))
			context_add_missing(context, report_keep(context->report, other));
	FOR_EACH (Missing *, header, context->missing) {
		g_ptr_array_extend(header->users, (GPtrArray *)users, NULL, NULL);
		find_providers(search, header);
	}
	if (!named->definers->len)
		named->known = find_outside(search, users);
	if (!named->definers->len && !named->known)
		hints_for_header(context, named);
}

/* Whether the compiler will find `header` for `user`, which has gained the libraries `gained`. */
static bool is_found(const Search *search, const Target *user, const GPtrArray *gained,
                     const Missing *header)
{
	if (any_options(search, gained, header->name))
		return true;
	if (header == search->header)
		return false;
	g_autofree char *beside = path_folder(search->includer);
	g_autoptr(GPtrArray) declared = graph_declared(search->project, user);
	return folder_has(search, beside, header->name) ||
	       any_options(search, declared, header->name) ||
	       folder_with(search, user, header->name, true) ||
	       folder_with(search, user, header->name, false);
}

/* The plan has a link for each included library, but one may bring the folder of them all. */
static GPtrArray *needed_options(const Search *search, const GPtrArray *plan)
{
	GPtrArray *needed = g_ptr_array_new();
	FOR_EACH (LinkOption *, option, plan) {
		g_autoptr(GPtrArray) gained = g_ptr_array_new();
		FOR_EACH (const LinkOption *, earlier, needed)
			if (earlier->owner == option->owner && earlier->library)
				g_ptr_array_extend_and_steal(gained,
				                             graph_passed_on(search->project, earlier->library));
		FOR_EACH (const Missing *, header, search->context->missing)
			if (g_hash_table_contains(option->covers, header) &&
			    !is_found(search, option->owner, gained, header))
				array_add_once(needed, option);
	}
	return needed;
}

static void conclude(const Search *search, const LinkOption *option)
{
	Report *report = search->context->report;
	context_conclude(
		search->context, REASON_MISSING_DEPENDENCY,
		report_format(report, "%s includes %s but does not %s %s", option->owner->name,
	                  search->header->name, option->passed_on ? "pass on" : "link", option->item),
		report_format(report, "Linking %s also brings its include folders.%s", option->item,
	                  option->passed_on
	                      ? " The #include is in a header, so the link has to be public."
	                      : ""));
}

static void propose_plan(const Search *search, const GPtrArray *plan)
{
	FixContext *context = search->context;
	g_autoptr(GPtrArray) options = needed_options(search, plan), requests = link_requests_new();
	const LinkOption *cure = NULL;
	FOR_EACH (const LinkOption *, option, options) {
		link_requests_add(requests, option->owner, option->item, option->package,
		                  option->passed_on);
		if (!cure && g_hash_table_contains(option->covers, search->header))
			cure = option;
	}
	Candidate *candidate =
		cure ? link_editor_write(search->editor, context->report, requests, NULL) : NULL;
	if (!candidate || !context_take_candidate(context, candidate))
		return;
	FOR_EACH (const LinkOption *, option, options)
		report_add_line(context->report, candidate->fix->evidence,
		                "%s brings the include folder that has %s", option->item,
		                link_option_first_covered(context, option)->name);
	conclude(search, cure);
}

static void propose_links(Search *search, const GPtrArray *users, Need need)
{
	find_missing(search, users);
	g_autoptr(Planner) planner = planner_new(search->context, need);
	const GPtrArray *plans = planner_plans(planner);
	for (guint i = 0; i < MIN(plans->len, MAX_CANDIDATES); i++)
		propose_plan(search, plans->pdata[i]);
}

static bool write_as_public(GArray *splices, const CallText *written, const Item *folder)
{
	const CmakeArgument *arguments = written->command->arguments;
	ArgumentList list;
	if (!cmake_list_after(written->file, written->command, "PRIVATE", &list))
		return false;
	unsigned at = list.first;
	while (at < list.end && list.end > list.first + 1 &&
	       !g_str_equal(path_name(arguments[at].text), path_name(folder->value)))
		at++;
	if (at == list.end) {
		cmake_replace_argument(splices, written->file, &arguments[list.first - 1], "PUBLIC");
	} else if (!link_edit_unscope(splices, written, at)) {
		g_autoptr(GPtrArray) items = g_ptr_array_new();
		g_ptr_array_add(items, (char *)arguments[at].text);
		if (cmake_list_after(written->file, written->command, "PUBLIC", &list))
			cmake_add_items(splices, &list, items);
		else
			cmake_add_keyword(splices, written->file, written->command, "PUBLIC", items);
	}
	return true;
}

/* The library is linked, but keeps the folder to itself. */
static void propose_public_folder(const Search *search, const Target *library, const Item *folder)
{
	FixContext *context = search->context;
	g_autoptr(Scripts) scripts = scripts_open(context->view->tree);
	CallText written;
	if (!call_own_frame(scripts, folder->call, library, &written) ||
	    !g_str_equal(written.command->name, "target_include_directories"))
		return;
	g_autoptr(GArray) splices = splices_new();
	if (!write_as_public(splices, &written, folder))
		return;
	g_autoptr(SourceTree) edited = scripts_apply(scripts, splices);
	Candidate *candidate = context_add_candidate(
		context, edited, "make the include folder of %s public", library->name);
	candidate->fix->site = context_site(context, written.path, written.command->line);
	candidate_touch(candidate, library);
	context_conclude(context, REASON_MISSING_DEPENDENCY,
	                 report_format(context->report, "%s keeps the folder of %s to itself",
	                               library->name, search->header->name),
	                 "A PRIVATE include folder does not reach the targets that link the library.");
}

/* A library that offers include folders keeps the headers outside them to itself. */
static bool is_private_header(const Target *library, const char *header)
{
	bool offers_any = false;
	FOR_EACH (const Item *, folder, library->includes) {
		if (folder->scope == SCOPE_PRIVATE)
			continue;
		if (path_below(folder->value, header))
			return false;
		offers_any = offers_any || folder->scope != SCOPE_PLAIN;
	}
	return offers_any;
}

/* The libraries, of the failed targets and those that they declare, whose header has the #include.
 */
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

void fix_missing_header(FixContext *context)
{
	if (!context->cause->subject || !context->failed->len)
		return;
	g_autoptr(LinkEditor) editor = link_editor_new(context->view);
	Search search = { context, context->view->project,
		              context_find_file(context, context->cause->file), NULL, editor };
	g_autoptr(GPtrArray) owners = find_includers_owners(&search);
	const Target *user = (owners->len ? owners : context->failed)->pdata[0];
	if (owners->len)
		propose_links(&search, owners, NEED_HEADERS_FOR_USERS);
	/* Beside a header's own library this is not as clean, but it works too. */
	if (!owners->len || !array_has(context->failed, user))
		propose_links(&search, context->failed, NEED_HEADERS);
	g_autoptr(GPtrArray) declared = graph_declared(search.project, user);
	FOR_EACH (const Target *, library, declared) {
		const Item *folder = folder_with(&search, library, search.header->name, true);
		if (folder && !context->candidates->len)
			propose_public_folder(&search, library, folder);
	}
}
