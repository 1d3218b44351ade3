/* What the model gets from the evaluator's variables and properties, when a folder or the run ends.
 */
#include "cmake/eval/commands/commands.h"

/* The values that these have when a folder ends hold for all its targets. */
static const char *const folder_flags[] = { "CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS",
	                                        "CMAKE_CUDA_FLAGS" };

void finish_folder(Evaluator *ev)
{
	g_autofree char *type = g_ascii_strup(variable_text(ev, "CMAKE_BUILD_TYPE"), -1);
	for (size_t i = 0; i < G_N_ELEMENTS(folder_flags); i++) {
		g_autofree char *of_type = g_strconcat(folder_flags[i], "_", type, NULL);
		g_autofree char *both =
			g_strjoin(" ", variable_text(ev, folder_flags[i]), variable_text(ev, of_type), NULL);
		const char *flags = g_strstrip(both);
		if (!*flags || !ev->model->folder->targets->len || !limits_hold(ev, strlen(flags)))
			continue;
		flags = project_keep(ev->project, flags); /* once, for they are long */
		FOR_EACH (Target *, target, ev->model->folder->targets)
			if (target_compiles(target))
				g_hash_table_insert(target->properties, (char *)folder_flags[i], (char *)flags);
	}
}

static void copy_properties(Evaluator *ev, Target *target)
{
	GHashTable *properties = properties_of(ev, "TARGET", target->name);
	if (!properties)
		return;

	GHashTableIter iterator;
	void *name, *value;
	g_hash_table_iter_init(&iterator, properties);
	while (g_hash_table_iter_next(&iterator, &name, &value))
		if (limits_hold(ev, ((GString *)value)->len))
			project_set_property(ev->project, target, name, ((GString *)value)->str);
}

void finish_project(Evaluator *ev)
{
	Project *project = ev->project;
	project->incomplete = ev->halted;
	project->system = project_keep(project, variable_text(ev, "CMAKE_SYSTEM_NAME"));
	project->configuration = project_keep(project, variable_text(ev, "CMAKE_BUILD_TYPE"));
	FOR_EACH (Option *, option, project->options)
		if (limits_hold(ev, strlen(variable_text(ev, option->name))))
			option->value = project_keep(project, variable_text(ev, option->name));

	FOR_EACH (Target *, target, project->targets)
		copy_properties(ev, target);
	declarations_finish(ev->model, variable(ev, "CMAKE_CXX_COMPILER_ID"),
	                    variable(ev, "CMAKE_CXX_COMPILER_VERSION"));
}
