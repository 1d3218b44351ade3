#include "log/reader.h"

#include "log/clean.h"
#include "log/decode.h"
#include "log/unpack.h"

enum {
	BLOCK_BYTES = 128 << 10, /* small enough to stay in the cache between the passes over it */
	MAX_LOOK_BACK_BYTES = 256 << 10,
	STRIDE = 240, /* 15 vectors of 16 bytes, whose count of line feeds still fits in a byte */
};

/* The window `text` holds lines that were passed, up to `at`; whole lines, up to `whole`; and the
 * start of a line that is still to be completed. */
struct LogReader {
	Unpacker *unpacker;
	Decoder *decoder;
	GString *text, *clean;
	size_t at, whole;
	size_t searched; /* no further match lies before this */
	size_t match;    /* just past the last match */
	int64_t number;  /* of the line at `at` */
	bool ended;
};

static LogReader *open_reader(int descriptor, const void *bytes, size_t length,
                              const char *encoding, GError **error)
{
	g_autoptr(LogReader) reader = g_new0(LogReader, 1);
	reader->text = g_string_new(NULL);
	reader->clean = g_string_new(NULL);
	reader->number = 1;

	reader->decoder = decoder_new(encoding, error);
	if (!reader->decoder)
		return NULL;
	reader->unpacker = unpacker_open(descriptor, bytes, length, error);
	if (!reader->unpacker)
		return NULL;

	reader->ended = !unpacker_next_log(reader->unpacker);
	return g_steal_pointer(&reader);
}

LogReader *log_reader_open_descriptor(int descriptor, const char *encoding, GError **error)
{
	return open_reader(descriptor, NULL, 0, encoding, error);
}

LogReader *log_reader_open_bytes(const void *bytes, size_t length, const char *encoding,
                                 GError **error)
{
	return open_reader(-1, bytes, length, encoding, error);
}

void log_reader_free(LogReader *reader)
{
	g_clear_pointer(&reader->unpacker, unpacker_free);
	g_clear_pointer(&reader->decoder, decoder_free);
	g_string_free(reader->text, true);
	g_string_free(reader->clean, true);
	g_free(reader);
}

const char *log_reader_damage(const LogReader *reader)
{
	return unpacker_damage(reader->unpacker);
}

/* Other control characters go when a line is cleaned; these would end it before. */
static void drop_nuls(GString *text, size_t start)
{
	char *out = memchr(text->str + start, 0, text->len - start);
	if (!out)
		return;
	for (const char *in = out; in < text->str + text->len; in++)
		if (*in)
			*out++ = *in;
	g_string_truncate(text, out - text->str);
}

/* A heading in the style of `tail` parts the logs of a zip. */
static void start_next_log(LogReader *reader)
{
	GString *text = reader->text;
	decoder_finish(reader->decoder, text);
	drop_nuls(text, reader->whole);
	if (text->len > reader->whole && text->str[text->len - 1] != '\n')
		g_string_append_c(text, '\n');

	const char *name = unpacker_next_log(reader->unpacker);
	reader->ended = !name;
	if (name)
		g_string_append_printf(text, "==> %.200s <==\n", name);
	reader->whole = text->len;
}

static void drop_passed_lines(LogReader *reader)
{
	size_t passed = reader->at;
	g_string_erase(reader->text, 0, passed);
	reader->at = 0;
	reader->whole -= passed;
	reader->searched -= MIN(reader->searched, passed);
	reader->match -= MIN(reader->match, passed);
}

static bool read_block(LogReader *reader, GError **error)
{
	drop_passed_lines(reader);
	GString *text = reader->text;
	size_t start = text->len;
	g_string_set_size(text, start + BLOCK_BYTES);
	ssize_t count = unpacker_read(reader->unpacker, text->str + start, BLOCK_BYTES, error);
	g_string_truncate(text, start + MAX(count, 0));
	if (count < 0)
		return false;
	if (count == 0) {
		start_next_log(reader);
		return true;
	}

	decoder_take(reader->decoder, text, start);
	drop_nuls(text, start);

	/* A line past the limit is broken at a space, or failing that at the block's end. */
	const char *last = memrchr(text->str + start, '\n', text->len - start);
	if (!last && text->len - reader->whole >= LOG_MAX_LINE_BYTES) {
		last = memrchr(text->str + start, ' ', text->len - start);
		if (!last)
			last = text->str + text->len - 1;
	}

	if (last)
		reader->whole = last + 1 - text->str;
	return true;
}

static bool have_line(LogReader *reader, GError **error)
{
	while (reader->at == reader->whole)
		if (reader->ended || !read_block(reader, error))
			return false;
	return true;
}

bool log_reader_next(LogReader *reader, LogLine *line, GError **error)
{
	if (!have_line(reader, error))
		return false;

	const char *start = reader->text->str + reader->at, *stop = reader->text->str + reader->whole;
	const char *end = start + strcspn(start, "\r\n");
	end = MIN(end, stop);
	line->number = reader->number;
	log_clean(start, end - start, reader->clean, line);
	while (end < stop && *end == '\r')
		end++;
	line->overwritten = end < stop && *end != '\n';
	if (end < stop && *end == '\n') {
		end++;
		reader->number++;
	}
	reader->at = end - reader->text->str;
	return true;
}

/* The inner loop's fixed length lets the compiler vectorise it. */
static int64_t count_line_feeds(const char *at, const char *end)
{
	int64_t count = 0;
	for (; end - at >= STRIDE; at += STRIDE) {
		unsigned char in_stride = 0;
#pragma GCC unroll 15
		for (int i = 0; i < STRIDE; i++)
			in_stride += at[i] == '\n';
		count += in_stride;
	}
	for (; at < end; at++)
		count += *at == '\n';
	return count;
}

static void pass_to(LogReader *reader, size_t offset)
{
	reader->number += count_line_feeds(reader->text->str + reader->at, reader->text->str + offset);
	reader->at = offset;
}

/* The start of the line that is `count` lines above the one that holds `offset`. */
static size_t lines_above(const LogReader *reader, size_t offset, unsigned count)
{
	const char *text = reader->text->str, *at = text + offset;
	const char *limit = at - MIN(offset - reader->at, MAX_LOOK_BACK_BYTES);
	for (unsigned i = 0; i <= count; i++) {
		at = memrchr(limit, '\n', at - limit);
		if (!at)
			return limit - text;
	}
	return at + 1 - text;
}

bool log_reader_skip_to_match(LogReader *reader, LogFinder find, void *data, unsigned before,
                              GError **error)
{
	while (reader->at >= reader->match) {
		size_t start = MAX(reader->at, reader->searched);
		ssize_t found = find(reader->text->str + start, reader->whole - start, data);
		reader->searched = found < 0 ? reader->whole : start + found;
		pass_to(reader, lines_above(reader, reader->searched, before));
		if (found >= 0)
			reader->match = reader->searched + 1;
		else if (reader->ended)
			break;
		else if (!read_block(reader, error))
			return false;
	}
	return true;
}
