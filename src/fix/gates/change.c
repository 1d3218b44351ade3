#include "fix/gates/change.h"

#include "cmake/edit/edit.h"
#include "project/value.h"
#include "symbols/source_path.h"

static void add_gain(Change *change, GainKind kind, const Target *user, const char *value)
{
	Gain *gain = g_new(Gain, 1);
	*gain = (Gain){ kind, user, project_keep(change->after, value), NULL };
	if (kind != GAIN_SOURCE)
		gain->provider = project_find_target(change->after, value);
	g_ptr_array_add(change->gains, gain);
}

static bool are_same_items(const GPtrArray *old, const GPtrArray *now)
{
	if (!old || old->len != now->len)
		return false;

	FOR_EACH (const Item *, item, now) {
		const Item *earlier = old->pdata[item_at];
		if (earlier->scope != item->scope || !g_str_equal(earlier->value, item->value))
			return false;
	}
	return true;
}

/* `old` is NULL for a new target. */
static void compare_items(Change *change, GainKind kind, const Target *user, const GPtrArray *old,
                          const GPtrArray *now)
{
	if (are_same_items(old, now))
		return;

	g_autoptr(GHashTable) had = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) passed_on = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; old && i < old->len; i++) {
		const Item *item = old->pdata[i];
		if (item->scope != SCOPE_INTERFACE)
			g_hash_table_add(had, (char *)item->value);
		if (item->scope != SCOPE_PRIVATE)
			g_hash_table_add(passed_on, (char *)item->value);
	}

	FOR_EACH (const Item *, item, now) {
		if (kind == GAIN_SOURCE && source_is_header(item->value))
			continue;

		bool is_new = item->scope != SCOPE_INTERFACE && g_hash_table_add(had, (char *)item->value);
		if (item->scope != SCOPE_PRIVATE && g_hash_table_add(passed_on, (char *)item->value))
			is_new = true;
		if (is_new)
			add_gain(change, kind, user, item->value);
	}
}

static GPtrArray *names_waited_for(const Target *target)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	const char *list = target ? target_property(target, PROPERTY_WAITS_FOR) : NULL;
	g_autoptr(GString) name = g_string_new(NULL);
	for (const char *rest = list_start(list ? list : ""); list_next(&rest, name);)
		if (name->len)
			g_ptr_array_add(names, g_strdup(name->str));
	return names;
}

static void compare_orderings(Change *change, const Target *old, const Target *now)
{
	if (old && g_strcmp0(target_property(old, PROPERTY_WAITS_FOR),
	                     target_property(now, PROPERTY_WAITS_FOR)) == 0)
		return;

	g_autoptr(GPtrArray) earlier = names_waited_for(old);
	g_autoptr(GPtrArray) names = names_waited_for(now);
	FOR_EACH (const char *, name, names)
		if (!strings_have(earlier, name))
			add_gain(change, GAIN_ORDER, now, name);
}

Change *change_between(Project *before, Project *after)
{
	Change *change = g_new(Change, 1);
	*change = (Change){ project_ref(before), project_ref(after), false,
		                g_ptr_array_new_with_free_func(g_free) };
	if (before == after)
		return change;

	FOR_EACH (const Target *, now, after->targets) {
		if (now->imported && !now->call)
			continue;

		const Target *old = project_find_target(before, now->name);
		compare_items(change, GAIN_LINK, now, old ? old->links : NULL, now->links);
		if (now->type != TARGET_UTILITY)
			compare_items(change, GAIN_SOURCE, now, old ? old->sources : NULL, now->sources);
		compare_orderings(change, old, now);

		FOR_EACH (const char *, name, now->object_libraries)
			if (!old || !strings_have(old->object_libraries, name))
				add_gain(change, GAIN_LINK, now, name);
	}
	return change;
}

/* A new source may be caught by a glob, and CMake may read any file that is not code. */
static bool may_change_model(const SourceTree *tree, const SourceTree *edited)
{
	g_autoptr(GPtrArray) paths = tree_changed_paths(tree, edited);
	FOR_EACH (const char *, path, paths)
		if (!source_is_code(path) || !tree_has_file(tree, path))
			return true;
	return false;
}

/* A runner-up is mostly never built, and so is not worth a run of CMake. The estimate serves if it
 * shows all that the edit was meant to add. NULL otherwise. */
static Change *estimate_change(const ProjectView *view, const Candidate *candidate)
{
	guint meant = candidate->sources ? candidate->sources->len : 0;
	for (guint i = 0; candidate->links && i < candidate->links->len; i++)
		meant += ((const LinkRequest *)candidate->links->pdata[i])->items->len;
	if (!meant)
		return NULL;

	g_autoptr(Project) before = view->estimate(view, view->tree, NULL);
	g_autoptr(Project) after = view->estimate(view, candidate->edited, NULL);
	if (!before || !after || before->incomplete || after->incomplete)
		return NULL;

	g_autoptr(Change) change = change_between(before, after);
	change->estimated = true;
	return change->gains->len >= meant ? g_steal_pointer(&change) : NULL;
}

Change *change_of_candidate(const ProjectView *view, const Candidate *candidate, GError **error)
{
	if (candidate->project)
		return change_between(view->project, candidate->project);
	if (!may_change_model(view->tree, candidate->edited))
		return change_between(view->project, view->project);

	Change *estimate = view->has_build_tree ? estimate_change(view, candidate) : NULL;
	if (estimate)
		return estimate;

	g_autoptr(Project) after = view->reload(view, candidate->edited, error);
	return after ? change_between(view->project, after) : NULL;
}

void change_free(Change *change)
{
	project_unref(change->before);
	project_unref(change->after);
	g_ptr_array_unref(change->gains);
	g_free(change);
}

bool change_has(const Change *change, GainKind kind)
{
	FOR_EACH (const Gain *, gain, change->gains)
		if (gain->kind == kind)
			return true;
	return false;
}

bool change_adds_folder(const Change *change)
{
	FOR_EACH (const Target *, now, change->after->targets) {
		const Target *old = project_find_target(change->before, now->name);
		if (old && now->includes->len > old->includes->len)
			return true;
	}
	return false;
}

bool gain_is_outside(const Gain *gain)
{
	return gain->kind == GAIN_LINK && (!gain->provider || gain->provider->imported);
}
