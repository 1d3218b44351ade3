#include "prove/commit/child.h"

#include "base/files.h"
#include "report/json.h"

#define MAX_COMPLAINT_BYTES 500
#define OWN_PREFIX "buildlens: "

char *child_last_words(GString *output)
{
	const char *line = strrchr(g_strchomp(output->str), '\n');
	line = line ? line + 1 : output->str;
	if (strncmp(line, OWN_PREFIX, strlen(OWN_PREFIX)) == 0)
		line += strlen(OWN_PREFIX);
	return g_utf8_make_valid(line, (gssize)strnlen(line, MAX_COMPLAINT_BYTES));
}

Report *report_from_child(const char *const *argv, const ProcessOptions *options, GError **error)
{
	g_autoptr(GString) output = g_string_new(NULL);
	g_autoptr(GString) errors = g_string_new(NULL);
	ProcessOptions collecting = *options;
	collecting.output = output;
	collecting.errors = errors;
	int status = process_run(argv, &collecting, error);
	if (status < 0)
		return NULL;
	/* A launcher may print a greeting before the report, and a farewell after it. */
	const char *start = *output->str == '{' ? output->str : strstr(output->str, "\n{");
	g_autoptr(cJSON) json = start && status <= 1 ? cJSON_Parse(start) : NULL;
	if (json)
		return report_from_json(json, error);
	g_autofree char *complaint = child_last_words(errors);
	if (status == 2 && *complaint)
		fail(error, ERROR_SYSTEM, "%s", complaint);
	else
		fail(error, ERROR_SYSTEM, "%s ended with status %d and no report%s%s", path_name(argv[0]),
		     status, *complaint ? ", after: " : "", complaint);
	return NULL;
}
