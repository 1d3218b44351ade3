/* The commands about targets that cmake/model/declarations.c leaves to the evaluator. */
#include "cmake/eval/commands/commands.h"

static void take_folder_options(Evaluator *ev, const Target *target)
{
	for (size_t i = 0; target_compiles(target) && i < G_N_ELEMENTS(folder_options); i++)
		property_put(ev, "TARGET", target->name, folder_options[i],
		             property_get(ev, "DIRECTORY", ev->model->folder->source, folder_options[i]),
		             ";");
}

void run_declaring(Evaluator *ev, const DeclaringCommand *command, const Words *args)
{
	const GPtrArray *targets = ev->project->targets;
	guint before = targets->len;
	command->run(ev->model, args);
	if (targets->len > before)
		take_folder_options(ev, targets->pdata[before]);
	if (g_str_equal(command->name, "add_definitions"))
		FOR_EACH (const char *, flag, args->items)
			if (!definition_in_flag(flag))
				property_put(ev, "DIRECTORY", ev->model->folder->source, "COMPILE_OPTIONS", flag,
				             ";");
}

/* The command does not run, but a relative source of an output's name lies in the build tree. */
static void run_add_custom_command(Evaluator *ev, const Words *args)
{
	g_ptr_array_add(ev->project->generators, (Call *)current_call(ev));

	guint first = words_find(args, 0, "OUTPUT") + 1;
	guint end =
		words_find(args, first, "COMMAND DEPENDS MAIN_DEPENDENCY COMMENT WORKING_DIRECTORY");
	for (guint i = first; i < end; i++)
		disk_add_generated(ev, ev->model->folder->binary, word(args, i));
}

/* target_link_options() fills LINK_OPTIONS and INTERFACE_LINK_OPTIONS, and so on. */
static void add_option(Declarations *state, Target *target, const char *item, Scope scope)
{
	Evaluator *ev = state->data;
	const char *command = ev->frame->command->name;
	const char *property = "INTERFACE_LINK_DIRECTORIES";
	if (strstr(command, "compile"))
		property = "INTERFACE_COMPILE_OPTIONS";
	else if (strstr(command, "options"))
		property = "INTERFACE_LINK_OPTIONS";

	if (scope != SCOPE_PRIVATE)
		property_put(ev, "TARGET", target->name, property, item, ";");
	if (scope != SCOPE_INTERFACE)
		property_put(ev, "TARGET", target->name, property + strlen("INTERFACE_"), item, ";");
}

static void run_target_options(Evaluator *ev, const Words *args)
{
	declarations_take_scoped(ev->model, args, add_option);
}

static void run_add_dependencies(Evaluator *ev, const Words *args)
{
	const Target *target = project_find_target(ev->project, word(args, 0));
	g_autofree char *names = words_list(args, 1);
	if (target)
		property_put(ev, "TARGET", target->name, PROPERTY_WAITS_FOR, names, ";");
}

const Builtin target_commands[] = {
	{ "add_custom_command", run_add_custom_command },
	{ "add_dependencies", run_add_dependencies },
	{ "target_compile_options target_link_options target_link_directories", run_target_options },
	{ 0 },
};
