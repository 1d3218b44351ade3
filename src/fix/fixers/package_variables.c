/* A package without targets gives its folders and its libraries in variables, and a target that
 * includes its header needs both:
 *
 *     pkg_check_modules(QUILL REQUIRED quill)
 *     target_include_directories(app PRIVATE ${QUILL_INCLUDE_DIRS})
 *     target_link_libraries(app PRIVATE ${QUILL_LIBRARIES})
 *
 * The link is added only if other targets have it, since the package may be all headers. */
#include "fix/fixers/fixers.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/name_fit.h"
#include "fix/locate/outside_items.h"

/* NULL unless exactly one package is named after the header. */
static const OutsideItem *find_package_of(const GPtrArray *items, const char *header)
{
	const OutsideItem *found = NULL;
	FOR_EACH (const OutsideItem *, item, items) {
		if (!item->lookup || item->component || g_str_equal(item->lookup->command, "find_library"))
			continue;

		bool fits = false;
		FOR_EACH (const char *, name, item->names)
			fits |= name_fits_header(name, header) > 0;
		if (fits && found)
			return NULL;
		if (fits)
			found = item;
	}
	return found;
}

static bool is_linked_by_others(const Project *project, const OutsideItem *package,
                                const Target *user)
{
	g_autoptr(GPtrArray) own = g_ptr_array_new();
	g_ptr_array_add(own, (Target *)user);
	return outside_item_is_linked(package, project->targets, false) &&
	       !outside_item_is_linked(package, own, false);
}

/* The folders' edit with the link on top; NULL if that cannot be written. */
static ProjectEdit *add_link(const ProjectView *view, const ProjectEdit *folders,
                             const Target *user, const char *variable, bool passed_on)
{
	ProjectView patched = *view;
	patched.tree = folders->tree;
	patched.project = folders->project;

	g_autoptr(GPtrArray) requests = link_requests_new();
	link_requests_add(requests, project_find_target(patched.project, user->name), variable, NULL,
	                  passed_on);
	g_autoptr(LinkEditor) editor = link_editor_new(&patched);
	ProjectEdit *edit = edit_add_links(editor, requests, NULL);
	if (!edit)
		return NULL;

	g_autofree char *link = edit->summary;
	edit->summary = g_strdup_printf("%s, and %s", folders->summary, link);
	return edit;
}

/* A call for the user that runs only if the package is found; or NULL. The folders go beside it, as
 * the variable may be NOTFOUND elsewhere, which stops CMake. */
static const Call *find_call_for_package(const ProjectView *view, const Target *user,
                                         const char *package)
{
	g_autoptr(ConditionReader) reader = condition_reader_new(view->tree, view->project);
	g_autoptr(GPtrArray) own = conditions_around(reader, user->call);
	g_autofree char *name = g_regex_escape_string(package, -1);
	g_autofree char *pattern = g_strdup_printf("(?<!NOT )\\b%s_(FOUND|INCLUDE_DIRS?)\\b", name);

	const GPtrArray *lists[] = { user->definitions, user->links, user->sources };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		FOR_EACH (const Item *, item, lists[i]) {
			if (!item->call || !g_str_has_prefix(item->call->command, "target_"))
				continue;

			g_autoptr(GPtrArray) conditions = conditions_around(reader, item->call);
			conditions_remove(conditions, own);
			FOR_EACH (const Condition *, condition, conditions)
				if (g_regex_match_simple(pattern, condition->text, G_REGEX_RAW | G_REGEX_CASELESS,
				                         0))
					return item->call;
		}
	}
	return NULL;
}

static guint count_folders(const Project *project, const Target *user)
{
	const Target *target = project ? project_find_target(project, user->name) : NULL;
	return target ? target->includes->len : 0;
}

void fix_package_variables(FixContext *context)
{
	const ProjectView *view = context->view;
	const char *header = context->cause->subject;
	if (context_is_concluded(context) || !header || context->failed->len != 1 ||
	    source_units_resolve(context->units, "", header))
		return;

	g_autoptr(GPtrArray) items = outside_items_find(view->project);
	const OutsideItem *package = find_package_of(items, header);
	if (!package)
		return;

	const Target *user = context->failed->pdata[0];
	const char *name = package->lookup->arguments[0];
	g_autofree char *variable = scripts_find_include_variable(view, name, user);
	if (!variable)
		return;

	const char *includer = context_find_file(context, context->cause->file);
	bool passed_on = includer && source_is_header(includer) &&
	                 array_has(headers_owners(context->headers, includer), user);
	const Call *beside = find_call_for_package(view, user, name);
	g_autoptr(ProjectEdit) folders =
		edit_add_include_variable(view, user, variable, passed_on, beside);
	if (folders && !folders->project)
		folders->project = view->reload(view, folders->tree, NULL);
	if (!folders || count_folders(folders->project, user) <= user->includes->len)
		return;

	g_autoptr(ProjectEdit) both = NULL;
	g_autofree char *libraries = link_spelling_of_package(view, name, NULL);
	if (libraries && is_linked_by_others(view->project, package, user))
		both = add_link(view, folders, user, libraries, passed_on);
	context_add_edit(context, both ? both : folders);

	g_autofree char *title =
		g_strdup_printf("%s includes %s but lacks the folders of %s", user->name, header, name);
	g_autofree char *advice = g_strdup_printf("The project has those in %s.", variable);
	context_conclude(context, REASON_MISSING_DEPENDENCY, title, advice);
}
