/* The header is in the tree, and no target offers its folder.
 *
 * The folder goes to the library that owns the header, and reaches its users from there. Where the
 * #include could as well be wrong, the fixers of code have their turn first. */
#include "base/files.h"
#include "base/text.h"
#include "fix/choose/outside.h"
#include "fix/fixers/fixers.h"
#include "fix/gates/include_folders.h"
#include "fix/gates/test_code.h"
#include "fix/locate/generators.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/hidden_headers.h"
#include "fix/locate/near_names.h"
#include "fix/locate/renames.h"
#include "project/graph.h"

#define MAX_FILES_READ 64

typedef struct {
	FixContext *context;
	const SourceTree *tree;
	const char *header, *includer;
	const Target *user;
	GPtrArray *reach;      /* of Target: the user, and the libraries that it declares */
	const char *path;      /* of the header */
	char *folder;          /* under which it has its name */
	GPtrArray *configured; /* the headers that CMake writes */
} Search;

static void search_clear(Search *search)
{
	g_clear_pointer(&search->reach, g_ptr_array_unref);
	g_clear_pointer(&search->configured, g_ptr_array_unref);
	g_free(search->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static bool shares_source(const Target *one, const Target *other)
{
	FOR_EACH (const Item *, source, one->sources)
		if (!source_is_header(source->value) && target_has_source(other, source->value))
			return true;
	return false;
}

/* A library also owns the headers of its twin, which is built from the same sources. */
static const Target *find_linked_owner(const Search *search, const char *path)
{
	const GPtrArray *owners = headers_owners(search->context->headers, path);
	FOR_EACH (const Target *, target, search->reach)
		if (array_has(owners, target))
			return target;

	FOR_EACH (const Target *, owner, owners)
		if (target_is_library(search->user) && shares_source(search->user, owner))
			return search->user;
	return NULL;
}

/* Of several headers of that name, only that of a linked library can be told to be the one. */
static bool choose_header(Search *search)
{
	g_autoptr(GPtrArray) paths = source_units_named(search->context->units, search->header);
	FOR_EACH (const char *, path, paths) {
		if (paths->len > 1 && !find_linked_owner(search, path))
			continue;
		if (search->path)
			return false;
		search->path = path;
	}
	if (!search->path || !g_str_has_suffix(search->path, search->header))
		return false;

	size_t length = strlen(search->path) - strlen(search->header);
	search->folder = g_strndup(search->path, length ? length - 1 : 0);
	return true;
}

/* A header that the build makes needs its folder in the same way. The gates add the order. */
static void add_generated(Search *search)
{
	const Project *project = search->context->view->project;
	g_autoptr(Generators) generators = generators_new(project);
	g_autoptr(GPtrArray) outputs = generators_find(generators, search->header);
	FOR_EACH (const Output *, output, outputs) {
		const char *below = path_below(project_build_folder(project), output->path);
		if (below)
			g_ptr_array_add(search->configured,
			                g_build_filename(project->source_folder, below, NULL));
	}
}

static bool search_start(Search *search, FixContext *context)
{
	*search = (Search){ context, context->view->tree, context->cause->subject,
		                .includer = context_find_file(context, context->cause->file) };
	if (!context->failed->len || !search->includer || context->candidates->len)
		return false;

	search->configured = scripts_configured_headers(context->view);
	search->user = context->failed->pdata[0];
	search->reach = graph_declared(context->view->project, search->user);
	g_ptr_array_insert(search->reach, 0, (Target *)search->user);
	return true;
}

/* Whether a library with the user's own sources offers the folder. The user cannot link that. */
static bool is_offered_by_twin(const Search *search)
{
	FOR_EACH (const Item *, folder, search->user->includes)
		if (g_str_equal(folder->value, search->folder))
			return false;

	FOR_EACH (const Target *, target, search->context->view->project->targets)
		FOR_EACH (const Item *, folder, target->includes)
			if (folder->scope != SCOPE_PRIVATE && g_str_equal(folder->value, search->folder) &&
			    target != search->user && shares_source(search->user, target))
				return true;
	return false;
}

/* Then a link or a scope is missing, and not the folder. */
static bool is_offered(const Search *search)
{
	FOR_EACH (const Target *, target, search->context->view->project->targets) {
		if (!target_is_library(target))
			continue;
		FOR_EACH (const Item *, folder, target->includes) {
			bool is_hidden_from_itself = target == search->user && folder->scope == SCOPE_INTERFACE;
			bool could_reach = folder->scope != SCOPE_PRIVATE || array_has(search->reach, target);
			if (g_str_equal(folder->value, search->folder) && could_reach && !is_hidden_from_itself)
				return true;
		}
	}
	return false;
}

/* An include folder that does not exist, and has moved or is misspelt. */
static bool follow_stale_folder(const Search *search)
{
	FixContext *context = search->context;
	FOR_EACH (const Target *, target, search->reach) {
		FOR_EACH (const Item *, item, target->includes) {
			const char *stale = item->value;
			if (!*stale || *stale == '/' || tree_has_folder(search->tree, stale))
				continue;

			g_autofree char *was = g_build_filename(stale, search->header, NULL);
			g_autoptr(Rename) rename = renames_find_file(search->tree, was);
			bool is_same = names_closeness(stale, search->folder) ||
			               g_str_equal(path_name(stale), path_name(search->folder)) ||
			               (folder_looks_public(stale) && folder_looks_public(search->folder)) ||
			               (rename && g_str_equal(rename->to, search->path));
			g_autoptr(ProjectEdit) edit =
				is_same ? edit_move_path(context->view->tree, stale, search->folder) : NULL;
			if (!edit)
				continue;

			candidate_touch(context_add_edit(context, edit), target);
			context_conclude(
				context, REASON_WRONG_NAME,
				report_format(context->report, "the include folder %s of %s does not exist", stale,
			                  target->name),
				report_format(context->report, "%s is in %s.", search->header, search->folder));
			return true;
		}
	}
	return false;
}

/* For a header that no source goes with: the library whose folder lies nearest above it. */
static const Target *find_owner_by_folder(const Search *search)
{
	const Target *best = NULL;
	int best_score = -1;
	FOR_EACH (const Target *, target, search->context->view->project->targets) {
		if (target->imported || !path_below(target->folder, search->path) ||
		    (target != search->user && !target_is_library(target)))
			continue;

		bool is_linked = array_has(search->reach, target);
		bool lacks_headers = target->type == TARGET_INTERFACE && !target->includes->len &&
		                     !target->links->len && !target->features->len &&
		                     !target->definitions->len;
		int score = 4 * (int)strlen(target->folder) + (target == search->user);
		if (is_linked && lacks_headers)
			score += 2;
		if (!is_linked && path_below(target->folder, search->user->folder))
			continue;
		if (score > best_score) {
			best = target;
			best_score = score;
		}
	}
	return best ? best : search->user;
}

/* NULL if the header is that of a library which the user does not link. */
static const Target *find_owner(const Search *search)
{
	const Target *owner = find_linked_owner(search, search->path);
	if (owner || headers_owners(search->context->headers, search->path)->len)
		return owner;

	if (source_is_header(search->includer))
		owner = find_linked_owner(search, search->includer);
	if (!owner)
		owner = find_owner_by_folder(search);
	return array_has(search->reach, owner) ? owner : NULL;
}

/* The folder under which CMake writes `header`; NULL unless there is one. */
static const char *find_configured(const Search *search, const char *header)
{
	const char *found = NULL;
	g_autofree char *tail = g_strconcat("/", header, NULL);
	FOR_EACH (const char *, path, search->configured) {
		if (!g_str_equal(path, header) && !g_str_has_suffix(path, tail))
			continue;
		if (found)
			return NULL;
		size_t length = strlen(path) - strlen(header);
		found = report_keep_length(search->context->report, path, length ? length - 1 : 0);
	}
	return found;
}

static bool has_outside_folder(const Search *search)
{
	FOR_EACH (const Target *, target, search->reach)
		FOR_EACH (const Item *, folder, target->includes)
			if (*folder->value == '/' && !target->imported)
				return true;
	return false;
}

static void add_folder(GArray *folders, IncludeFolder folder)
{
	for (guint i = 0; i < folders->len; i++) {
		const IncludeFolder *known = &g_array_index(folders, IncludeFolder, i);
		if (known->in_build_tree == folder.in_build_tree && g_str_equal(known->path, folder.path))
			return;
	}
	g_array_append_val(folders, folder);
}

/* The compiler stops at the first header, but a target with no folder of the build tree will also
 * miss those that CMake writes. */
static void add_configured_folders(const Search *search, GArray *folders)
{
	if (!search->configured->len || has_outside_folder(search))
		return;

	FOR_EACH (const char *, file,
	          source_units_get(search->context->units, search->includer)->files) {
		g_autoptr(GPtrArray) names =
			file_at < MAX_FILES_READ ? source_includes(search->tree, file) : NULL;
		g_autofree char *beside = path_folder(file);
		for (guint i = 0; names && i < names->len; i++) {
			const char *folder = find_configured(search, names->pdata[i]);
			if (folder && !folder_has_header(search->tree, beside, names->pdata[i]))
				add_folder(folders, (IncludeFolder){ folder, true });
		}
	}
}

static void propose(const Search *search, const Target *target, IncludeFolder folder,
                    bool passed_on, const char *why_not)
{
	FixContext *context = search->context;
	g_autoptr(GArray) folders = g_array_new(false, false, sizeof(IncludeFolder));
	add_folder(folders, folder);
	add_configured_folders(search, folders);
	g_autoptr(ProjectEdit) edit =
		edit_add_include_folders(context->view, target, folders, passed_on);
	if (!edit)
		return;

	if (why_not)
		context_reject(context, edit->summary, why_not);
	else
		context_add_edit(context, edit);
	context_conclude(
		context, REASON_MISSING_SETTING,
		report_format(context->report, "no include folder of %s has %s",
	                  context_failed_name(context), context->cause->subject),
		report_format(context->report,
	                  "It is in %s%s. Name that folder in target_include_directories().",
	                  folder.in_build_tree ? "the build's folder for " : "",
	                  *folder.path ? folder.path : "the top folder"));
}

static void propose_for_owner(const Search *search, const Target *owner)
{
	FixContext *context = search->context;
	bool looks_public = folder_looks_public(search->folder);
	bool is_test = test_code_has_target(context->tests, search->user);
	const char *why_not = NULL;

	/* What lies outside a library's public folders is its own business, and its tests'. */
	bool is_internal = owner != search->user && library_has_public_folder(owner) && !looks_public &&
	                   find_linked_owner(search, search->includer) != owner;
	if (is_internal && !is_test)
		why_not = report_format(context->report, "%s is internal to %s", search->path, owner->name);
	if (is_internal)
		owner = search->user;

	bool passed_on = owner != search->user;
	if (target_is_library(owner) && !passed_on)
		passed_on = (looks_public && !library_has_public_folder(owner) &&
		             !strstr(search->folder, "third")) ||
		            dependents_read_header(context, owner, search->path);

	const char *hidden =
		hidden_header_find(context, search->folder, search->user, passed_on ? owner : NULL);
	if (hidden)
		why_not =
			report_format(context->report, "the %s of that folder would hide another", hidden);
	if (!why_not)
		why_not = test_code_bars_file(context->tests, owner, search->path);
	if (!why_not)
		why_not = include_folders_bar_folder(context, owner, search->folder);
	if (!why_not && passed_on && library_has_public_folder(owner))
		why_not = include_folders_bar_install(context, owner, search->includer, search->path);
	propose(search, owner, (IncludeFolder){ search->folder, false }, passed_on, why_not);
}

/* Whether the header, or one beside it, is of a linked library. Then the project builds that
 * well-known library itself, and the header is no stray copy. */
static bool lies_with_own_headers(const Search *search)
{
	g_autofree char *folder = path_folder(search->path);
	const GPtrArray *files = tree_files(search->tree);
	g_autofree char *start = g_strconcat(folder, *folder ? "/" : "", NULL);
	bool has_own_folder = strchr(search->header, '/');
	for (guint i = tree_seek(search->tree, start); has_own_folder && i < files->len; i++) {
		if (!path_below(folder, files->pdata[i]))
			break;
		if (source_is_header(files->pdata[i]) && find_linked_owner(search, files->pdata[i]))
			return true;
	}
	return find_linked_owner(search, search->path);
}

/* Beside a header that CMake writes, one in the tree is a copy for some other build system. */
static bool find_in_tree(Search *search)
{
	if (find_configured(search, search->header))
		return false;
	const Project *project = search->context->view->project;

	/* The links have had their turn if one was rejected. */
	bool has_no_link = search->context->cause->rejected->len > 0;
	return choose_header(search) &&
	       (!is_offered(search) || (has_no_link && is_offered_by_twin(search))) &&
	       !outside_fetches_file(project, search->tree, search->path) &&
	       (!known_library_for_header(search->header, project->system) ||
	        lies_with_own_headers(search));
}

void fix_include_folder(FixContext *context)
{
	g_auto(Search) search = { 0 };
	if (!search_start(&search, context) || !find_in_tree(&search) || follow_stale_folder(&search))
		return;

	g_autoptr(Rename) moved = renames_find_file(search.tree, search.header);
	const Target *owner = moved ? NULL : find_owner(&search);
	if (!owner)
		return;

	bool offers_nothing = owner != search.user && !library_has_public_folder(owner);
	FOR_EACH (const Item *, folder, search.user->includes)
		if (path_below(folder->value, search.path))
			offers_nothing = false;
	if (offers_nothing || folder_looks_public(search.folder))
		propose_for_owner(&search, owner);
}

static bool has_build_folder(const Search *search, const char *folder)
{
	const Project *project = search->context->view->project;
	const char *below = path_below(project->source_folder, folder);
	if (!below)
		return false;

	g_autofree char *path = g_canonicalize_filename(below, project_build_folder(project));
	g_autoptr(GPtrArray) folders = graph_include_folders(project, search->user);
	FOR_EACH (const Item *, known, folders)
		if (g_str_equal(known->value, path))
			return true;
	return false;
}

/* CMake writes the header into the build tree, where no compiler looks by itself. */
static void propose_configured(const Search *search)
{
	FixContext *context = search->context;
	const Target *owner = find_linked_owner(search, search->includer);
	const char *folder = find_configured(search, search->header);
	if (!folder || has_build_folder(search, folder))
		return;
	if (!owner)
		owner = search->user;

	bool passed_on =
		source_is_header(search->includer) && target_is_library(owner) &&
		(owner != search->user || dependents_read_header(context, owner, search->includer));
	propose(search, owner, (IncludeFolder){ folder, true }, passed_on,
	        include_folders_bar_configured(context, search->includer, folder, search->header));
}

/* Whether the #include is the odd one out: the header can be reached, and others spell the way. */
static bool is_spelled_otherwise(const Search *search)
{
	/* Code from elsewhere is included by its own name, and so is all in angle brackets. */
	const Site *site =
		context_site(search->context, search->includer, search->context->cause->line);
	g_autofree char *beside = path_folder(search->includer);
	bool is_reachable =
		path_below(beside, search->folder) && !(site->source && strchr(site->source, '<')) &&
		!g_regex_match_simple(FOREIGN_PATH, search->folder, G_REGEX_RAW | G_REGEX_CASELESS, 0);

	guint alike = 0, read = 0;
	FOR_EACH (const Target *, target, search->reach) {
		FOR_EACH (const Item *, folder, target->includes)
			if (target == search->user || folder->scope != SCOPE_PRIVATE)
				is_reachable |= path_below(folder->value, search->path) != NULL;

		FOR_EACH (const Item *, source, target->sources) {
			if (!source_is_code(source->value) || read++ >= MAX_FILES_READ)
				continue;

			g_autoptr(GPtrArray) names = source_includes(search->tree, source->value);
			FOR_EACH (const char *, name, names) {
				if (g_str_equal(name, search->header))
					alike += path_below(search->folder, source->value) != path_name(source->value);
				else if (strlen(name) > strlen(search->header) &&
				         g_str_has_suffix(search->path, name))
					return true;
			}
		}
	}
	return is_reachable && alike < 2;
}

void fix_include_folder_last(FixContext *context)
{
	g_auto(Search) search = { 0 };
	if (context_is_concluded(context) || !search_start(&search, context))
		return;

	add_generated(&search);
	/* A folder that is barred is rejected here, so that no path into it is written either. */
	const Target *owner = find_in_tree(&search) ? find_owner(&search) : NULL;
	if (owner && (!is_spelled_otherwise(&search) ||
	              include_folders_bar_folder(context, owner, search.folder)))
		propose_for_owner(&search, owner);
	else if (!search.path)
		propose_configured(&search);
}
