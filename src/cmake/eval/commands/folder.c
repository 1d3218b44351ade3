/* Commands that run other files, and those that set things for a whole folder. */
#include "base/files.h"
#include "cmake/eval/commands/commands.h"
#include "cmake/eval/option_watch.h"

#define FOLDER_BYTES 1024 /* about the memory that a folder takes, without its paths */

const char *const folder_options[2] = { "COMPILE_OPTIONS", "LINK_OPTIONS" };

void folder_enter(Evaluator *ev, const char *source, const char *binary)
{
	declarations_enter_folder(ev->model, source, binary);
	Folder *folder = ev->model->folder, *parent = folder->parent;
	limits_hold(ev, FOLDER_BYTES + 2 * (strlen(source) + strlen(binary)));
	g_hash_table_insert(ev->deferred, folder, g_ptr_array_new());
	g_hash_table_insert(ev->folders, g_strdup(source), folder);
	g_hash_table_insert(ev->folders, g_strdup(binary), folder);

	for (size_t i = 0; parent && i < G_N_ELEMENTS(folder_options); i++)
		if (parent->source != folder->source)
			property_put(ev, "DIRECTORY", source, folder_options[i],
			             property_get(ev, "DIRECTORY", parent->source, folder_options[i]), NULL);

	set_variable(ev, "CMAKE_CURRENT_SOURCE_DIR", source);
	set_variable(ev, "CMAKE_CURRENT_BINARY_DIR", binary);
	set_variable(ev, "CMAKE_CURRENT_LIST_DIR", source);
	take_variable(ev, "CMAKE_CURRENT_LIST_FILE", g_strconcat(source, "/CMakeLists.txt", NULL));
}

void folder_run(Evaluator *ev, const Script *script)
{
	unsigned policies = ev->policies;
	run_script(ev, script, NULL);
	const GPtrArray *deferred = g_hash_table_lookup(ev->deferred, ev->model->folder);
	FOR_EACH (const Script *, call, deferred)
		run_script(ev, call, NULL);
	finish_folder(ev);
	ev->policies = policies;
	declarations_leave_folder(ev->model);
}

static void add_subfolder(Evaluator *ev, const char *given_source, const char *given_binary)
{
	g_autofree char *source = disk_resolve(ev, NULL, given_source);
	if (ev->watch && ev->watch->pruned &&
	    !leads_need_folder(ev->watch->leads, disk_model_path(ev, source)))
		return;
	g_autofree char *path = disk_resolve(ev, source, "CMakeLists.txt");

	/* By default the build tree mirrors the source tree. */
	const char *binary_name = given_binary;
	if (!binary_name)
		binary_name = path_below(ev->model->folder->source, source);
	if (!binary_name)
		binary_name = path_name(source);
	g_autofree char *binary = disk_resolve(ev, ev->model->folder->binary, binary_name);

	const Script *script = disk_load_script(ev, path);
	if (!script) {
		note_skipped(ev, "the folder %s has no CMakeLists.txt in the tree",
		             disk_model_path(ev, source));
	} else if (MAX(strlen(source), strlen(binary)) > MAX_PATH_BYTES) {
		note_skipped(ev, "a folder's path is longer than %d bytes", MAX_PATH_BYTES);
	} else if (g_hash_table_lookup(ev->folders, binary)) {
		note_skipped(ev, "%s is added a second time", script->path);
	} else {
		variables_enter_scope(ev->variables);
		const Call *call = current_call(ev);
		folder_enter(ev, source, binary);
		declarations_set_folder_call(ev->model, call);
		folder_run(ev, script);
		variables_leave_scope(ev->variables);
	}
}

static void run_add_subdirectory(Evaluator *ev, const Words *args)
{
	bool has_binary =
		words_count(args) > 1 && !name_among(word(args, 1), "EXCLUDE_FROM_ALL SYSTEM");
	add_subfolder(ev, word(args, 0), has_binary ? word(args, 1) : NULL);
}

static void run_subdirs(Evaluator *ev, const Words *args)
{
	FOR_EACH (const char *, folder, args->items)
		if (!name_among(folder, "EXCLUDE_FROM_ALL PREORDER"))
			add_subfolder(ev, folder, NULL);
}

bool include_file(Evaluator *ev, const char *path)
{
	const Script *script = disk_load_script(ev, path);
	if (!script)
		return false;

	g_autofree char *file = g_strdup(variable(ev, "CMAKE_CURRENT_LIST_FILE"));
	g_autofree char *folder = g_strdup(variable(ev, "CMAKE_CURRENT_LIST_DIR"));
	unsigned policies = ev->policies;
	set_variable(ev, "CMAKE_CURRENT_LIST_FILE", path);
	take_variable(ev, "CMAKE_CURRENT_LIST_DIR", g_path_get_dirname(path));
	run_script(ev, script, ev->frame);
	if (!words_have(ev->frame->arguments, "NO_POLICY_SCOPE"))
		ev->policies = policies;
	set_variable(ev, "CMAKE_CURRENT_LIST_FILE", file);
	set_variable(ev, "CMAKE_CURRENT_LIST_DIR", folder);
	return true;
}

char *find_module(const Evaluator *ev, const char *name)
{
	g_autoptr(Words) folders = words_split(variable(ev, "CMAKE_MODULE_PATH"));
	FOR_EACH (const char *, folder, folders->items) {
		g_autofree char *joined = g_strconcat(folder, "/", name, ".cmake", NULL);
		g_autofree char *path = disk_resolve(ev, NULL, joined);
		if (disk_has_file(ev, path))
			return g_steal_pointer(&path);
	}
	return NULL;
}

/* A module that is not in the tree is not noted here: its commands are, when they are called. */
static void run_include(Evaluator *ev, const Words *args)
{
	const char *name = word(args, 0);
	g_autofree char *path = NULL;
	if (!path_is_absolute(name))
		path = find_module(ev, name);
	if (!path)
		path = disk_resolve(ev, NULL, name);

	bool found = include_file(ev, path);
	if (!found && !strpbrk(name, "/.")) {
		call_stand_in(ev, "module", name, args);
		found = true;
	}

	if (!found && !words_have(args, "OPTIONAL"))
		note_skipped(ev, "the included file %s is not in the tree", disk_model_path(ev, path));
	const char *result = words_after(args, "RESULT_VARIABLE", NULL);
	if (result)
		set_variable(ev, result, found ? path : "NOTFOUND");
}

static void run_include_guard(Evaluator *ev, const Words *args)
{
	const char *file = variable_text(ev, "CMAKE_CURRENT_LIST_FILE");
	g_autofree char *guard = g_strconcat("__INCGUARD_", file, NULL);
	bool seen = false;
	if (word_is(args, 0, "GLOBAL")) {
		seen = !g_hash_table_add(ev->guarded, g_strdup(file));
		limits_hold(ev, seen ? 0 : strlen(file));
	} else if (word_is(args, 0, "DIRECTORY")) {
		seen = property_get(ev, "DIRECTORY", ev->model->folder->source, guard);
		for (const Folder *above = ev->model->folder->parent; above && !seen; above = above->parent)
			seen = property_get(ev, "DIRECTORY", above->source, guard);
		property_put(ev, "DIRECTORY", ev->model->folder->source, guard, "TRUE", NULL);
	} else {
		seen = variable(ev, guard);
		set_variable(ev, guard, "TRUE");
	}
	if (seen)
		ev->flow = FLOW_RETURN;
}

static void run_add_options(Evaluator *ev, const Words *args)
{
	g_autofree char *options = words_list(args, 0);
	const char *property = "COMPILE_OPTIONS";
	if (strstr(ev->frame->command->name, "link"))
		property = "LINK_OPTIONS";
	property_put(ev, "DIRECTORY", ev->model->folder->source, property, options, ";");
}

/* project() and enable_language() are mostly variables, so platform.cmake has them. */
const Builtin folder_commands[] = {
	{ "add_subdirectory", run_add_subdirectory },
	{ "subdirs", run_subdirs },
	{ "include", run_include },
	{ "include_guard", run_include_guard },
	{ "add_compile_options add_link_options", run_add_options },
	{ 0 },
};
