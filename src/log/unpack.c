#include "log/unpack.h"

#include <archive.h>
#include <archive_entry.h>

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
	int64_t unpacked;
	unsigned logs;
	char *damage;
};

static const char *trouble(const Unpacker *unpacker)
{
	const char *text = archive_error_string(unpacker->archive);
	return text ? text : "the data is damaged";
}

/* An xz file may ask for gigabytes of memory, and libarchive offers no limit. */
static bool is_xz(struct archive *archive)
{
	for (int i = 0; i < archive_filter_count(archive); i++)
		if (archive_filter_code(archive, i) == ARCHIVE_FILTER_XZ)
			return true;
	return false;
}

Unpacker *unpacker_open(int descriptor, const void *bytes, size_t length, GError **error)
{
	Unpacker *unpacker = g_new0(Unpacker, 1);
	struct archive *archive = unpacker->archive = archive_read_new();
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_format_zip_streamable(archive);
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);
	int status = descriptor >= 0 ? archive_read_open_fd(archive, descriptor, READ_BYTES)
	                             : archive_read_open_memory(archive, length ? bytes : "", length);
	if (status == ARCHIVE_OK && !is_xz(archive))
		return unpacker;

	fail(error, ERROR_INPUT, "cannot read the log: %s",
	     status == ARCHIVE_OK ? "it is packed with xz; unpack it first" : trouble(unpacker));
	unpacker_free(unpacker);
	return NULL;
}

void unpacker_free(Unpacker *unpacker)
{
	archive_read_free(unpacker->archive);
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
	int64_t packed = archive_filter_bytes(unpacker->archive, -1), mib = unpacker->unpacked >> 20;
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

ssize_t unpacker_read(Unpacker *unpacker, char *into, size_t room, GError **error)
{
	ssize_t count = archive_read_data(unpacker->archive, into, room);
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
