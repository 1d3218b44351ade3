/* A target may depend on a setting that no if() around it names.
 *
 *     add_feature(WITH_TLS tls)          the function asks about its parameter
 *
 *     if(WITH_AUDIO)
 *       list(APPEND MODULES audio)       a loop adds each folder of the list
 *     endif()
 *
 *     set(MODULES "text;audio" CACHE STRING "")      the same, and the user writes the list
 *
 *     add_subdirectory(stores/${STORE})              the setting names the folder
 *
 * These are guesses, like those of condition_settings.c. The model under each shows what it does.
 */
#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/conditions.h"
#include "project/value.h"

#define MAX_FRAMES 256
#define MAX_OTHER_SCRIPTS 2 /* of those that one setting may choose */

/* New text: the variable that an argument such as NAME or ${NAME} may mean. */
static char *name_in(const CmakeArgument *argument)
{
	char *name = variable_of(argument);
	return name ? name : g_strdup(argument->text);
}

static void add_options_among(GPtrArray *conditions, const Project *project,
                              const CmakeCommand *command)
{
	for (unsigned i = 0; i < command->argument_count; i++) {
		g_autofree char *name = name_in(&command->arguments[i]);
		const Option *option = project_find_option(project, name);
		if (option && (value_is_on(option->value) || value_is_off(option->value)))
			conditions_add_option(conditions, option);
	}
}

static bool asks_in_function(const CallText *written)
{
	g_autoptr(GPtrArray) conditions = conditions_new();
	conditions_add_at(conditions, written);
	return conditions->len && definition_around(written);
}

/* A new array of the names of the lists that the loops around a command go through. */
static GPtrArray *find_lists(const CallText *written)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	const CmakeCommand *block = written->command;
	while ((block = block_around(written->file, block)))
		for (unsigned i = 1; g_str_equal(block->name, "foreach") && i < block->argument_count; i++)
			g_ptr_array_add(names, name_in(&block->arguments[i]));
	return names;
}

/* Whether the loop's round for `item` may have made the call. */
static bool is_for_item(const Call *frame, const char *item)
{
	return *item && frame->arguments[0] && strstr(frame->arguments[0], item);
}

static bool puts_item_in(const CmakeCommand *command, const char *list, const Call *frame)
{
	bool appends = g_str_equal(command->name, "list") && command->argument_count &&
	               name_among(command->arguments[0].text, "APPEND PREPEND");
	unsigned at = appends ? 1 : 0;
	if (!appends && !g_str_equal(command->name, "set"))
		return false;
	if (at >= command->argument_count || !g_str_equal(command->arguments[at].text, list))
		return false;

	while (++at < command->argument_count)
		if (is_for_item(frame, command->arguments[at].text))
			return true;
	return false;
}

static void add_list_conditions(GPtrArray *conditions, const CallText *written, const Call *frame)
{
	g_autoptr(GPtrArray) lists = find_lists(written);
	const CmakeFile *file = written->file;
	FOR_EACH (const char *, list, lists)
		for (const CmakeCommand *earlier = file->commands; earlier < written->command; earlier++)
			if (puts_item_in(earlier, list, frame))
				conditions_add_at(conditions, &(CallText){ written->path, file, earlier });
}

void conditions_add_indirect(GPtrArray *conditions, ConditionReader *reader, const Call *call)
{
	bool is_asked = false;
	for (unsigned depth = 0; call && depth < MAX_FRAMES; depth++) {
		CallText written;
		if (scripts_find(reader->scripts, call, &written)) {
			if (is_asked)
				add_options_among(conditions, reader->project, written.command);
			is_asked = definition_around(&written) && (is_asked || asks_in_function(&written));
			add_list_conditions(conditions, &written, call);
			conditions_add_computed(conditions, reader->project, &written, call);
		}
		call = project_outer_call(reader->project, call);
	}
}

bool call_may_not_run(ConditionReader *reader, const Call *call)
{
	g_autoptr(GPtrArray) conditions = conditions_around(reader, call);
	for (unsigned depth = 0; !conditions->len && call && depth < MAX_FRAMES; depth++) {
		CallText written;
		if (scripts_find(reader->scripts, call, &written)) {
			const CmakeCommand *command = written.command;
			if (loop_around(&written) || (call_enters_file(call) && command->argument_count &&
			                              strchr(command->arguments[0].text, '$')))
				return true;
		}
		call = project_outer_call(reader->project, call);
	}
	return conditions->len;
}

static void add_expression(GPtrArray *conditions, const Project *project, const char *text)
{
	FOR_EACH (const Option *, option, project->options) {
		g_autofree char *reference = g_strdup_printf("${%s}", option->name);
		if (strstr(text, reference) && (value_is_on(option->value) || value_is_off(option->value)))
			conditions_add_option(conditions, option);
	}

	g_autofree char *build_type = g_strdup_printf("$<CONFIG:%s>", project->configuration);
	g_autofree char *is_built_so =
		g_strdup_printf("CMAKE_BUILD_TYPE STREQUAL \"%s\"", project->configuration);
	if (*project->configuration && strstr(text, build_type))
		conditions_add(conditions, is_built_so, false);
}

void conditions_add_expressions(GPtrArray *conditions, ConditionReader *reader, const Call *call,
                                const char *word)
{
	for (; call; call = call->caller) {
		CallText written;
		if (!scripts_find(reader->scripts, call, &written))
			continue;

		for (unsigned i = 0; i < written.command->argument_count; i++) {
			const char *text = written.command->arguments[i].text;
			if (strstr(text, "$<") && strstr(text, word))
				add_expression(conditions, reader->project, text);
		}
	}
}

char *words_macro_value(const char *words, const char *macro)
{
	if (!words || !strstr(words, macro))
		return NULL;

	const char *value = NULL;
	g_auto(GStrv) each = g_strsplit_set(words, " ;", -1);
	for (char **word = each; *word; word++) {
		const char *name = *word;
		if (g_str_has_prefix(name, "-D") || g_str_has_prefix(name, "/D"))
			name += strlen("-D");
		if (!g_str_has_prefix(name, macro))
			continue;

		const char *rest = name + strlen(macro);
		if (!*rest)
			value = "1";
		else if (*rest == '=')
			value = rest + 1;
	}
	return g_strdup(value);
}

static bool stores_macro(const CmakeCommand *command, const char *macro)
{
	if (!name_among(command->name, "set list string"))
		return false;

	bool is_set = g_str_equal(command->name, "set");
	if (!is_set &&
	    (!command->argument_count || !name_among(command->arguments[0].text, "APPEND PREPEND")))
		return false;

	for (unsigned i = is_set ? 1 : 2; i < command->argument_count; i++) {
		g_autofree char *value = words_macro_value(command->arguments[i].text, macro);
		if (value && !g_str_equal(value, "0"))
			return true;
	}
	return false;
}

/* The condition is one that holds now, whether the flags are those of this build type or not. */
static void add_build_type(GPtrArray *conditions, const Project *project, const CmakeCommand *store)
{
	const char *variable = store->arguments[g_str_equal(store->name, "set") ? 0 : 1].text;
	static const char *const types[] = { "Debug", "Release", "RelWithDebInfo", "MinSizeRel" };
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		const char *ending = strstr(variable, "_FLAGS_");
		if (!ending || g_ascii_strcasecmp(ending + strlen("_FLAGS_"), types[i]) != 0)
			continue;

		bool is_present = g_ascii_strcasecmp(project->configuration, types[i]) == 0;
		g_autofree char *text =
			g_strdup_printf("%sCMAKE_BUILD_TYPE STREQUAL \"%s\"", is_present ? "" : "NOT ",
		                    is_present ? project->configuration : types[i]);
		conditions_add(conditions, text, false);
	}
}

void conditions_add_for_macro(GPtrArray *conditions, ConditionReader *reader, const char *macro)
{
	/* CMake's own flags have it for Release, RelWithDebInfo and MinSizeRel. */
	if (g_str_equal(macro, "NDEBUG")) {
		const char *unless = "NOT CMAKE_BUILD_TYPE MATCHES \"Rel\"";
		bool is_release = strcasestr(reader->project->configuration, "Rel");
		conditions_add(conditions, is_release ? unless + strlen("NOT ") : unless, false);
	}

	FOR_EACH (const char *, path, tree_files(reader->tree)) {
		g_autoptr(GBytes) text = is_cmake_file(path) ? tree_read(reader->tree, path) : NULL;
		if (!text || !strstr(g_bytes_get_data(text, NULL), macro))
			continue;

		const CmakeFile *file = scripts_get(reader->scripts, path);
		for (unsigned i = 0; file && i < file->command_count; i++) {
			if (!stores_macro(&file->commands[i], macro))
				continue;

			conditions_add_at(conditions, &(CallText){ path, file, &file->commands[i] });
			add_build_type(conditions, reader->project, &file->commands[i]);
		}
	}
}

/* New text: the option without the call's item; NULL if it has none. */
static char *setting_without(const Option *option, const Call *frame)
{
	g_auto(GStrv) items = g_strsplit(option->value, ";", -1);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	for (char **item = items; *item; item++)
		if (!is_for_item(frame, *item))
			g_strv_builder_add(builder, *item);

	g_auto(GStrv) kept = g_strv_builder_end(builder);
	if (g_strv_length(kept) == g_strv_length(items))
		return NULL;

	g_autofree char *value = g_strjoinv(";", kept);
	return g_strconcat(option->name, "=", value, NULL);
}

/* The values of the option that would lead to a script beside `script`, whose path has its value.
 */
static void add_other_scripts(GPtrArray *settings, const SourceTree *tree, const Option *option,
                              const char *script)
{
	const char *value = g_strrstr(script, option->value);
	if (!value)
		return;

	g_autofree char *start = g_strndup(script, value - script);
	const char *end = value + strlen(option->value);
	guint limit = settings->len + MAX_OTHER_SCRIPTS;
	FOR_EACH (const char *, path, tree_files(tree)) {
		if (settings->len == limit || !g_str_has_prefix(path, start) ||
		    !g_str_has_suffix(path + strlen(start), end) || g_str_equal(path, script))
			continue;

		g_autofree char *other =
			g_strndup(path + strlen(start), strlen(path) - strlen(start) - strlen(end));
		if (*other && !strchr(other, '/'))
			g_ptr_array_add(settings, g_strconcat(option->name, "=", other, NULL));
	}
}

/* `written` is the command of `frame`, and may have led into `script`. */
static void add_other_choices(GPtrArray *settings, const ConditionReader *reader,
                              const CallText *written, const Call *frame, const char *script)
{
	if (!call_enters_file(frame) || !written->command->argument_count || !frame->arguments[0] ||
	    !strchr(written->command->arguments[0].text, '$'))
		return;

	/* The value must have come from a variable, which may be a copy of the option. */
	FOR_EACH (const Option *, option, reader->project->options)
		if (option->value && *option->value &&
		    strstr(path_name(frame->arguments[0]), option->value) &&
		    !strstr(written->command->arguments[0].text, option->value) &&
		    !value_is_on(option->value) && !value_is_off(option->value))
			add_other_scripts(settings, reader->tree, option, script);
}

GPtrArray *settings_without_call(ConditionReader *reader, const Call *call)
{
	GPtrArray *settings = g_ptr_array_new_with_free_func(g_free);
	const char *inner_script = "";
	for (unsigned depth = 0; call && depth < MAX_FRAMES; depth++) {
		CallText written;
		g_autoptr(GPtrArray) lists = NULL;
		if (scripts_find(reader->scripts, call, &written)) {
			lists = find_lists(&written);
			add_other_choices(settings, reader, &written, call, inner_script);
		}
		inner_script = call->file;

		for (guint i = 0; lists && i < lists->len; i++) {
			const Option *option = project_find_option(reader->project, lists->pdata[i]);
			char *setting = option ? setting_without(option, call) : NULL;
			if (setting)
				g_ptr_array_add(settings, setting);
		}
		call = project_outer_call(reader->project, call);
	}
	return settings;
}
