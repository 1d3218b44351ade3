#include "log/source.h"

#include <errno.h>
#include <lzma.h>
#include <unistd.h>

#define XZ_MAGIC "\3757zXZ"

enum {
	INPUT_BYTES = 64 << 10,
	MAX_XZ_MIB = 128, /* `xz -9` needs 65 */
};

struct ByteSource {
	int descriptor;
	const char *bytes;
	size_t bytes_left;
	int64_t taken;

	bool started, is_xz, input_ended, xz_ended;
	lzma_stream stream; /* its input is what `input` still holds, for a plain file too */
	uint8_t input[INPUT_BYTES];
};

ByteSource *byte_source_new(int descriptor, const void *bytes, size_t length)
{
	ByteSource *source = g_new0(ByteSource, 1);
	source->descriptor = descriptor;
	source->bytes = bytes;
	source->bytes_left = length;
	return source;
}

void byte_source_free(ByteSource *source)
{
	lzma_end(&source->stream);
	g_free(source);
}

int64_t byte_source_taken(const ByteSource *source)
{
	return source->taken;
}

static ssize_t take(ByteSource *source, void *into, size_t room, GError **error)
{
	ssize_t count = (ssize_t)MIN(room, source->bytes_left);
	if (source->descriptor >= 0) {
		count = TEMP_FAILURE_RETRY(read(source->descriptor, into, room));
	} else if (count) {
		memcpy(into, source->bytes + source->taken, count);
		source->bytes_left -= count;
	}

	if (count < 0)
		fail(error, ERROR_INPUT, "%s", g_strerror(errno));
	else
		source->taken += count;
	return count;
}

/* Refills the empty input with at least `least` bytes, or all that are left. */
static bool fill_input(ByteSource *source, size_t least, GError **error)
{
	lzma_stream *stream = &source->stream;
	stream->next_in = source->input;
	while (stream->avail_in < least && !source->input_ended) {
		size_t held = stream->avail_in;
		ssize_t count = take(source, source->input + held, INPUT_BYTES - held, error);
		if (count < 0)
			return false;
		stream->avail_in += count;
		source->input_ended = count == 0;
	}
	return true;
}

static bool start(ByteSource *source, GError **error)
{
	source->started = true;
	if (!fill_input(source, sizeof XZ_MAGIC, error))
		return false;

	source->is_xz = memcmp(source->input, XZ_MAGIC, sizeof XZ_MAGIC) == 0;
	if (!source->is_xz)
		return true;
	if (lzma_stream_decoder(&source->stream, (uint64_t)MAX_XZ_MIB << 20, LZMA_CONCATENATED))
		return fail(error, ERROR_SYSTEM, "there is no memory to unpack xz");
	return true;
}

static ssize_t read_xz(ByteSource *source, void *into, size_t room, GError **error)
{
	lzma_stream *stream = &source->stream;
	stream->next_out = into;
	stream->avail_out = room;

	while (stream->avail_out == room && !source->xz_ended) {
		if (!stream->avail_in && !fill_input(source, 1, error))
			return -1;

		lzma_ret status = lzma_code(stream, source->input_ended ? LZMA_FINISH : LZMA_RUN);
		source->xz_ended = status == LZMA_STREAM_END;
		if (status == LZMA_MEMLIMIT_ERROR) {
			fail(error, ERROR_LIMIT, "xz needs over %d MiB of memory for it; unpack it first",
			     MAX_XZ_MIB);
			return -1;
		}

		/* What came before the damage is handed over first. The next call fails again. */
		if (status != LZMA_OK && !source->xz_ended && stream->avail_out == room) {
			fail(error, ERROR_INPUT, "the xz data is damaged or cut short");
			return -1;
		}
	}
	return (ssize_t)(room - stream->avail_out);
}

ssize_t byte_source_read(ByteSource *source, void *into, size_t room, GError **error)
{
	if (!source->started && !start(source, error))
		return -1;
	if (source->is_xz)
		return read_xz(source, into, room, error);

	lzma_stream *stream = &source->stream;
	if (!stream->avail_in)
		return source->input_ended ? 0 : take(source, into, room, error);

	size_t count = MIN(room, stream->avail_in);
	memcpy(into, stream->next_in, count);
	stream->next_in += count;
	stream->avail_in -= count;
	return (ssize_t)count;
}
