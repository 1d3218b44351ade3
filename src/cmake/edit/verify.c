#include "cmake/edit/verify.h"

#include "cmake/edit/result.h"

static bool has_link(const Project *project, const Target *target, const char *item, bool passed_on)
{
	Scope useless = passed_on ? SCOPE_PRIVATE : SCOPE_INTERFACE;
	FOR_EACH (const Item *, link, target->links)
		if (link->scope != useless && link_is_item(project, link, item))
			return true;
	return false;
}

static bool same_values(const GPtrArray *left, const GPtrArray *right)
{
	if (left->len != right->len)
		return false;

	for (guint i = 0; i < left->len; i++) {
		const Item *one = left->pdata[i];
		const Item *other = right->pdata[i];
		if (!g_str_equal(one->value, other->value))
			return false;
	}
	return true;
}

static bool keeps_values(const GPtrArray *old, const GPtrArray *new)
{
	if (same_values(old, new))
		return true;

	g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const Item *, item, new)
		g_hash_table_add(values, (char *)item->value);

	FOR_EACH (const Item *, item, old)
		if (!g_hash_table_contains(values, item->value))
			return false;
	return true;
}

bool targets_are_twins(const Target *one, const Target *other)
{
	if (one->sources->len && target_is_library(one) && same_values(one->sources, other->sources))
		return true;
	return strings_have(one->object_libraries, other->name) ||
	       strings_have(other->object_libraries, one->name);
}

static bool may_gain(const Target *target, LinkRequest *const *requests, guint count)
{
	for (guint i = 0; i < count; i++)
		if (requests[i]->target == target || targets_are_twins(requests[i]->target, target))
			return true;
	return false;
}

/* CMake refuses an exported target whose users would need a library that is not exported. The
 * evaluator does not, so this stands in for it. */
static bool leaves_export_set(const Project *project, const Target *target, const char *item)
{
	if (!target_property(target, PROPERTY_EXPORTED))
		return false;
	const Target *library = project_find_target(project, item);
	if (!library || library->imported || target_property(library, PROPERTY_EXPORTED))
		return false;

	/* The users of a static library link even its PRIVATE items. */
	if (target->type == TARGET_STATIC)
		return true;
	return target_is_library(target) && has_link(project, target, item, true);
}

static bool has_arrived(const Project *after, const Target *now, const LinkRequest *request,
                        const char *item)
{
	/* A variable, such as ${CMAKE_DL_LIBS}, arrives as its value. */
	if (*item == '$')
		return now->links->len > request->target->links->len;

	bool passed_on = request->passed_on || request->target->type == TARGET_INTERFACE;
	return has_link(after, now, item, passed_on);
}

static bool received(const ProjectView *view, const Project *after, const LinkRequest *request,
                     GError **error)
{
	const char *name = request->target->name;
	const Target *now = project_find_target(after, name);
	FOR_EACH (const char *, item, request->items) {
		if (!now || !has_arrived(after, now, request, item))
			return edit_fail(error, EDIT_NO_EFFECT, "%s did not reach the link list of %s", item,
			                 name);

		if (!view->has_build_tree && leaves_export_set(after, now, item))
			return edit_fail(error, EDIT_LEAVES_EXPORT_SET,
			                 "%s is exported, and %s is in no export set", now->name, item);
	}
	return true;
}

static bool changed_as_meant(const Target *old, const Target *now, LinkRequest *const *requests,
                             guint count)
{
	/* Sources may be gained, as a link brings its INTERFACE sources along. */
	if (!now || !keeps_values(old->sources, now->sources))
		return false;
	if (same_values(old->links, now->links))
		return true;
	return may_gain(old, requests, count) && keeps_values(old->links, now->links);
}

bool model_gained_only(const ProjectView *view, const Project *after, LinkRequest *const *requests,
                       guint count, GError **error)
{
	for (guint i = 0; i < count; i++)
		if (!received(view, after, requests[i], error))
			return false;

	FOR_EACH (const Target *, old, view->project->targets) {
		if (old->imported || old->type == TARGET_UTILITY)
			continue;

		const Target *now = project_find_target(after, old->name);
		if (!changed_as_meant(old, now, requests, count))
			return edit_fail(error, EDIT_SIDE_EFFECT, "the edit would change %s in other ways",
			                 old->name);
	}
	return true;
}
