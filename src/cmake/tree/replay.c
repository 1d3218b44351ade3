/* Runs the declaring commands of a trace again, through the code that the evaluator uses too. CMake
 * has chosen the branches and expanded the variables already: where the project has
 * target_link_libraries(${name} ${LIBS}), the trace has "net" and "util;codec".
 *
 * A package's files run like the project's own, so the trace also holds the locations and links of
 * imported targets, and nothing has to be slipped into the project to learn them. */
#include "cmake/tree/replay.h"

#include "cmake/model/declarations.h"
#include "cmake/tree/trace.h"

typedef struct {
	Project *project;
	const BuildTree *tree;
	Trace *trace;
	Declarations *declarations;
	GPtrArray *variables;    /* for each open folder, a table of those that start with CMAKE_ */
	GHashTable *options;     /* the names seen */
	const Call *folder_call; /* the latest add_subdirectory */
} Replay;

static const char *variable(void *data, const char *name)
{
	const Replay *replay = data;
	for (guint i = replay->variables->len; i > 0; i--) {
		const char *value = g_hash_table_lookup(replay->variables->pdata[i - 1], name);
		if (value)
			return value;
	}
	return build_tree_get(replay->tree, name, NULL);
}

static const Call *running_call(void *data)
{
	return trace_call(((const Replay *)data)->trace);
}

static void keep_property(void *data, Target *target, const char *name, const char *value)
{
	project_set_property(((const Replay *)data)->project, target, name, value);
}

/* A library's path stays absolute, for it is there to be opened. */
static char *model_path(void *data, const Folder *home, const char *path, PathKind kind)
{
	const Replay *replay = data;
	if (kind == PATH_OF_LIBRARY)
		return g_strdup(path);
	return build_tree_model_path(replay->tree, home->source, path);
}

static const DeclarationHost trace_host = { variable, running_call, keep_property,
	                                        .model_path = model_path };

/* Leaves or enters folders until `count` are open. */
static void follow_folder(Replay *replay, guint count)
{
	while (replay->variables->len > count) {
		g_ptr_array_remove_index(replay->variables, replay->variables->len - 1);
		declarations_leave_folder(replay->declarations);
	}
	while (replay->variables->len < count) {
		g_ptr_array_add(replay->variables, g_hash_table_new(g_str_hash, g_str_equal));
		declarations_enter_folder(replay->declarations, trace_folder(replay->trace), NULL);
		declarations_set_folder_call(replay->declarations, replay->folder_call);
	}
}

static void run_option(Replay *replay)
{
	const char *name = project_keep(replay->project, trace_words(replay->trace)[0]);
	if (name && g_hash_table_add(replay->options, (char *)name))
		project_add_option(replay->project, name, build_tree_get(replay->tree, name, ""),
		                   trace_call(replay->trace));
}

/* Only two kinds of variable matter: the project's own cache entries, and CMake's settings. */
static void run_set(Replay *replay)
{
	if (trace_mentions(replay->trace, "\"CACHE\"")) {
		if (trace_mentions(replay->trace, "\"CACHE\",\"INTERNAL\""))
			return;
		bool in_project = !g_path_is_absolute(trace_call(replay->trace)->file);
		if (in_project)
			run_option(replay);
		return;
	}

	if (!trace_mentions(replay->trace, "[\"CMAKE_"))
		return;
	const char *const *words = trace_words(replay->trace);
	if (!words[0] || !words[1])
		return;

	GHashTable *variables = replay->variables->pdata[replay->variables->len - 1];
	const char *name = project_keep(replay->project, words[0]);
	const char *value = project_keep(replay->project, words[1]);
	g_hash_table_insert(variables, (char *)name, (char *)value);
}

static Words *words_of(const char *const *texts)
{
	Words *words = words_new();
	for (; *texts; texts++)
		words_borrow(words, *texts, strlen(*texts));
	return words;
}

/* A NULL separator replaces the value. */
static void set_property(Replay *replay, const char *target_name, const char *name,
                         const char *value, const char *separator)
{
	Target *target = project_find_target(replay->project, target_name);
	if (!target)
		return;
	if (declarations_set_target_items(replay->declarations, target, name, value, separator))
		return;

	const char *old = target_property(target, name);
	if (old && separator) {
		g_autofree char *whole = g_strconcat(old, separator, value, NULL);
		project_set_property(replay->project, target, name, whole);
	} else {
		project_set_property(replay->project, target, name, value);
	}
}

/* The trace does not show quotes. A list is one value here, as it is when quoted, unless the
 * pairs themselves came in a variable. */
static void run_set_target_properties(Replay *replay)
{
	g_autoptr(Words) split = words_of(trace_call(replay->trace)->arguments);
	g_autoptr(Words) whole = words_of(trace_words(replay->trace));
	const char *first = words_after(whole, "PROPERTIES", NULL);
	const Words *pairs = split;
	if (first && !strchr(first, ';'))
		pairs = whole;

	guint target_count = words_find(split, 0, "PROPERTIES");
	guint first_pair = words_find(pairs, 0, "PROPERTIES") + 1;
	for (guint i = 0; i < target_count; i++)
		for (guint at = first_pair; at + 1 < words_count(pairs); at += 2)
			set_property(replay, word(split, i), word(pairs, at), word(pairs, at + 1), NULL);
}

static void run_set_property(Replay *replay)
{
	if (g_strcmp0(trace_words(replay->trace)[0], "TARGET") != 0)
		return;

	g_autoptr(Words) args = words_of(trace_call(replay->trace)->arguments);
	PropertySetting setting = property_setting(args);
	g_autofree char *value = words_list(args, setting.name + 1);
	for (guint i = 1; i < setting.owners_end; i++)
		set_property(replay, word(args, i), word(args, setting.name), value, setting.separator);
}

static void run_add_dependencies(Replay *replay)
{
	g_autoptr(Words) args = words_of(trace_call(replay->trace)->arguments);
	g_autofree char *names = words_list(args, 1);
	set_property(replay, word(args, 0), PROPERTY_WAITS_FOR, names, ";");
}

static void add_compile_option(Declarations *state, Target *target, const char *item, Scope scope)
{
	if (scope != SCOPE_PRIVATE)
		set_property(state->data, target->name, "INTERFACE_COMPILE_OPTIONS", item, ";");
	if (scope != SCOPE_INTERFACE)
		set_property(state->data, target->name, "COMPILE_OPTIONS", item, ";");
}

static void run_target_compile_options(Replay *replay)
{
	g_autoptr(Words) args = words_of(trace_call(replay->trace)->arguments);
	declarations_take_scoped(replay->declarations, args, add_compile_option);
}

static void run_declaring(Replay *replay, const char *name)
{
	for (const DeclaringCommand *command = declaring_commands; command->name; command++) {
		if (g_str_equal(name, command->name)) {
			g_autoptr(Words) args = words_of(trace_call(replay->trace)->arguments);
			command->run(replay->declarations, args);
		}
	}
}

static void run_command(Replay *replay)
{
	const char *name = trace_command(replay->trace);
	if (project_notes_command(name) && !g_path_is_absolute(trace_call(replay->trace)->file))
		g_ptr_array_add(replay->project->noted_calls, (Call *)trace_call(replay->trace));
	if (trace_defines(replay->trace, name))
		return;
	/* A project that wraps a built-in command calls the real one as "_name". */
	if (*name == '_' && trace_defines(replay->trace, name + 1))
		name++;

	if (g_str_equal(name, "set"))
		run_set(replay);
	else if (g_str_equal(name, "option"))
		run_option(replay);
	else if (g_str_equal(name, "set_target_properties"))
		run_set_target_properties(replay);
	else if (g_str_equal(name, "set_property"))
		run_set_property(replay);
	else if (g_str_equal(name, "find_package"))
		g_ptr_array_add(replay->project->packages, (Call *)trace_call(replay->trace));
	else if (g_str_equal(name, "add_custom_command"))
		g_ptr_array_add(replay->project->generators, (Call *)trace_call(replay->trace));
	else if (g_str_equal(name, "add_subdirectory"))
		replay->folder_call = trace_call(replay->trace);
	else if (g_str_equal(name, "add_dependencies"))
		run_add_dependencies(replay);
	else if (g_str_equal(name, "target_compile_options"))
		run_target_compile_options(replay);
	else
		run_declaring(replay, name);
}

bool replay_trace(BuildModel *model, const BuildTree *tree, const char *path, GError **error)
{
	Project *project = model->project;
	g_autoptr(Trace) trace = trace_open(path, tree, project, error);
	if (!trace)
		return false;

	g_autoptr(GPtrArray) variables =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
	g_autoptr(GHashTable) options = g_hash_table_new(NULL, NULL);
	Replay replay = { project, tree, trace, NULL, variables, options, NULL };
	g_autoptr(Declarations) declarations = declarations_new(project, &trace_host, &replay);
	replay.declarations = declarations;

	while (trace_next(trace)) {
		follow_folder(&replay, trace_folder_depth(trace) + 1);
		effects_note(model->effects, trace, tree);
		run_command(&replay);
	}

	/* The system, the build type and the compiler are those that the top folder ends with. */
	follow_folder(&replay, MIN(1, variables->len));
	const char *system = variable(&replay, "CMAKE_SYSTEM_NAME");
	if (system)
		project->system = project_keep(project, system);
	const char *build_type = variable(&replay, "CMAKE_BUILD_TYPE");
	if (build_type && !tree->multi_config)
		project->configuration = project_keep(project, build_type);
	const char *compiler = variable(&replay, "CMAKE_CXX_COMPILER_ID");
	if (!compiler)
		compiler = variable(&replay, "CMAKE_C_COMPILER_ID");
	model->compiler = project_keep(project, compiler);

	follow_folder(&replay, 0);
	declarations_finish(declarations, model->compiler, NULL);
	return true;
}
