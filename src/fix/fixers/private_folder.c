/*     target_include_directories(kit PUBLIC include PRIVATE src)
 *
 * What lies outside a library's public folders is its own business, and its tests'. So a test that
 * includes src/state.h gets the folder itself, and a product gets no patch. The folder becomes
 * PUBLIC if it was meant to be: by its name, as the library has no other, or as a public header
 * needs it. */
#include "fix/fixers/private_folder.h"

#include "base/files.h"
#include "cmake/edit/edit.h"
#include "fix/gates/include_folders.h"
#include "fix/gates/test_code.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/hidden_headers.h"

typedef struct {
	FixContext *context;
	const Target *library;
	const Item *folder;
	const char *includer, *header;
} Search;

static bool is_internal(const Search *search)
{
	return library_has_public_folder(search->library) &&
	       !folder_looks_public(search->folder->value);
}

static bool is_for_tests(const Search *search)
{
	if (!search->includer || !is_internal(search) ||
	    library_offers_header(search->library, search->includer))
		return false;

	FOR_EACH (const Target *, failed, search->context->failed)
		if (!test_code_has_target(search->context->tests, failed))
			return false;
	return true;
}

static const char *why_stays_private(const Search *search)
{
	const FixContext *context = search->context;
	const Target *library = search->library;
	if (!search->includer)
		return NULL;
	if (path_is_absolute(search->folder->value))
		return include_folders_bar_configured(context, search->includer, library->folder,
		                                      search->header);
	if (!is_internal(search))
		return NULL;

	g_autofree char *path = g_build_filename(search->folder->value, search->header, NULL);
	if (array_has(headers_owners(context->headers, search->includer), library))
		return include_folders_bar_install(context, library, search->includer, path);
	return report_format(context->report, "%s is internal to %s", path, library->name);
}

static const char *why_not_for_tests(const Search *search)
{
	const FixContext *context = search->context;
	if (path_is_absolute(search->folder->value))
		return why_stays_private(search);

	FOR_EACH (const Target *, test, context->failed) {
		const char *hidden = hidden_header_find(context, search->folder->value, test, NULL);
		if (hidden)
			return report_format(context->report, "the %s of that folder would hide another",
			                     hidden);
	}
	return NULL;
}

static ProjectEdit *add_folder(const ProjectView *view, const Target *target, const Item *folder,
                               bool passed_on)
{
	IncludeFolder added = { folder->value, path_is_absolute(folder->value) };
	g_autofree char *mirrored = NULL;
	if (added.in_build_tree) {
		const char *below = path_below(project_build_folder(view->project), folder->value);
		if (!below)
			return NULL;
		mirrored = g_build_filename(view->project->source_folder, below, NULL);
		added.path = mirrored;
	}

	g_autoptr(GArray) folders = g_array_new(false, false, sizeof(IncludeFolder));
	g_array_append_val(folders, added);
	return edit_add_include_folders(view, target, folders, passed_on);
}

/* The last one first, so that the model's lines stay right for the others. */
static ProjectEdit *give_to_tests(const Search *search)
{
	ProjectView view = *search->context->view;
	ProjectEdit *all = NULL;
	for (guint i = view.project->targets->len; i-- > 0;) {
		const Target *test = view.project->targets->pdata[i];
		if (!array_has(search->context->failed, test))
			continue;

		ProjectEdit *edit = add_folder(&view, test, search->folder, false);
		if (!edit)
			continue;

		if (all) {
			g_autofree char *own = edit->summary;
			edit->summary = g_strdup_printf("%s, and %s", own, all->summary);
			g_ptr_array_extend(edit->targets, all->targets, NULL, NULL);
			project_edit_free(all);
		}
		all = edit;
		view.tree = edit->tree;
	}
	return all;
}

/* CMake refuses to export a folder that is not in $<BUILD_INTERFACE>. */
static ProjectEdit *make_public(const Search *search)
{
	const ProjectView *view = search->context->view;
	const Call *call = search->folder->call;
	if (!call || !target_property(search->library, PROPERTY_EXPORTED))
		return edit_make_include_public(view, search->library, search->folder);

	for (const char *const *word = call->arguments; *word; word++) {
		if (!g_str_has_prefix(*word, "$<BUILD_INTERFACE:"))
			continue;

		g_autofree char *end = g_strconcat(search->folder->value, ">", NULL);
		if (*search->folder->value && g_str_has_suffix(*word, end))
			return edit_make_include_public(view, search->library, search->folder);
	}
	return add_folder(view, search->library, search->folder, true);
}

/* Then a library's private header is only a namesake, and include_folder.c has the cure. */
static bool is_configured(const Search *search)
{
	g_autoptr(GPtrArray) headers = scripts_configured_headers(search->context->view);
	FOR_EACH (const char *, path, headers)
		if (g_str_equal(path_name(path), path_name(search->header)))
			return true;
	return false;
}

void private_folder_propose(FixContext *context, const Target *library, const Item *folder,
                            const char *includer, const char *header)
{
	Search search = { context, library, folder, includer, header };
	bool for_tests = is_for_tests(&search);
	g_autoptr(ProjectEdit) edit = for_tests ? give_to_tests(&search) : make_public(&search);
	if (!edit)
		return;

	const char *why = for_tests ? why_not_for_tests(&search) : why_stays_private(&search);
	if (why)
		context_reject(context, edit->summary, why);
	else
		context_add_edit(context, edit);
	if (why && !path_is_absolute(folder->value) && is_configured(&search))
		return;

	g_autofree char *title =
		g_strdup_printf("%s keeps the folder of %s to itself", library->name, header);
	context_conclude(context, REASON_MISSING_DEPENDENCY, title,
	                 "A PRIVATE include folder does not reach the targets that link the library.");
}
