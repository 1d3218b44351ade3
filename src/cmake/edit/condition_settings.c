/* Which settings may turn a condition the other way? The answers are guesses from the names in its
 * text, and the model under each shows whether it did.
 *
 *     WITH_ZIP                  an option            WITH_ZIP=OFF
 *     ZLIB_FOUND                a package            CMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON
 *     NOT APPLE                 the platform         CMAKE_SYSTEM_NAME=Darwin
 *     BACKEND STREQUAL "gl"     a choice             BACKEND=other
 *     LOG_LEVEL GREATER 1       a level              LOG_LEVEL=1
 *     TARGET zipper, HAVE_ZIP   made by the project  whatever turns the conditions around that
 */
#include "base/text.h"
#include "cmake/edit/guards.h"
#include "project/value.h"

#define MAX_DEPTH 3       /* of variables that are set from other variables */
#define MAX_ASSIGNMENTS 4 /* a variable that is set more often is a scratch one */

#define COMPARISONS \
	"STREQUAL MATCHES EQUAL LESS GREATER LESS_EQUAL GREATER_EQUAL VERSION_EQUAL VERSION_LESS " \
	"VERSION_GREATER VERSION_LESS_EQUAL VERSION_GREATER_EQUAL IN_LIST"
#define OPERATORS "( ) NOT AND OR DEFINED TARGET EXISTS COMMAND POLICY " COMPARISONS

const char *const major_systems[] = { "Linux", "Windows", "Darwin", NULL };

typedef struct {
	ConditionReader *reader;
	GPtrArray *settings; /* of char *, one "VAR=VALUE" each */
	GPtrArray *seen;     /* of char *: the names that were followed */
	unsigned depth;
} Search;

static void look_at_condition(Search *search, const Condition *condition);

static void add_setting(Search *search, const char *name, const char *value)
{
	g_autofree char *setting = g_strconcat(name, "=", value, NULL);
	if (!strings_have(search->settings, setting))
		g_ptr_array_add(search->settings, g_steal_pointer(&setting));
}

static void look_at_conditions(Search *search, const GPtrArray *conditions)
{
	if (search->depth == MAX_DEPTH)
		return;

	search->depth++;
	FOR_EACH (const Condition *, condition, conditions)
		look_at_condition(search, condition);
	search->depth--;
}

/* The variable that a command sets; NULL for one that is not followed. */
static const char *assigned_variable(const CmakeCommand *command)
{
	unsigned count = command->argument_count;
	if (g_str_equal(command->name, "set") && count > 0)
		return command->arguments[0].text;
	if (g_str_equal(command->name, "string") && count == 3 &&
	    name_among(command->arguments[0].text, "TOUPPER TOLOWER STRIP"))
		return command->arguments[2].text;
	return NULL;
}

static void index_assignments(ConditionReader *reader, const char *path)
{
	const CmakeFile *file = scripts_get(reader->scripts, path);
	for (unsigned i = 0; file && i < file->command_count; i++) {
		CallText written = { path, file, &file->commands[i] };
		const char *name = assigned_variable(written.command);
		if (!name)
			continue;

		GArray *assignments = g_hash_table_lookup(reader->assignments, name);
		if (!assignments) {
			assignments = g_array_new(false, false, sizeof(CallText));
			g_hash_table_insert(reader->assignments, (char *)name, assignments);
		}
		g_array_append_val(assignments, written);
	}
}

/* NULL if no script sets the variable. */
static const GArray *assignments_of(ConditionReader *reader, const char *name)
{
	if (!reader->assignments) {
		reader->assignments =
			g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
		FOR_EACH (const char *, path, tree_files(reader->tree))
			if (is_cmake_file(path))
				index_assignments(reader, path);
	}
	return g_hash_table_lookup(reader->assignments, name);
}

/* The conditions around it, and the variable that it copies. */
static void add_assignment(GPtrArray *conditions, const CallText *written)
{
	conditions_add_at(conditions, written);

	g_autofree char *copied = NULL;
	if (written->command->argument_count > 1)
		copied = variable_of(&written->command->arguments[1]);
	if (copied)
		conditions_add(conditions, copied, definition_around(written) != NULL);
}

static void look_at_assignments(Search *search, const GArray *assignments)
{
	g_autoptr(GPtrArray) conditions = conditions_new();
	for (guint i = 0; i < assignments->len && assignments->len <= MAX_ASSIGNMENTS; i++)
		add_assignment(conditions, &g_array_index(assignments, CallText, i));
	look_at_conditions(search, conditions);
}

char *setting_for_absent_package(const Call *call)
{
	if (!call->arguments[0] || g_strv_contains(call->arguments, "REQUIRED"))
		return NULL;
	if (g_str_has_prefix(call->command, "pkg_"))
		return g_strconcat(call->arguments[0], "_FOUND=OFF", NULL);
	if (strstr(call->command, "find_package"))
		return g_strconcat(SETTING_DISABLE_PACKAGE, call->arguments[0], "=ON", NULL);
	return NULL;
}

/* Returns whether one of the calls looks for the package. */
static bool look_at_lookups(Search *search, const GPtrArray *calls, const char *package)
{
	bool is_package = false;
	FOR_EACH (const Call *, call, calls) {
		bool looks_up =
			g_str_has_prefix(call->command, "pkg_") || strstr(call->command, "find_package");
		if (!looks_up || !call->arguments[0] ||
		    g_ascii_strcasecmp(call->arguments[0], package) != 0)
			continue;
		is_package = true;

		g_autofree char *absent = setting_for_absent_package(call);
		if (absent && !strings_have(search->settings, absent))
			g_ptr_array_add(search->settings, g_steal_pointer(&absent));
		g_autoptr(GPtrArray) around = conditions_around(search->reader, call);
		conditions_add_indirect(around, search->reader, call);
		look_at_conditions(search, around);
	}
	return is_package;
}

/* Returns whether `name` says that a package was found. */
static bool look_at_package(Search *search, const char *name)
{
	if (!g_str_has_suffix(name, "_FOUND"))
		return false;
	if (g_str_equal(name, "PKG_CONFIG_FOUND"))
		name = "PkgConfig_FOUND";

	const Project *project = search->reader->project;
	g_autofree char *package = g_strndup(name, strlen(name) - strlen("_FOUND"));
	bool is_module = look_at_lookups(search, project->noted_calls, package);
	return look_at_lookups(search, project->packages, package) || is_module;
}

/* Returns whether `name` tells of the machine or the build type. */
static bool look_at_builtin(Search *search, const Condition *condition, const char *name)
{
	const Project *project = search->reader->project;
	if (name_among(name, PLATFORM_NAMES)) {
		for (const char *const *system = major_systems; *system; system++)
			if (!g_str_equal(*system, project->system) &&
			    !guard_is_alike_on(condition->text, project->system, *system))
				add_setting(search, "CMAKE_SYSTEM_NAME", *system);
	} else if (strcasestr(name, "BUILD_TYPE")) {
		if (g_ascii_strcasecmp(project->configuration, "Debug") != 0)
			add_setting(search, "CMAKE_BUILD_TYPE", "Debug");
		if (g_ascii_strcasecmp(project->configuration, "Release") != 0)
			add_setting(search, "CMAKE_BUILD_TYPE", "Release");
	} else if (g_str_equal(name, "CMAKE_SYSTEM_PROCESSOR")) {
		add_setting(search, name, "x86_64");
		add_setting(search, name, "aarch64");
	} else if (g_str_has_suffix(name, "_COMPILER_ID")) {
		add_setting(search, name, "GNU");
		add_setting(search, name, "Clang");
	} else {
		return g_str_has_prefix(name, "CMAKE_") && !g_str_has_suffix(name, "_COMPILER");
	}
	return true;
}

/* `compared` is what the condition compares the option with, or NULL. */
static void look_at_option(Search *search, const Option *option, const char *compared)
{
	if (!compared || value_is_on(option->value))
		add_setting(search, option->name, value_is_off(option->value) ? "ON" : "OFF");
	else if (g_str_equal(compared, option->value) || strchr(compared, '$'))
		add_setting(search, option->name, "other");
	else
		add_setting(search, option->name, compared);
}

static void look_at_name(Search *search, const Condition *condition, const char *name,
                         const char *compared)
{
	if (!*name || name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-")])
		return;
	if (look_at_builtin(search, condition, name))
		return;

	const Option *option = project_find_option(search->reader->project, name);
	if (option) {
		look_at_option(search, option, compared);
		return;
	}

	if (strings_have(search->seen, name))
		return;
	g_ptr_array_add(search->seen, g_strdup(name));

	/* In a function, any other name is most likely a parameter. */
	if (look_at_package(search, name) || condition->in_function)
		return;

	const GArray *assignments = assignments_of(search->reader, name);
	if (assignments) {
		look_at_assignments(search, assignments);
		return;
	}

	/* It comes from the command line, or from a check of the machine. */
	if (value_is_on(name) || value_is_off(name))
		return;
	add_setting(search, name, "OFF");
	if (strstr(condition->text, "NOT "))
		add_setting(search, name, compared ? compared : "ON");
}

bool read_level(const char *text, gint64 *level)
{
	return text && g_ascii_string_to_signed(text, 10, G_MININT32, G_MAXINT32, level, NULL);
}

/* Returns whether an option is compared with a number. It then gets the nearest value on the other
 * side. */
static bool look_at_level(Search *search, const char *name, const char *comparison,
                          const char *compared)
{
	const Option *option = project_find_option(search->reader->project, name);
	gint64 level, bound;
	if (!option || !read_level(option->value, &level) || !read_level(compared, &bound))
		return false;

	if (name_among(comparison, "GREATER LESS_EQUAL"))
		bound += level <= bound;
	else if (name_among(comparison, "LESS GREATER_EQUAL"))
		bound -= level >= bound;
	else if (!g_str_equal(comparison, "EQUAL"))
		return false;
	else if (level == bound)
		bound += bound > 0 ? -1 : 1;

	g_autofree char *value = g_strdup_printf("%" G_GINT64_FORMAT, bound);
	add_setting(search, name, value);
	return true;
}

static void look_at_target(Search *search, const char *name)
{
	const Project *project = search->reader->project;
	const Target *target = project_find_target(project, name);
	if (target && target->call) {
		g_autoptr(GPtrArray) around = conditions_around(search->reader, target->call);
		look_at_conditions(search, around);
	} else if (strstr(name, "::")) {
		g_autofree char *found = g_strdup_printf("%.*s_FOUND", (int)strcspn(name, ":"), name);
		look_at_package(search, found);
	}
}

static void look_at_condition(Search *search, const Condition *condition)
{
	g_autoptr(CmakeFile) file = condition_parse(condition->text);
	if (!file->command_count)
		return;

	const CmakeArgument *arguments = file->commands[0].arguments;
	unsigned count = file->commands[0].argument_count;
	for (unsigned i = 0; i < count; i++) {
		const char *before = i > 0 ? arguments[i - 1].text : "NOT";
		g_autofree char *expanded = variable_of(&arguments[i]);
		const char *name = expanded ? expanded : arguments[i].text;
		const Option *computed = option_with_computed_name(search->reader->project, name, "");
		if (computed && !condition->in_function)
			name = computed->name;

		const char *compared = NULL;
		if (i + 2 < count && name_among(arguments[i + 1].text, COMPARISONS))
			compared = arguments[i + 2].text;
		if (compared && look_at_level(search, name, arguments[i + 1].text, compared))
			continue;

		bool is_text = arguments[i].form != ARGUMENT_UNQUOTED ||
		               name_among(before, "EXISTS COMMAND POLICY " COMPARISONS);
		if (g_str_equal(before, "TARGET"))
			look_at_target(search, name);
		else if (expanded || (!is_text && !name_among(name, OPERATORS)))
			look_at_name(search, condition, name, compared);
	}
}

/* "A OR B" turns only when both do. */
static void add_together(GPtrArray *configurations, const GPtrArray *settings, const char *ending)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	FOR_EACH (const char *, setting, settings)
		if (g_str_has_suffix(setting, ending))
			g_strv_builder_add(builder, setting);

	g_auto(GStrv) together = g_strv_builder_end(builder);
	if (g_strv_length(together) > 1)
		g_ptr_array_add(configurations, g_steal_pointer(&together));
}

GPtrArray *condition_settings(ConditionReader *reader, const Condition *condition)
{
	g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) seen = g_ptr_array_new_with_free_func(g_free);
	Search search = { reader, settings, seen, 0 };
	look_at_condition(&search, condition);

	GPtrArray *configurations = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	FOR_EACH (char *, setting, settings)
		g_ptr_array_add(configurations, g_strdupv((char *[]){ setting, NULL }));

	if (strstr(condition->text, " OR ") || strstr(condition->text, " AND ")) {
		add_together(configurations, settings, "=OFF");
		add_together(configurations, settings, "=ON");
	}
	return configurations;
}

static bool is_disabled_package(const char *name, const char *const *settings)
{
	if (!g_str_has_suffix(name, "_FOUND"))
		return false;

	int length = (int)(strlen(name) - strlen("_FOUND"));
	g_autofree char *disabled = g_strdup_printf(SETTING_DISABLE_PACKAGE "%.*s=ON", length, name);
	for (; *settings; settings++)
		if (g_ascii_strcasecmp(*settings, disabled) == 0)
			return true;
	return false;
}

bool condition_is_certain(ConditionReader *reader, const Condition *condition,
                          const char *const *settings)
{
	g_autoptr(CmakeFile) file = condition_parse(condition->text);
	if (!file->command_count)
		return false;

	for (unsigned i = 0; i < file->commands[0].argument_count; i++) {
		const CmakeArgument *argument = &file->commands[0].arguments[i];
		g_autofree char *expanded = variable_of(argument);
		const char *name = expanded ? expanded : argument->text;
		if (!name_among(name, "( ) NOT AND OR WIN32 UNIX APPLE") &&
		    !project_find_option(reader->project, name) && !is_disabled_package(name, settings))
			return false;
	}
	return true;
}

void conditions_add_variable(GPtrArray *conditions, ConditionReader *reader, const char *name)
{
	const GArray *assignments = assignments_of(reader, name);
	for (guint i = 0; assignments && i < assignments->len && i < MAX_ASSIGNMENTS; i++) {
		const CallText *written = &g_array_index(assignments, CallText, i);
		const CmakeCommand *command = written->command;
		if (command->argument_count > 1 && !value_is_off(command->arguments[1].text))
			add_assignment(conditions, written);
	}
	conditions_add(conditions, name, false);
}

void conditions_add_option(GPtrArray *conditions, const Option *option)
{
	g_autofree char *text =
		g_strconcat(value_is_off(option->value) ? "NOT " : "", option->name, NULL);
	conditions_add(conditions, text, false);
}

static char *system_condition(const char *system)
{
	if (g_str_equal(system, "Windows"))
		return g_strdup("WIN32");
	if (g_str_equal(system, "Darwin"))
		return g_strdup("APPLE");
	return g_strdup_printf("CMAKE_SYSTEM_NAME STREQUAL \"%s\"", system);
}

void conditions_add_platform(GPtrArray *conditions, const char *present, const GPtrArray *left_out)
{
	g_autofree char *text = NULL;
	if (left_out->len > 1) {
		text = system_condition(present);
	} else if (g_str_equal(left_out->pdata[0], "Windows")) {
		text = g_strdup("UNIX");
	} else {
		g_autofree char *other = system_condition(left_out->pdata[0]);
		text = g_strconcat("NOT ", other, NULL);
	}
	conditions_add(conditions, text, false);
}
