/* Does the project care about a platform or a package at all? One that never asks has no build
 * without it, and a guard would be needless. */
#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/conditions.h"

static bool reads_variable(const char *text, const char *names)
{
	while ((text = strstr(text, "${"))) {
		text += strlen("${");
		g_autofree char *name = g_strndup(text, strcspn(text, "}"));
		if (name_among(name, names))
			return true;
	}
	return false;
}

/* Whether an if() names one of the variables, another command reads one, or an argument has the
 * generator expression that asks the same. */
static bool asks_about(const CmakeFile *file, const char *names, const char *expression)
{
	for (unsigned i = 0; file && i < file->command_count; i++) {
		const CmakeCommand *command = &file->commands[i];
		bool is_condition = name_among(command->name, "if elseif");
		for (unsigned at = 0; at < command->argument_count; at++) {
			const char *text = command->arguments[at].text;
			if ((is_condition && name_among(text, names)) || strstr(text, expression))
				return true;
			if (!g_str_equal(command->name, "message") && reads_variable(text, names))
				return true;
		}
	}
	return false;
}

static bool any_script_asks_about(ConditionReader *reader, const char *names,
                                  const char *expression)
{
	FOR_EACH (const char *, path, tree_files(reader->tree))
		if (is_cmake_file(path) &&
		    asks_about(scripts_get(reader->scripts, path), names, expression))
			return true;
	return false;
}

bool conditions_ask_for_platform(ConditionReader *reader)
{
	return any_script_asks_about(reader, PLATFORM_NAMES, "$<PLATFORM_ID");
}

void conditions_add_package(GPtrArray *conditions, ConditionReader *reader, const Call *call)
{
	g_autofree char *absent = setting_for_absent_package(call);
	if (!absent)
		return;

	/* A loop or a macro that looks for any package asks by a name that is put together. */
	CallText written;
	bool is_for_any = scripts_find(reader->scripts, call, &written) &&
	                  written.command->argument_count && *written.command->arguments[0].text == '$';

	g_autofree char *found = g_strconcat(call->arguments[0], "_FOUND", NULL);
	g_autofree char *upper = g_ascii_strup(found, -1);
	g_autofree char *exists = g_strconcat("$<TARGET_EXISTS:", call->arguments[0], "::", NULL);
	if (is_for_any || any_script_asks_about(reader, found, exists))
		conditions_add(conditions, found, false);
	else if (any_script_asks_about(reader, upper, exists))
		conditions_add(conditions, upper, false);
}
