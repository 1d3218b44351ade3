/* Commands that ask about the machine. The build that is being explained got past them, so what
 * they look for counts as found, and what they run counts as a success. */
#include "base/files.h"
#include "cmake/eval/commands/commands.h"
#include "project/value.h"

#define FIND_KEYWORDS \
	"NAMES HINTS PATHS PATH_SUFFIXES DOC ENV REQUIRED NO_CACHE NAMES_PER_DIR NO_DEFAULT_PATH " \
	"VALIDATOR"

static void assume_installed(Evaluator *ev, const char *path_or_package)
{
	if (limits_hold(ev, strlen(path_or_package)))
		g_hash_table_add(ev->outside, g_strdup(path_or_package));
}

static void set_package_variable(Evaluator *ev, const char *package, const char *ending,
                                 const char *value)
{
	g_autofree char *name = g_strconcat(package, "_", ending, NULL);
	g_autofree char *upper = g_ascii_strup(name, -1);
	set_variable(ev, name, value);
	set_variable(ev, upper, value);
}

static void describe_request(Evaluator *ev, const Words *args)
{
	const char *package = word(args, 0);
	g_autoptr(GPtrArray) components = g_ptr_array_new();
	bool listing = false;
	for (guint i = 1; i < words_count(args); i++) {
		const char *text = word(args, i);
		if (name_among(text, "COMPONENTS OPTIONAL_COMPONENTS REQUIRED"))
			listing = true;
		else if (g_str_has_prefix(text, "NO_") ||
		         name_among(text, FIND_KEYWORDS " CONFIG MODULE QUIET EXACT GLOBAL"))
			listing = false;
		else if (listing)
			g_ptr_array_add(components, (char *)text);
	}

	g_autofree char *list = strings_join(components, ";");
	set_variable(ev, "CMAKE_FIND_PACKAGE_NAME", package);
	set_package_variable(ev, package, "FIND_COMPONENTS", list);
	set_package_variable(ev, package, "FIND_REQUIRED", words_have(args, "REQUIRED") ? "1" : NULL);
	set_package_variable(ev, package, "FIND_VERSION",
	                     g_ascii_isdigit(*word(args, 1)) ? word(args, 1) : NULL);
}

/* A Find module in the tree that calls find_package() for its own package means CMake's. */
static bool is_running(const Evaluator *ev, const char *path)
{
	for (const Frame *frame = ev->frame; frame; frame = frame->caller)
		if (g_str_equal(frame->script->path, disk_model_path(ev, path)))
			return true;
	return false;
}

static void run_find_package(Evaluator *ev, const Words *args)
{
	const char *package = word(args, 0);
	g_ptr_array_add(ev->project->packages, (Call *)current_call(ev));
	g_autofree char *disabled = g_strconcat(DISABLE_PACKAGE, package, NULL);
	if (value_is_on(variable(ev, disabled))) {
		set_package_variable(ev, package, "FOUND", NULL);
		return;
	}

	g_autofree char *outer = g_strdup(variable(ev, "CMAKE_FIND_PACKAGE_NAME"));
	describe_request(ev, args);
	g_autofree char *name = g_strconcat("Find", package, NULL);
	g_autofree char *module = words_have(args, "CONFIG NO_MODULE") ? NULL : find_module(ev, name);
	if (module && !is_running(ev, module)) {
		include_file(ev, module);
	} else {
		g_autofree char *lower = g_ascii_strdown(package, -1);
		if (!strchr(lower, '/'))
			assume_installed(ev, lower);
		call_stand_in(ev, "any", "package", args);
		call_stand_in(ev, "package", package, args);
	}
	set_variable(ev, "CMAKE_FIND_PACKAGE_NAME", outer);
}

static char *find_in_tree(Evaluator *ev, const Words *args, const char *name, bool want_folder)
{
	/* In the short form, the folders follow the name without a keyword. */
	guint first = 2;
	guint keyword = words_find(args, 2, "HINTS PATHS");
	if (keyword < words_count(args))
		first = keyword + 1;

	for (guint i = first; i < words_count(args) && limits_in_time(ev); i++) {
		g_autofree char *folder = disk_resolve(ev, NULL, word(args, i));
		g_autofree char *path = disk_resolve(ev, folder, name);
		if (disk_has_file(ev, path))
			return g_strdup(want_folder ? folder : path);
	}
	return NULL;
}

/* Where a system would have what a find_*() command looks for. */
static char *installed_path(const char *command, const char *name)
{
	if (strstr(command, "find_path"))
		return g_strdup("/usr/include");
	if (strstr(command, "find_program"))
		return g_strconcat("/usr/bin/", path_name(name), NULL);
	if (!strstr(command, "find_library"))
		return g_strconcat("/usr/include/", path_name(name), NULL);

	if (name_among(path_extension(name), ".a .so .lib .dylib"))
		return g_strconcat("/usr/lib/", name, NULL);
	return g_strconcat("/usr/lib/lib", name, ".so", NULL);
}

/* find_library(<variable> [NAMES] <name>... [HINTS <folder>...] ...) and its like */
static void run_find(Evaluator *ev, const Words *args)
{
	const char *command = ev->frame->command->name, *known = variable(ev, word(args, 0));
	if (known && !g_str_has_suffix(known, "NOTFOUND"))
		return;

	const char *name = words_after(args, "NAMES", word(args, 1));
	g_autofree char *path = find_in_tree(ev, args, name, strstr(command, "find_path"));
	if (!path) {
		path = installed_path(command, name);
		g_autofree char *inside = g_build_filename(path, name, NULL);
		assume_installed(ev, path);
		assume_installed(ev, inside);
	}

	if (!words_have(args, "NO_CACHE"))
		variables_set_cached(ev->variables, word(args, 0), path);
	if (known || words_have(args, "NO_CACHE"))
		set_variable(ev, word(args, 0), path);
}

/* Sets the variable that follows each of `keywords`. */
static void set_named(Evaluator *ev, const Words *args, const char *keywords, const char *value)
{
	guint name = words_find(args, 0, keywords) + 1;
	while (name < words_count(args)) {
		set_variable(ev, word(args, name), value);
		name = words_find(args, name, keywords) + 1;
	}
}

static void run_execute_process(Evaluator *ev, const Words *args)
{
	note_skipped(ev, "%s is not run, and counts as a silent success",
	             path_name(words_after(args, "COMMAND", word(args, 0))));
	set_named(ev, args, "RESULT_VARIABLE RESULTS_VARIABLE RETURN_VALUE", "0");
	set_named(ev, args, "OUTPUT_VARIABLE ERROR_VARIABLE", "");
}

/* try_compile(<compiled> ...) and try_run(<exit code> <compiled> ...) */
static void run_try_compile(Evaluator *ev, const Words *args)
{
	note_skipped(ev, "try_compile() and try_run() count as a success");

	if (strstr(ev->frame->command->name, "try_run")) {
		variables_set_cached(ev->variables, word(args, 1), "TRUE");
		variables_set_cached(ev->variables, word(args, 0), "0");
	} else {
		variables_set_cached(ev->variables, word(args, 0), "TRUE");
	}
	set_named(ev, args, "OUTPUT_VARIABLE RUN_OUTPUT_VARIABLE COMPILE_OUTPUT_VARIABLE", "");
}

static void run_system_information(Evaluator *ev, const Words *args)
{
	set_named(ev, args, "RESULT", "1");
}

const Builtin find_commands[] = {
	{ "find_package", run_find_package },
	{ "find_library find_path find_file find_program", run_find },
	{ "execute_process exec_program", run_execute_process },
	{ "try_compile try_run", run_try_compile },
	{ "cmake_host_system_information", run_system_information },
	{ 0 },
};
