/* A large project can print gigabytes of warnings. So once the text is long, a line is kept only
 * if it belongs to a failed step. Ninja prints such a step below "FAILED:", up to the next "[3/9]".
 * Make prints it above "make: *** [...]", so the latest lines wait to see what follows them. */
#include "prove/build/kept_log.h"

#define MAX_WHOLE_BYTES (2 << 20) /* up to here every line is kept */
#define MAX_STEP_BYTES (2 << 20)  /* of one failed step, or of one line */
#define MAX_TEXT_BYTES (64 << 20) /* past this, only the lines that name a failed step */

KeptLog kept_log_start(GString *text)
{
	return (KeptLog){ .text = text, .line = g_string_new(NULL), .recent = g_string_new(NULL) };
}

static void keep_recent(KeptLog *log)
{
	if (log->text->len < MAX_TEXT_BYTES)
		g_string_append_len(log->text, log->recent->str, (gssize)log->recent->len);
	g_string_truncate(log->recent, 0);
}

/* The first error matters most, so a step that prints too much loses its middle. */
static void hold_line(KeptLog *log)
{
	GString *recent = log->recent;
	g_string_append_len(recent, log->line->str, (gssize)log->line->len);
	if (recent->len < MAX_STEP_BYTES)
		return;

	const char *end = recent->str + recent->len;
	const char *first = recent->str + recent->len / 4;
	const char *last = end - recent->len / 4;
	first = memchr(first, '\n', end - first);
	last = memchr(last, '\n', end - last);
	g_string_erase(recent, first - recent->str, last - first);
}

static bool is_progress(const char *line)
{
	return line[0] == '[' && g_ascii_isdigit(line[1 + strspn(line + 1, " ")]);
}

static void take_line(KeptLog *log)
{
	const char *line = log->line->str;
	bool starts_failure = g_str_has_prefix(line, "FAILED: ");
	bool ends_failure = strstr(line, ": *** ") || g_str_has_prefix(line, "ninja: ");
	bool leaves_failure = log->step_size && (is_progress(line) || ends_failure);

	if (ends_failure)
		keep_recent(log);
	else if (starts_failure || is_progress(line))
		g_string_truncate(log->recent, 0);

	if (starts_failure || leaves_failure)
		log->step_size = 0;
	if (starts_failure || log->step_size)
		log->step_size += log->line->len;

	bool marks_step = starts_failure || ends_failure || leaves_failure;
	bool fits_step =
		log->step_size && log->step_size < MAX_STEP_BYTES && log->text->len < MAX_TEXT_BYTES;
	if (marks_step || fits_step || log->text->len < MAX_WHOLE_BYTES)
		g_string_append_len(log->text, line, (gssize)log->line->len);
	else if (!log->step_size)
		hold_line(log);
}

static void end_line(KeptLog *log)
{
	g_string_append_c(log->line, '\n');
	take_line(log);
	g_string_truncate(log->line, 0);
}

void kept_log_add(KeptLog *log, const char *bytes, size_t length)
{
	for (const char *end = bytes + length; bytes < end;) {
		const char *feed = memchr(bytes, '\n', end - bytes);
		if (log->line->len < MAX_STEP_BYTES)
			g_string_append_len(log->line, bytes, (feed ? feed : end) - bytes);
		if (!feed)
			return;

		end_line(log);
		bytes = feed + 1;
	}
}

void kept_log_end(KeptLog *log)
{
	if (log->line->len)
		end_line(log);
	keep_recent(log);
	g_string_free(log->line, true);
	g_string_free(log->recent, true);
}
