#include "cmake/edit/verify.h"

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
	bool same = left->len == right->len;
	for (guint i = 0; same && i < left->len; i++)
		same = g_str_equal(((Item *)left->pdata[i])->value, ((Item *)right->pdata[i])->value);
	return same;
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
	return (one->sources->len && target_is_library(one) &&
	        same_values(one->sources, other->sources)) ||
	       strings_have(one->object_libraries, other->name) ||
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
	const Target *library = project_find_target(project, item);
	if (project->build_folder || !library || library->imported ||
	    target_property(library, PROPERTY_EXPORTED) || !target_property(target, PROPERTY_EXPORTED))
		return false;
	return target->type == TARGET_STATIC ||
	       (target_is_library(target) && has_link(project, target, item, true));
}

static bool received(const Project *after, const LinkRequest *request, GError **error)
{
	const Target *target = project_find_target(after, request->target->name);
	bool passed_on = request->passed_on || request->target->type == TARGET_INTERFACE;
	FOR_EACH (const char *, item, request->items) {
		/* A variable, such as ${CMAKE_DL_LIBS}, arrives as its value. */
		bool arrived = target && (*item == '$' ? target->links->len > request->target->links->len
		                                       : has_link(after, target, item, passed_on));
		if (!arrived)
			return fail(error, ERROR_NOT_FOUND, "%s did not reach the link list of %s", item,
			            request->target->name);
		if (leaves_export_set(after, target, item))
			return fail(error, ERROR_NOT_FOUND, "%s is exported, and %s is in no export set",
			            target->name, item);
	}
	return true;
}

bool model_gained_only(const Project *before, const Project *after, LinkRequest *const *requests,
                       guint count, GError **error)
{
	for (guint i = 0; i < count; i++)
		if (!received(after, requests[i], error))
			return false;
	FOR_EACH (const Target *, old, before->targets) {
		const Target *now = project_find_target(after, old->name);
		if (old->imported || old->type == TARGET_UTILITY)
			continue;
		/* A link may bring INTERFACE sources along. */
		bool as_meant = now && keeps_values(old->sources, now->sources) &&
		                (same_values(old->links, now->links) ||
		                 (may_gain(old, requests, count) && keeps_values(old->links, now->links)));
		if (!as_meant)
			return fail(error, ERROR_NOT_FOUND, "the edit would change %s in other ways",
			            old->name);
	}
	return true;
}
