#include "symbols/tool.h"

#include "base/process.h"

enum {
	NEWEST_VERSION = 30,
	OLDEST_VERSION = 10,
	TIME_LIMIT_SECONDS = 300,
};

char *tool_find(const char *name)
{
	char *path = g_find_program_in_path(name);
	for (int version = NEWEST_VERSION; !path && version >= OLDEST_VERSION; version--) {
		g_autofree char *versioned = g_strdup_printf("%s-%d", name, version);
		path = g_find_program_in_path(versioned);
	}
	return path;
}

char *tool_output(const char *name, const char *const *arguments, GError **error)
{
	g_autofree char *program = tool_find(name);
	if (!program) {
		fail(error, ERROR_SYSTEM, "reading it needs %s, which is not installed", name);
		return NULL;
	}

	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_add(builder, program);
	g_strv_builder_addv(builder, (const char **)arguments);
	g_auto(GStrv) argv = g_strv_builder_end(builder);
	g_autoptr(GString) output = g_string_new(NULL);
	g_autoptr(GString) errors = g_string_new(NULL);
	ProcessOptions options = {
		.deadline = g_get_monotonic_time() + TIME_LIMIT_SECONDS * G_TIME_SPAN_SECOND,
		.output = output,
		.errors = errors,
	};
	int status = process_run((const char *const *)argv, &options, error);
	if (status > 0) {
		g_string_truncate(errors, strcspn(errors->str, "\n"));
		const char *last_part = g_strrstr(errors->str, ": ");
		fail(error, ERROR_INPUT, "it is cut short or damaged (%s: %s)", name,
		     last_part ? last_part + 2 : "failed");
	}
	return status == 0 ? g_string_free(g_steal_pointer(&output), false) : NULL;
}
