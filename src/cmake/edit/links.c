/* Adds links by experiment. No reading of a wrapper's text can show for sure what it does with an
 * argument, so the editor writes the library at the likeliest place (link_places.c), loads the
 * model again, and keeps the edit only if the library reached the target and nothing else changed
 * (verify.c).
 *
 *     set(COMMON util)
 *     cc_library(net DEPS ${COMMON})
 *     cc_library(log DEPS ${COMMON})
 *
 * To link `net` to `codec`, the first place is set(COMMON ...). In the new model `log` has gained
 * the library too, so that edit is dropped. The second place gives "DEPS ${COMMON} codec" in the
 * call for `net`, and only `net` changes.
 *
 * An experiment may be a whole CMake run. So all targets are tried in one, and the place that
 * worked for a target is used again without another. */
#include "base/text.h"
#include "cmake/edit/exports.h"
#include "cmake/edit/link_places.h"
#include "cmake/edit/moves.h"
#include "cmake/edit/result.h"
#include "cmake/edit/verify.h"

#define MAX_EXPERIMENTS 8 /* for one target; a new command is always among them */
#define MAX_ITEMS_IN_SUMMARY 6
#define MAX_TARGETS_IN_SUMMARY 3

/* The search for one target's place. */
typedef struct {
	GArray *places; /* of LinkPlace, likeliest first */
	guint at;       /* the one that is being tried, or that worked */
	bool confirmed;
} PlaceSearch;

struct LinkEditor {
	const ProjectView *view;
	Scripts *scripts;
	GHashTable *searches; /* target's name, scope and guard to PlaceSearch */
	/* The latest experiment that worked; NULL before one did. */
	SourceTree *loaded_tree;
	Project *loaded;
};

typedef enum {
	EXPERIMENT_WORKED,
	EXPERIMENT_FAILED,      /* another place may work */
	EXPERIMENT_INTERRUPTED, /* out of time, or cancelled */
} ExperimentResult;

static void free_request(void *data)
{
	LinkRequest *request = data;
	g_ptr_array_unref(request->items);
	g_ptr_array_unref(request->packages);
	g_hash_table_unref(request->package_of);
	g_clear_pointer(&request->guard, g_ptr_array_unref);
	g_free(request);
}

GPtrArray *link_requests_new(void)
{
	return g_ptr_array_new_with_free_func(free_request);
}

static char *guard_text(const GPtrArray *guard)
{
	return guard ? conditions_join(guard) : g_strdup("");
}

static LinkRequest *request_for(GPtrArray *requests, const Target *target, GPtrArray *guard,
                                bool if_exists)
{
	g_autofree char *wanted = guard_text(guard);
	FOR_EACH (LinkRequest *, known, requests) {
		if (known->target != target || known->if_exists != if_exists)
			continue;

		g_autofree char *text = guard_text(known->guard);
		if (g_str_equal(text, wanted))
			return known;
	}

	LinkRequest *request = g_new0(LinkRequest, 1);
	request->target = target;
	request->if_exists = if_exists;
	request->guard = guard ? g_ptr_array_ref(guard) : NULL;
	request->items = g_ptr_array_new_with_free_func(g_free);
	request->packages = g_ptr_array_new_with_free_func(g_free);
	request->package_of = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_ptr_array_add(requests, request);
	return request;
}

static void add_item(LinkRequest *request, const char *item, const char *package)
{
	if (!strings_have(request->items, item))
		g_ptr_array_add(request->items, g_strdup(item));
	strings_sort(request->items);

	if (package)
		g_hash_table_insert(request->package_of, g_strdup(item), g_strdup(package));
	if (package && !strings_have(request->packages, package))
		g_ptr_array_add(request->packages, g_strdup(package));
}

LinkRequest *link_requests_add(GPtrArray *requests, const Target *target, const char *item,
                               const char *package, bool passed_on)
{
	LinkRequest *request = request_for(requests, target, NULL, false);
	add_item(request, item, package);

	if (passed_on)
		request->passed_on = true;
	/* The target's users must not lose an item that they get today. */
	FOR_EACH (const Item *, link, target->links)
		if (link->scope == SCOPE_INTERFACE && g_str_equal(link->value, item))
			request->passed_on = true;
	return request;
}

static void copy_item(LinkRequest *request, const LinkRequest *original, const char *item)
{
	add_item(request, item, g_hash_table_lookup(original->package_of, item));
	request->passed_on = original->passed_on;
	request->last = original->last;
	request->may_be_static |= original->may_be_static;
}

void link_requests_add_guarded(GPtrArray *requests, const LinkRequest *original, const char *item,
                               GPtrArray *guard)
{
	copy_item(request_for(requests, original->target, guard, false), original, item);
}

void link_requests_add_if_exists(GPtrArray *requests, const LinkRequest *original, const char *item)
{
	copy_item(request_for(requests, original->target, NULL, true), original, item);
}

static void free_search(void *data)
{
	g_array_unref(((PlaceSearch *)data)->places);
	g_free(data);
}

LinkEditor *link_editor_new(const ProjectView *view)
{
	LinkEditor *editor = g_new0(LinkEditor, 1);
	editor->view = view;
	editor->scripts = scripts_open(view->tree);
	editor->searches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_search);
	return editor;
}

void link_editor_free(LinkEditor *editor)
{
	g_hash_table_unref(editor->searches);
	scripts_free(editor->scripts);
	g_clear_pointer(&editor->loaded_tree, tree_unref);
	g_clear_pointer(&editor->loaded, project_unref);
	g_free(editor);
}

static void drop_unlikely_places(GArray *places)
{
	for (guint i = places->len; i-- > 0 && places->len > MAX_EXPERIMENTS;)
		if (g_array_index(places, LinkPlace, i).kind != PLACE_COMMAND)
			g_array_remove_index(places, i);
}

static PlaceSearch *search_for(LinkEditor *editor, const LinkRequest *request)
{
	g_autofree char *guard = guard_text(request->guard);
	g_autofree char *key =
		g_strdup_printf("%s %d %s", request->target->name, request->passed_on, guard);
	PlaceSearch *search = g_hash_table_lookup(editor->searches, key);
	if (search)
		return search;

	const Target *library = project_find_target(editor->view->project, request->items->pdata[0]);
	if (library && library->imported)
		library = NULL;

	search = g_new0(PlaceSearch, 1);
	search->places = link_places_find(editor->view, editor->scripts, request, library);
	drop_unlikely_places(search->places);
	g_hash_table_insert(editor->searches, g_steal_pointer(&key), search);
	return search;
}

/* NULL if the target has no place at all. */
static const LinkPlace *place_for(LinkEditor *editor, const LinkRequest *request)
{
	const PlaceSearch *search = search_for(editor, request);
	if (search->at >= search->places->len)
		return NULL;
	return &g_array_index(search->places, LinkPlace, search->at);
}

/* The link by which `target` has `item` for itself alone, or for its users alone. */
static const Item *one_sided_link(const Project *project, const Target *target, const char *item)
{
	FOR_EACH (const Item *, link, target->links) {
		bool one_sided = link->scope == SCOPE_PRIVATE || link->scope == SCOPE_INTERFACE;
		if (one_sided && link_is_item(project, link, item))
			return link;
	}
	return NULL;
}

/* Takes a one-sided link out of its list. Returns whether that made it public, so that nothing is
 * left to add. */
static bool make_public_in_place(LinkEditor *editor, GArray *splices, const Target *target,
                                 const Item *link)
{
	CallText written;
	if (!call_own_frame(editor->scripts, link->call, target, &written))
		return false;
	int at = call_argument_of(&written, link);
	if (at < 0)
		return false;

	/* A variable stays where it is, as it may hold more in other configurations. */
	if (g_str_has_suffix(written.command->arguments[at].text, "}"))
		return false;
	return argument_unscope(splices, &written, at) == UNSCOPE_MADE_PUBLIC;
}

/* In a block of its own, the packages are found only where they are needed. */
static void write_command(GArray *splices, const LinkRequest *request, const LinkPlace *place,
                          const GPtrArray *items)
{
	g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
	if (request->guard)
		FOR_EACH (const char *, package, request->packages)
			g_ptr_array_add(commands, g_strdup_printf("find_package(%s REQUIRED)", package));

	GString *command = g_string_new(place->command ? place->command : "target_link_libraries");
	g_string_append_printf(command, "(%s", place->target_word);
	if (place->name)
		g_string_append_printf(command, " %s", place->name);
	FOR_EACH (const char *, item, items)
		g_string_append_printf(command, strchr(item, ' ') ? " \"%s\"" : " %s", item);
	g_string_append_c(command, ')');
	g_ptr_array_add(commands, g_string_free(command, false));

	GuardedPlace guarded = { { place->path, place->list.file, place->list.command },
		                     place->new_block ? request->guard : NULL };
	guard_write(splices, &guarded, commands);
}

/* Each find_package goes before the target's declaration or, under a guard, before the link. */
static void write_packages(LinkEditor *editor, GArray *splices, const LinkRequest *request,
                           const LinkPlace *place)
{
	CallText declared = { place->path, place->list.file, place->list.command };
	if (!request->guard)
		call_own_frame(editor->scripts, request->target->call, request->target, &declared);
	else if (place->kind == PLACE_COMMAND)
		return;

	FOR_EACH (const char *, package, request->packages) {
		g_autofree char *arguments = g_strconcat(package, " REQUIRED", NULL);
		cmake_add_command(splices, declared.file, declared.command, true, "find_package",
		                  arguments);
	}
}

static void write_into_list(GArray *splices, const LinkRequest *request, const ArgumentList *list,
                            const GPtrArray *items)
{
	if (!request->last) {
		cmake_add_items(splices, list, items);
		return;
	}

	FOR_EACH (const char *, item, items)
		cmake_add_item_after(splices, list, list->end - 1, item);
}

static void write_request(LinkEditor *editor, GArray *splices, const LinkRequest *request)
{
	const LinkPlace *place = place_for(editor, request);
	write_packages(editor, splices, request, place);

	g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (char *, item, request->items) {
		const Item *link = one_sided_link(editor->view->project, request->target, item);
		if (link && !request->guard && make_public_in_place(editor, splices, request->target, link))
			continue;

		if (request->if_exists)
			g_ptr_array_add(items, g_strdup_printf("$<TARGET_NAME_IF_EXISTS:%s>", item));
		else
			g_ptr_array_add(items, respelling_apply(&place->respelling, item));
	}
	if (!items->len)
		return;

	switch (place->kind) {
	case PLACE_LIST:
		write_into_list(splices, request, &place->list, items);
		break;
	case PLACE_JOINED:
		cmake_join_items(splices, &place->list, place->list.first, items);
		break;
	case PLACE_KEYWORD:
		cmake_add_keyword(splices, place->list.file, place->list.command, place->name, items);
		break;
	case PLACE_COMMAND:
		write_command(splices, request, place, items);
		break;
	}
}

static bool repeats_earlier(const GArray *splices, guint at)
{
	const Splice *splice = &g_array_index(splices, Splice, at);
	for (guint i = 0; i < at; i++) {
		const Splice *earlier = &g_array_index(splices, Splice, i);
		if (earlier->file == splice->file && earlier->start == splice->start &&
		    earlier->end == splice->end && g_str_equal(earlier->text, splice->text))
			return true;
	}
	return false;
}

/* `exported`, which may be NULL, gains the names of the libraries that join an export set. */
static SourceTree *write_requests(LinkEditor *editor, LinkRequest *const *requests, guint count,
                                  GPtrArray *exported)
{
	g_autoptr(GArray) splices = splices_new();
	for (guint i = 0; i < count; i++)
		write_request(editor, splices, requests[i]);
	exports_follow_links(editor->scripts, splices, editor->view->project, requests, count,
	                     exported);

	/* Twins may share one list. */
	for (guint at = splices->len; at-- > 0;)
		if (repeats_earlier(splices, at))
			g_array_remove_index(splices, at);

	return scripts_apply(editor->scripts, splices);
}

/* Writes each request at its present place, and looks at the model. `why` must not be NULL. */
static ExperimentResult experiment(LinkEditor *editor, LinkRequest *const *requests, guint count,
                                   GError **why)
{
	for (guint i = 0; i < count; i++) {
		if (!place_for(editor, requests[i])) {
			edit_fail(why, EDIT_NO_DECLARATION, "%s is not declared in this tree",
			          requests[i]->target->name);
			return EXPERIMENT_FAILED;
		}
	}

	const ProjectView *view = editor->view;
	g_autoptr(SourceTree) edited = write_requests(editor, requests, count, NULL);
	g_autoptr(Project) after = view->reload(view, edited, why);
	if (g_error_matches(*why, BUILDLENS_ERROR, ERROR_TIMEOUT) ||
	    g_error_matches(*why, BUILDLENS_ERROR, ERROR_CANCELLED))
		return EXPERIMENT_INTERRUPTED;

	if (!after || !model_gained_only(view, after, requests, count, why))
		return EXPERIMENT_FAILED;

	g_clear_pointer(&editor->loaded_tree, tree_unref);
	g_clear_pointer(&editor->loaded, project_unref);
	editor->loaded_tree = g_steal_pointer(&edited);
	editor->loaded = g_steal_pointer(&after);
	return EXPERIMENT_WORKED;
}

/* Finds a place that works for each request. First guesses are mostly right, so all are tried at
 * once, and halved on failure. A request that fails alone moves on to its next place. */
static bool confirm_places(LinkEditor *editor, LinkRequest *const *requests, guint count,
                           GError **error)
{
	for (;;) {
		g_autoptr(GError) why = NULL;
		ExperimentResult result = experiment(editor, requests, count, &why);
		if (result == EXPERIMENT_WORKED)
			break;

		if (result == EXPERIMENT_FAILED && count > 1) {
			guint half = count / 2;
			if (!confirm_places(editor, requests, half, error))
				return false;
			return confirm_places(editor, requests + half, count - half, error);
		}

		PlaceSearch *search = search_for(editor, requests[0]);
		search->at++;
		if (result == EXPERIMENT_INTERRUPTED || search->at >= search->places->len) {
			/* A later request, for another library, starts from the first place again. */
			search->at = 0;
			search->confirmed = false;
			g_propagate_error(error, g_steal_pointer(&why));
			return false;
		}
	}

	for (guint i = 0; i < count; i++)
		search_for(editor, requests[i])->confirmed = true;
	return true;
}

static char *describe(LinkEditor *editor, const LinkRequest *request)
{
	const char *target = request->target->name;
	g_autofree char *items = strings_enumerate(request->items, MAX_ITEMS_IN_SUMMARY);
	if (one_sided_link(editor->view->project, request->target, request->items->pdata[0]))
		return g_strdup_printf("make %s a public dependency of %s", items, target);

	const LinkPlace *place = place_for(editor, request);
	bool has_own_name = place->name && !name_among(place->name, "PRIVATE PUBLIC INTERFACE");
	if (has_own_name && !g_str_equal(place->list.command->name, "target_link_libraries"))
		return g_strdup_printf("add %s to the %s of %s", items, place->name, target);

	return g_strdup_printf("link %s to %s", target, items);
}

static ProjectEdit *make_edit(LinkEditor *editor, const GPtrArray *requests)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const LinkRequest *, request, requests) {
		g_autofree char *link = describe(editor, request);
		GString *part = g_string_new(link);
		guard_describe(part, request->guard);
		if (request->if_exists)
			g_string_append(part, " where it exists");
		g_ptr_array_add(parts, g_string_free(part, false));
	}

	g_autoptr(GPtrArray) exported = g_ptr_array_new();
	SourceTree *edited =
		write_requests(editor, (LinkRequest *const *)requests->pdata, requests->len, exported);
	FOR_EACH (const char *, name, exported)
		g_ptr_array_add(parts, g_strdup_printf("export %s", name));

	char *summary = strings_enumerate(parts, MAX_TARGETS_IN_SUMMARY);
	const LinkPlace *first = place_for(editor, requests->pdata[0]);
	ProjectEdit *edit = project_edit_new(edited, summary, first->path, first->list.command->line);
	FOR_EACH (const LinkRequest *, request, requests)
		array_add_once(edit->targets, request->target);

	if (editor->loaded) {
		g_autoptr(GPtrArray) changed = tree_changed_paths(editor->loaded_tree, edited);
		if (!changed->len)
			edit->project = project_ref(editor->loaded);
	}
	return edit;
}

/* A place that took one library takes the next, unless that depends on the library: it may not
 * suit the list's spelling, or be missing from the export set. */
static bool needs_experiment(LinkEditor *editor, const LinkRequest *request)
{
	if (!search_for(editor, request)->confirmed)
		return true;
	if (place_for(editor, request)->respelling.name)
		return true;
	return !editor->view->has_build_tree && target_property(request->target, PROPERTY_EXPORTED);
}

ProjectEdit *edit_add_links(LinkEditor *editor, const GPtrArray *requests, GError **error)
{
	if (!requests->len) {
		edit_fail(error, EDIT_NOTHING_ASKED, "there is no link to declare");
		return NULL;
	}

	g_autoptr(GPtrArray) unsure = g_ptr_array_new();
	FOR_EACH (LinkRequest *, request, requests)
		if (needs_experiment(editor, request))
			g_ptr_array_add(unsure, request);
	if (unsure->len &&
	    !confirm_places(editor, (LinkRequest *const *)unsure->pdata, unsure->len, error))
		return NULL;

	return make_edit(editor, requests);
}
