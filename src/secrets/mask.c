#include "secrets/mask.h"

#include "log/clean.h"
#include "secrets/masker.h"

#include <errno.h>
#include <unistd.h>

/* Lines, put together again. */
typedef struct {
	GString *text;
	int64_t number; /* of the line that `text` ends in */
} Output;

struct MaskedLog {
	int descriptor;
	LogReader *reader;
	LogMasker *masker;
	Output output;
	size_t sent; /* of the output's text */
	bool ended;
};

static void write_line(const LogLine *line, void *data)
{
	Output *output = data;
	for (; output->number < line->number; output->number++)
		g_string_append_c(output->text, '\n');

	g_string_append(output->text, line->whole);
	if (line->overwritten)
		g_string_append_c(output->text, '\r');
}

char *secrets_mask(const char *text)
{
	if (!text)
		return NULL;

	g_autoptr(GString) masked = g_string_new(NULL);
	g_autoptr(GString) clean = g_string_new(NULL);
	Output output = { masked, 1 };
	g_autoptr(LogMasker) masker = log_masker_new(write_line, &output);

	LogLine line = { .number = 1 };
	for (const char *start = text, *end = NULL; !end || *end; start = end + 1) {
		end = start + strcspn(start, "\r\n");
		log_clean(start, end - start, clean, &line);
		if (g_str_has_prefix(end, "\r\n"))
			end++;
		line.overwritten = *end == '\r';
		log_masker_add(&line, masker);
		line.number += *end == '\n';
	}
	log_masker_flush(masker);

	return g_strdup(log_masker_has_masked(masker) ? masked->str : text);
}

char *secrets_mask_source(const char *line)
{
	g_autoptr(GArray) spans = g_array_new(false, false, sizeof(SecretSpan));
	secrets_find(line, strlen(line), LINE_OF_SOURCE, spans);

	GString *masked = g_string_new(NULL);
	secrets_append_masked(masked, line, strlen(line), spans);
	return g_string_free(masked, false);
}

/* Takes the reader, which is NULL if it could not be opened. */
static MaskedLog *open_log(LogReader *reader, int descriptor)
{
	g_autoptr(MaskedLog) log = g_new0(MaskedLog, 1);
	log->descriptor = descriptor;
	log->reader = reader;
	log->output = (Output){ g_string_new(NULL), 1 };
	log->masker = log_masker_new(write_line, &log->output);
	return reader ? g_steal_pointer(&log) : NULL;
}

MaskedLog *masked_log_open(int descriptor, const char *encoding, GError **error)
{
	if (descriptor < 0) {
		fail(error, ERROR_SYSTEM, "cannot read the log: %s", g_strerror(errno));
		return NULL;
	}
	return open_log(log_reader_open_descriptor(descriptor, encoding, error), descriptor);
}

MaskedLog *masked_log_open_bytes(const void *bytes, size_t length, GError **error)
{
	return open_log(log_reader_open_bytes(bytes, length, NULL, error), -1);
}

void masked_log_free(MaskedLog *log)
{
	g_clear_pointer(&log->reader, log_reader_free);
	log_masker_free(log->masker);
	g_string_free(log->output.text, true);
	if (log->descriptor >= 0)
		close(log->descriptor);
	g_free(log);
}

/* Reads lines until there are `size` bytes, or no more. */
static bool fill(MaskedLog *log, size_t size, GError **error)
{
	GString *text = g_string_truncate(log->output.text, 0);
	log->sent = 0;

	GError *trouble = NULL;
	LogLine line;
	while (!log->ended && text->len < size) {
		if (log_reader_next(log->reader, &line, &trouble)) {
			log_masker_add(&line, log->masker);
			continue;
		}

		log->ended = true;
		log_masker_flush(log->masker);
		if (text->len || log->output.number > 1)
			g_string_append_c(text, '\n');

		const char *damage = log_reader_damage(log->reader);
		if (damage)
			g_string_append_printf(text, "buildlens: the compressed log breaks off: %s\n", damage);
	}

	if (trouble)
		g_propagate_error(error, trouble);
	return !trouble;
}

gssize masked_log_read(MaskedLog *log, char *buffer, size_t size, GError **error)
{
	GString *text = log->output.text;
	if (log->sent == text->len && !fill(log, size, error))
		return -1;

	size_t count = MIN(size, text->len - log->sent);
	memcpy(buffer, text->str + log->sent, count);
	log->sent += count;
	return (gssize)count;
}

bool masked_log_had_secret(const MaskedLog *log)
{
	return log_masker_has_masked(log->masker);
}
