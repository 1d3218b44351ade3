#include "prove/commit/child.h"

#include "base/files.h"
#include "report/json.h"

#define MAX_COMPLAINT_BYTES 500
#define MAX_LINE_BYTES 4096
#define OWN_PREFIX "buildlens: "

/* Reads a child's standard error, and keeps only what may become its complaint. */
typedef struct {
	GString *unfinished, *last_line, *last_own_line;
	ProcessOptions running;
	const ProcessOptions *options;
	void (*on_step)(ProofStep step, void *data);
} Listener;

char *child_last_words(GString *output)
{
	const char *line = strrchr(g_strchomp(output->str), '\n');
	line = line ? line + 1 : output->str;
	if (strncmp(line, OWN_PREFIX, strlen(OWN_PREFIX)) == 0)
		line += strlen(OWN_PREFIX);
	return g_utf8_make_valid(line, (gssize)strnlen(line, MAX_COMPLAINT_BYTES));
}

static void finish_line(Listener *listener)
{
	const char *line = g_strchomp(listener->unfinished->str);
	ProofStep step;
	if (listener->on_step && proof_step_parse(line, &step)) {
		listener->on_step(step, listener->options->data);
		listener->running.deadline = listener->options->deadline;
	} else if (*line) {
		g_string_assign(listener->last_line, line);
		if (g_str_has_prefix(line, OWN_PREFIX))
			g_string_assign(listener->last_own_line, line);
	}
	g_string_truncate(listener->unfinished, 0);
}

static void read_errors(const char *bytes, size_t length, void *data)
{
	Listener *listener = data;
	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == '\n')
			finish_line(listener);
		else if (listener->unfinished->len < MAX_LINE_BYTES)
			g_string_append_c(listener->unfinished, bytes[i]);
	}
}

Report *report_from_child(const char *const *argv, const ProcessOptions *options, GError **error)
{
	ProcessOptions copy = *options;
	return report_from_steps(argv, &copy, NULL, error);
}

Report *report_from_steps(const char *const *argv, ProcessOptions *options,
                          void (*on_step)(ProofStep step, void *data), GError **error)
{
	g_autoptr(GString) output = g_string_new(NULL);
	g_autoptr(GString) unfinished = g_string_new(NULL);
	g_autoptr(GString) last_line = g_string_new(NULL);
	g_autoptr(GString) last_own_line = g_string_new(NULL);
	Listener listener = { unfinished, last_line, last_own_line, *options, options, on_step };
	listener.running.output = output;
	listener.running.on_errors = read_errors;
	listener.running.data = &listener;

	int status = process_run(argv, &listener.running, error);
	if (status < 0)
		return NULL;
	finish_line(&listener);

	/* A launcher may print a greeting before the report, and a farewell after it. */
	const char *start = *output->str == '{' ? output->str : strstr(output->str, "\n{");
	g_autoptr(cJSON) json = start && status <= 1 ? cJSON_Parse(start) : NULL;
	if (json)
		return report_from_json(json, error);

	/* After our own complaint, srun adds that its task has failed. */
	g_autofree char *complaint =
		child_last_words(status == 2 && last_own_line->len ? last_own_line : last_line);
	if (status == 2 && *complaint)
		fail(error, ERROR_SYSTEM, "%s", complaint);
	else
		fail(error, ERROR_SYSTEM, "%s ended with status %d and no report%s%s", path_name(argv[0]),
		     status, *complaint ? ", after: " : "", complaint);
	return NULL;
}
