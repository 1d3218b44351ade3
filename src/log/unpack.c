#include "log/unpack.h"

#include "log/source.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

enum {
	READ_BYTES = 64 << 10,
	MAX_LOGS = 20000,
	/* Build logs shrink ten to fifty times. */
	MAX_RATIO = 250,
	ANY_RATIO_MIB = 320,
	MAX_UNPACKED_MIB = 2048,
};

struct Unpacker {
	struct archive *archive;
	ByteSource *source;
	int64_t fed; /* the bytes that libarchive was given */
	int64_t unpacked;
	unsigned logs;
	char *damage;
	GError *source_error;
	char block[READ_BYTES];
};

static const char *trouble(const Unpacker *unpacker)
{
	if (unpacker->source_error)
		return unpacker->source_error->message;

	const char *text = archive_error_string(unpacker->archive);
	return text ? text : "the data is damaged";
}

static ssize_t read_source(Unpacker *unpacker, void *into, size_t room)
{
	if (unpacker->source_error)
		return -1;
	return byte_source_read(unpacker->source, into, room, &unpacker->source_error);
}

static la_ssize_t feed_archive(struct archive *archive, void *data, const void **block)
{
	Unpacker *unpacker = data;
	ssize_t count = read_source(unpacker, unpacker->block, READ_BYTES);
	if (count < 0)
		archive_set_error(archive, EIO, "%s", trouble(unpacker));
	else
		unpacker->fed += count;

	*block = unpacker->block;
	return count;
}

Unpacker *unpacker_open(int descriptor, const void *bytes, size_t length, GError **error)
{
	Unpacker *unpacker = g_new0(Unpacker, 1);
	unpacker->source = byte_source_new(descriptor, bytes, length);

	struct archive *archive = unpacker->archive = archive_read_new();
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_format_zip_streamable(archive);
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);
	if (archive_read_open(archive, unpacker, NULL, feed_archive, NULL) == ARCHIVE_OK)
		return unpacker;

	ErrorCode code = unpacker->source_error ? unpacker->source_error->code : ERROR_INPUT;
	fail(error, code, "cannot read the log: %s", trouble(unpacker));
	unpacker_free(unpacker);
	return NULL;
}

void unpacker_free(Unpacker *unpacker)
{
	archive_read_free(unpacker->archive);
	byte_source_free(unpacker->source);
	g_clear_error(&unpacker->source_error);
	g_free(unpacker->damage);
	g_free(unpacker);
}

const char *unpacker_next_log(Unpacker *unpacker)
{
	if (unpacker->damage)
		return NULL;

	struct archive_entry *entry;
	int status = archive_read_next_header(unpacker->archive, &entry);
	if (status == ARCHIVE_EOF)
		return NULL;
	if (status < ARCHIVE_WARN) {
		unpacker->damage = g_strdup(trouble(unpacker));
		return NULL;
	}

	unpacker->logs++;
	const char *name = archive_entry_pathname_utf8(entry);
	return name ? name : "log";
}

static bool check_limits(const Unpacker *unpacker, GError **error)
{
	int64_t packed = byte_source_taken(unpacker->source), mib = unpacker->unpacked >> 20;
	if (unpacker->logs > MAX_LOGS)
		return fail(error, ERROR_LIMIT, "the zip holds more than %d files", MAX_LOGS);

	if (mib >= ANY_RATIO_MIB && unpacker->unpacked / MAX_RATIO > packed)
		return fail(error, ERROR_LIMIT,
		            "the log unpacks to over %d MiB and %d times its size; unpack it first",
		            ANY_RATIO_MIB, MAX_RATIO);
	if (mib >= MAX_UNPACKED_MIB && unpacker->unpacked / 2 > packed)
		return fail(error, ERROR_LIMIT, "the log unpacks to over %d MiB; unpack it first",
		            MAX_UNPACKED_MIB);
	return true;
}

/* libarchive would only copy a plain log. So once it has given back the bytes that showed it to be
 * one, the rest comes straight from the source. */
static ssize_t read_data(Unpacker *unpacker, char *into, size_t room)
{
	struct archive *archive = unpacker->archive;
	if (archive_format(archive) != ARCHIVE_FORMAT_RAW || archive_filter_count(archive) > 1)
		return archive_read_data(archive, into, room);

	int64_t held = unpacker->fed - unpacker->unpacked;
	if (held > 0)
		return archive_read_data(archive, into, MIN(room, (size_t)held));
	return read_source(unpacker, into, room);
}

ssize_t unpacker_read(Unpacker *unpacker, char *into, size_t room, GError **error)
{
	ssize_t count = read_data(unpacker, into, room);
	if (count < 0 && !unpacker->unpacked) {
		fail(error, ERROR_INPUT, "cannot read the log: %s", trouble(unpacker));
		return -1;
	}
	if (count < 0) {
		unpacker->damage = g_strdup(trouble(unpacker));
		return 0;
	}
	unpacker->unpacked += count;
	return check_limits(unpacker, error) ? count : -1;
}

const char *unpacker_damage(const Unpacker *unpacker)
{
	return unpacker->damage;
}
