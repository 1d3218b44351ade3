/* Makes targets wait for those that generate their headers. */
#include "cmake/edit/guards.h"
#include "cmake/edit/result.h"

#define MAX_ORDERINGS_IN_SUMMARY 3

ProjectEdit *edit_add_orderings(SourceTree *tree, const Project *project, const GArray *orderings)
{
	g_autoptr(Scripts) scripts = scripts_open(tree);
	g_autoptr(GArray) splices = splices_new();
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
	CallText first = { 0 };
	for (guint i = 0; i < orderings->len; i++) {
		const Target *target = g_array_index(orderings, Ordering, i).target;
		const Target *generator = g_array_index(orderings, Ordering, i).generator;
		CallText declared;
		if (!call_own_frame(scripts, target->call, target, &declared))
			return NULL;

		/* CMake refuses to wait for a target that does not exist. */
		g_autoptr(GPtrArray) guard = conditions_of_call(scripts, project, generator->call);
		g_autoptr(GPtrArray) implied = conditions_of_call(scripts, project, target->call);
		conditions_remove(guard, implied);
		for (guint at = guard->len; at-- > 0;)
			if (((const Condition *)guard->pdata[at])->in_function)
				g_ptr_array_remove_index(guard, at);

		GuardedPlace place =
			guard_find_place(scripts, project, target, guard->len ? guard : NULL, &declared);
		g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
		g_ptr_array_add(commands,
		                g_strdup_printf("add_dependencies(%s %s)", target->name, generator->name));
		guard_write(splices, &place, commands);

		g_ptr_array_add(parts,
		                g_strdup_printf("build %s before %s", generator->name, target->name));
		if (i == 0)
			first = place.after;
	}
	if (!first.command)
		return NULL;

	char *summary = strings_enumerate(parts, MAX_ORDERINGS_IN_SUMMARY);
	ProjectEdit *edit =
		project_edit_new(scripts_apply(scripts, splices), summary, first.path, first.command->line);
	for (guint i = 0; i < orderings->len; i++)
		array_add_once(edit->targets, g_array_index(orderings, Ordering, i).target);
	return edit;
}
