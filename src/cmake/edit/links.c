#include "cmake/edit/links.h"

#include "cmake/edit/link_places.h"
#include "cmake/edit/verify.h"
#include "cmake/model/words.h"
#include "fix/candidate.h"

/* Each experiment may be a whole CMake run. The last place, a new call, is always tried. */
#define MAX_EXPERIMENTS 8

/* The search for one target's place. */
typedef struct {
	GArray *places;
	guint at;
	bool settled;
} Trial;

struct LinkEditor {
	const ProjectView *view;
	Scripts *scripts;
	GHashTable *trials; /* target's name and scope to Trial */
};

static void free_request(void *data)
{
	LinkRequest *request = data;
	g_ptr_array_unref(request->items);
	g_ptr_array_unref(request->packages);
	g_free(request);
}

GPtrArray *link_requests_new(void)
{
	return g_ptr_array_new_with_free_func(free_request);
}

void link_requests_add(GPtrArray *requests, const Target *target, const char *item,
                       const char *package, bool passed_on)
{
	LinkRequest *request = NULL;
	FOR_EACH (LinkRequest *, known, requests)
		if (known->target == target)
			request = known;
	if (!request) {
		request = g_new(LinkRequest, 1);
		*request = (LinkRequest){ target, g_ptr_array_new_with_free_func(g_free),
			                      g_ptr_array_new_with_free_func(g_free), false };
		g_ptr_array_add(requests, request);
	}
	request->passed_on |= passed_on;
	FOR_EACH (const Item *, link, target->links)
		request->passed_on |= link->scope == SCOPE_INTERFACE && g_str_equal(link->value, item);
	if (!strings_have(request->items, item))
		g_ptr_array_add(request->items, g_strdup(item));
	strings_sort(request->items);
	if (package && !strings_have(request->packages, package))
		g_ptr_array_add(request->packages, g_strdup(package));
}

const char *link_spelling(const Project *project, const Target *library)
{
	if (!library->aliases->len)
		return library->name;
	const char *alias = library->aliases->pdata[0];
	FOR_EACH (const char *, other, library->aliases)
		if (strstr(other, "::") && strlen(other) < strlen(alias))
			alias = other;
	int own_votes = 0, other_votes = 0; /* above 0: by alias */
	FOR_EACH (const Target *, user, project->targets) {
		FOR_EACH (const Item *, link, user->links) {
			const Target *linked = project_find_target(project, link->value);
			if (!linked || !linked->aliases->len || user->imported)
				continue;
			int vote = g_str_equal(link->value, linked->name) ? -1 : 1;
			*(linked == library ? &own_votes : &other_votes) += vote;
			if (linked == library && vote > 0)
				alias = link->value;
		}
	}
	return (own_votes ? own_votes : other_votes) >= 0 ? alias : library->name;
}

static void free_trial(void *data)
{
	g_array_unref(((Trial *)data)->places);
	g_free(data);
}

LinkEditor *link_editor_new(const ProjectView *view)
{
	LinkEditor *editor = g_new(LinkEditor, 1);
	*editor = (LinkEditor){ view, scripts_open(view->tree),
		                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_trial) };
	return editor;
}

void link_editor_free(LinkEditor *editor)
{
	g_hash_table_unref(editor->trials);
	scripts_free(editor->scripts);
	g_free(editor);
}

static Trial *trial_for(LinkEditor *editor, const LinkRequest *request)
{
	g_autofree char *key = g_strdup_printf("%s %d", request->target->name, request->passed_on);
	Trial *trial = g_hash_table_lookup(editor->trials, key);
	if (trial)
		return trial;
	const Target *library = project_find_target(editor->view->project, request->items->pdata[0]);
	trial = g_new0(Trial, 1);
	trial->places =
		link_places_find(editor->view, editor->scripts, request->target,
	                     library && !library->imported ? library : NULL, request->passed_on);
	for (guint i = trial->places->len; i-- > 0 && trial->places->len > MAX_EXPERIMENTS;)
		if (g_array_index(trial->places, LinkPlace, i).kind != PLACE_COMMAND)
			g_array_remove_index(trial->places, i);
	g_hash_table_insert(editor->trials, g_steal_pointer(&key), trial);
	return trial;
}

static const LinkPlace *place_for(LinkEditor *editor, const LinkRequest *request)
{
	const Trial *trial = trial_for(editor, request);
	return trial->at < trial->places->len ? &g_array_index(trial->places, LinkPlace, trial->at)
	                                      : NULL;
}

/* The link by which `target` has `item` for itself alone, or for its users alone. */
static const Item *one_sided_link(const Project *project, const Target *target, const char *item)
{
	FOR_EACH (const Item *, link, target->links)
		if ((link->scope == SCOPE_PRIVATE || link->scope == SCOPE_INTERFACE) &&
		    link_is_item(project, link, item))
			return link;
	return NULL;
}

bool link_edit_unscope(GArray *splices, const CallText *written, unsigned at)
{
	ArgumentList list = cmake_list_around(written->file, written->command, at), public;
	const CmakeArgument *arguments = written->command->arguments,
						*keyword = &arguments[list.first - 1];
	bool alone = list.end == list.first + 1 && cmake_is_keyword(keyword);
	if (alone && name_among(keyword->text, "PRIVATE INTERFACE") &&
	    !cmake_list_after(written->file, written->command, "PUBLIC", &public)) {
		cmake_replace_argument(splices, written->file, keyword, "PUBLIC");
		return true;
	}
	if (alone)
		cmake_remove_argument(splices, written->file, keyword);
	cmake_remove_argument(splices, written->file, &arguments[at]);
	return false;
}

/* A variable stays where it is, as it may hold more in other configurations. */
static bool unwrite_link(LinkEditor *editor, GArray *splices, const Target *target,
                         const Item *link)
{
	CallText written;
	int at = call_own_frame(editor->scripts, link->call, target, &written)
	             ? call_argument_of(&written, link)
	             : -1;
	return at >= 0 && !g_str_has_suffix(written.command->arguments[at].text, "}") &&
	       link_edit_unscope(splices, &written, at);
}

static void write_command(GArray *splices, const LinkPlace *place, const GPtrArray *items)
{
	g_autofree char *joined = strings_join(items, " ");
	g_autofree char *arguments =
		g_strdup_printf("%s %s%s%s", place->target_word, place->name ? place->name : "",
	                    place->name ? " " : "", joined);
	cmake_add_command(splices, place->list.file, place->list.command, false,
	                  "target_link_libraries", arguments);
}

static void write_packages(LinkEditor *editor, GArray *splices, const LinkRequest *request,
                           const LinkPlace *place)
{
	CallText declared = { place->path, place->list.file, place->list.command };
	call_own_frame(editor->scripts, request->target->call, request->target, &declared);
	FOR_EACH (const char *, package, request->packages) {
		g_autofree char *arguments = g_strconcat(package, " REQUIRED", NULL);
		cmake_add_command(splices, declared.file, declared.command, true, "find_package",
		                  arguments);
	}
}

static void write_request(LinkEditor *editor, GArray *splices, const LinkRequest *request)
{
	const LinkPlace *place = place_for(editor, request);
	write_packages(editor, splices, request, place);
	g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (char *, item, request->items) {
		const Item *link = one_sided_link(editor->view->project, request->target, item);
		if (!link || !unwrite_link(editor, splices, request->target, link))
			g_ptr_array_add(items, respelling_apply(&place->respelling, item));
	}
	if (!items->len)
		return;
	if (place->kind == PLACE_LIST)
		cmake_add_items(splices, &place->list, items);
	else if (place->kind == PLACE_JOINED)
		cmake_join_items(splices, &place->list, place->list.first, items);
	else if (place->kind == PLACE_KEYWORD)
		cmake_add_keyword(splices, place->list.file, place->list.command, place->name, items);
	else
		write_command(splices, place, items);
}

static bool repeats_earlier(const GArray *splices, guint at)
{
	const Splice *splice = &g_array_index(splices, Splice, at);
	for (const Splice *earlier = splice - at; earlier < splice; earlier++)
		if (earlier->file == splice->file && earlier->start == splice->start &&
		    earlier->end == splice->end && g_str_equal(earlier->text, splice->text))
			return true;
	return false;
}

static SourceTree *write_requests(LinkEditor *editor, LinkRequest *const *requests, guint count)
{
	g_autoptr(GArray) splices = splices_new();
	for (guint i = 0; i < count; i++)
		write_request(editor, splices, requests[i]);
	/* Twins may share one list. */
	for (guint at = splices->len; at-- > 0;)
		if (repeats_earlier(splices, at))
			g_array_remove_index(splices, at);
	return scripts_apply(editor->scripts, splices);
}

static bool experiment(LinkEditor *editor, LinkRequest *const *requests, guint count,
                       GError **error)
{
	for (guint i = 0; i < count; i++)
		if (!place_for(editor, requests[i]))
			return fail(error, ERROR_NOT_FOUND, "%s is not declared in this tree",
			            requests[i]->target->name);
	g_autoptr(SourceTree) edited = write_requests(editor, requests, count);
	g_autoptr(Project) after = editor->view->load(editor->view->data, edited, error);
	return after && model_gained_only(editor->view->project, after, requests, count, error);
}

static bool must_stop(const GError *error)
{
	return g_error_matches(error, BUILDLENS_ERROR, ERROR_TIMEOUT) ||
	       g_error_matches(error, BUILDLENS_ERROR, ERROR_CANCELLED);
}

/* Tries all requests at once, since first guesses are mostly right, and halves them on failure. */
static bool settle(LinkEditor *editor, LinkRequest *const *requests, guint count, GError **error)
{
	g_autoptr(GError) problem = NULL;
	while (!experiment(editor, requests, count, &problem)) {
		Trial *trial = trial_for(editor, requests[0]);
		if (count > 1 && !must_stop(problem))
			return settle(editor, requests, count / 2, error) &&
			       settle(editor, requests + count / 2, count - count / 2, error);
		if (must_stop(problem) || ++trial->at >= trial->places->len) {
			trial->at = 0;
			trial->settled = false;
			g_propagate_error(error, g_steal_pointer(&problem));
			return false;
		}
		g_clear_error(&problem);
	}
	for (guint i = 0; i < count; i++)
		trial_for(editor, requests[i])->settled = true;
	return true;
}

static char *describe(LinkEditor *editor, const LinkRequest *request)
{
	const LinkPlace *place = place_for(editor, request);
	const char *target = request->target->name;
	g_autofree char *items = strings_enumerate(request->items, 6);
	if (one_sided_link(editor->view->project, request->target, request->items->pdata[0]))
		return g_strdup_printf("make %s a public dependency of %s", items, target);
	if (place->name && !name_among(place->name, "PRIVATE PUBLIC INTERFACE") &&
	    !g_str_equal(place->list.command->name, "target_link_libraries"))
		return g_strdup_printf("add %s to the %s of %s", items, place->name, target);
	return g_strdup_printf("link %s to %s", target, items);
}

static Candidate *make_candidate(LinkEditor *editor, Report *report, const GPtrArray *requests)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const LinkRequest *, request, requests)
		g_ptr_array_add(parts, describe(editor, request));
	g_autofree char *summary = strings_enumerate(parts, 3);
	g_autoptr(SourceTree) edited =
		write_requests(editor, (LinkRequest *const *)requests->pdata, requests->len);
	Candidate *candidate = candidate_new(editor->view, report, edited, summary);
	const LinkPlace *first = place_for(editor, requests->pdata[0]);
	candidate->fix->site =
		site_in_tree(report, editor->view->tree, first->path, first->list.command->line);
	FOR_EACH (const LinkRequest *, request, requests) {
		candidate_touch(candidate, request->target);
		FOR_EACH (const char *, item, request->items)
			fix_add_edge(report, candidate->fix, request->target->name, item, true);
	}
	return candidate;
}

/* A place that took one library takes the next, unless the library itself has a say in that. */
static bool needs_experiment(LinkEditor *editor, const LinkRequest *request)
{
	return !trial_for(editor, request)->settled || place_for(editor, request)->respelling.name ||
	       (!editor->view->build && target_property(request->target, PROPERTY_EXPORTED));
}

Candidate *link_editor_write(LinkEditor *editor, Report *report, const GPtrArray *requests,
                             GError **error)
{
	g_autoptr(GPtrArray) unsettled = g_ptr_array_new();
	FOR_EACH (LinkRequest *, request, requests)
		if (needs_experiment(editor, request))
			g_ptr_array_add(unsettled, request);
	if (unsettled->len &&
	    !settle(editor, (LinkRequest *const *)unsettled->pdata, unsettled->len, error))
		return NULL;
	return make_candidate(editor, report, requests);
}

Candidate *fix_declare_links(const ProjectView *view, Report *report, const GArray *links,
                             GError **error)
{
	g_autoptr(GPtrArray) requests = link_requests_new();
	for (guint i = 0; i < links->len; i++) {
		const WantedLink *link = &g_array_index(links, WantedLink, i);
		link_requests_add(requests, link->user, link_spelling(view->project, link->library), NULL,
		                  false);
	}
	if (!requests->len) {
		fail(error, ERROR_NOT_FOUND, "there is no link to declare");
		return NULL;
	}
	g_autoptr(LinkEditor) editor = link_editor_new(view);
	return link_editor_write(editor, report, requests, error);
}
