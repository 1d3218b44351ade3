#include "cli/output_copy.h"

#include "base/text.h"
#include "cli/cli.h"

#include <fcntl.h>
#include <glib/gstdio.h>

#define CUT_NOTICE "buildlens: there was no room for this log, so only its end was kept\n"

FILE *scratch_file_open(void)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "buildlens-run-XXXXXX", NULL);
	int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
	if (descriptor < 0)
		return NULL;

	g_unlink(path);
	return fdopen(descriptor, "w+");
}

static FILE *open_in_memory(const char *heading, const char *bytes, size_t length)
{
	FILE *file = fmemopen(NULL, strlen(heading) + length + 1, "w+");
	if (!file)
		g_error("out of memory");

	fputs(heading, file);
	fwrite(bytes, 1, length, file);
	fseeko(file, 0, SEEK_SET);
	return file;
}

/* Half a line could be misread, or be half a secret. */
static FILE *open_cut(const char *bytes, size_t length)
{
	const char *line_end = memchr(bytes, '\n', length);
	size_t skipped = line_end ? (size_t)(line_end + 1 - bytes) : length;
	return open_in_memory(CUT_NOTICE, bytes + skipped, length - skipped);
}

int64_t log_file_size(FILE *log)
{
	fseeko(log, 0, SEEK_END);
	int64_t size = ftello(log);
	fseeko(log, 0, SEEK_SET);
	return size;
}

FILE *log_file_end(FILE *log, int64_t most)
{
	g_autofree char *bytes = g_malloc(most + 1);
	fseeko(log, MAX(log_file_size(log) - most, 0), SEEK_SET);
	return open_cut(bytes, fread(bytes, 1, most, log));
}

OutputCopy output_copy_new(void)
{
	return (OutputCopy){ .file = scratch_file_open(), .end = g_string_new(NULL) };
}

void output_copy_add(OutputCopy *copy, const char *bytes, size_t length)
{
	copy->bytes += (int64_t)length;
	text_keep_end(copy->end, LOG_END_BYTES, bytes, length);

	/* Closing the file gives its room back to the build. */
	if (copy->file && (fwrite(bytes, 1, length, copy->file) != length || fflush(copy->file) != 0))
		g_clear_pointer(&copy->file, fclose);
}

FILE *output_copy_finish(OutputCopy *copy)
{
	g_autoptr(GString) end = g_steal_pointer(&copy->end);
	if (copy->file)
		return g_steal_pointer(&copy->file);
	if (copy->bytes == (int64_t)end->len)
		return open_in_memory("", end->str, end->len);

	cli_say("there was no room for the output in %s, so only its end is used", g_get_tmp_dir());
	return open_cut(end->str, end->len);
}
