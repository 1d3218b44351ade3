/* A file that no build names has one of two histories. Either its build was deleted, or got a newer
 * log, and the program was killed before it removed the file. Or the database never had the build:
 * its upload was cut off before the commit, or the database is an older copy that someone restored.
 * Ids only rise, which tells the two apart. Files of the second kind may be all that is left of
 * their builds, so they are kept. */
#include "store/log_files.h"

#include "base/files.h"
#include "store/connection.h"

#include <errno.h>
#include <stdio.h>
#include <zstd.h>

#define BUFFER_BYTES 65536

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

GPtrArray *log_files_folders(const Store *store)
{
	g_autofree char *top = g_build_filename(store->folder, "logs", NULL);
	return files_list(top);
}

GArray *log_files_list(const char *folder)
{
	GArray *logs = g_array_new(false, false, sizeof(StoredLog));
	g_autoptr(GRegex) pattern =
		g_regex_new("^(\\d{1,18})-(\\d{1,18})\\.zst$", G_REGEX_RAW, 0, NULL);
	g_autoptr(GPtrArray) paths = files_list(folder);
	FOR_EACH (const char *, path, paths) {
		g_auto(GStrv) parts = g_regex_split(pattern, path_name(path), 0);
		if (g_strv_length(parts) < 3)
			continue;

		StoredLog log = { .build = g_ascii_strtoll(parts[1], NULL, 10),
			              .version = g_ascii_strtoll(parts[2], NULL, 10),
			              .bytes = LOG_BYTES_UNKNOWN };
		g_array_append_val(logs, log);
	}
	return logs;
}

bool log_files_exist(const Store *store)
{
	g_autoptr(GPtrArray) folders = log_files_folders(store);
	FOR_EACH (const char *, folder, folders) {
		/* Every command asks this, so it stops at the first. */
		g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
		for (const char *name; names && (name = g_dir_read_name(names));)
			if (g_str_has_suffix(name, ".zst"))
				return true;
	}
	return false;
}

/* The length of the unpacked file, or -1. zstd compares the checksum at the end of a frame. */
static int64_t unpack_all(FILE *file, const char *path, GError **error)
{
	g_autoptr(ZSTD_DCtx) decompressor = ZSTD_createDCtx();
	char packed[BUFFER_BYTES], plain[BUFFER_BYTES];
	int64_t bytes = 0;
	size_t still_wanted = 1;
	for (size_t length; (length = fread(packed, 1, sizeof packed, file));) {
		for (ZSTD_inBuffer input = { packed, length, 0 }; input.pos < input.size;) {
			ZSTD_outBuffer output = { plain, sizeof plain, 0 };
			still_wanted = ZSTD_decompressStream(decompressor, &output, &input);
			if (ZSTD_isError(still_wanted)) {
				fail(error, ERROR_SYSTEM, "%s is damaged: %s", path,
				     ZSTD_getErrorName(still_wanted));
				return -1;
			}
			bytes += output.pos;
		}
	}

	if (ferror(file))
		store_fail_errno(error, "read", path);
	else if (still_wanted)
		fail(error, ERROR_SYSTEM, "%s is cut short", path);
	else
		return bytes;
	return -1;
}

bool log_file_check(const Store *store, const StoredLog *log, GError **error)
{
	g_autofree char *path = log_path(store, log);
	g_autoptr(FILE) file = fopen(path, "re");
	if (!file && errno == ENOENT)
		return fail(error, ERROR_NOT_FOUND, "%s is missing", path);
	if (!file)
		return store_fail_errno(error, "read", path);

	int64_t bytes = unpack_all(file, path, error);
	if (bytes < 0)
		return false;
	if (log->bytes != LOG_BYTES_UNKNOWN && bytes != log->bytes)
		return fail(error, ERROR_SYSTEM, "%s does not have the length of the log that was sent",
		            path);
	return true;
}

bool log_file_move_aside(const Store *store, const char *path, GError **error)
{
	g_autofree char *folder = g_build_filename(store->folder, UNCLAIMED_FOLDER, NULL);
	g_autofree char *stem = path_stem(path);
	g_autofree char *unique = g_uuid_string_random();
	g_autofree char *place = g_strdup_printf("%s/%s-%.8s.zst", folder, stem, unique);
	if (g_mkdir_with_parents(folder, 0777) != 0 || rename(path, place) != 0)
		return store_fail_errno(error, "move aside", path);
	return true;
}

typedef enum {
	LOG_IN_USE,
	LOG_GIVEN_UP,
	LOG_UNCLAIMED,
} LogState;

static LogState state_of(Db *db, const StoredLog *log)
{
	g_autoptr(Rows) rows =
		db_query(db, "SELECT log_version, log_bytes FROM builds WHERE id = ?", sql_int(log->build));
	if (!rows_next(rows)) {
		int64_t last_id = db_integer(db, "SELECT seq FROM sqlite_sequence WHERE name = 'builds'");
		return log->build <= last_id ? LOG_GIVEN_UP : LOG_UNCLAIMED;
	}

	if (log->version < rows_int(rows, 0))
		return LOG_GIVEN_UP;
	return log->version == rows_int(rows, 0) && rows_int(rows, 1) ? LOG_IN_USE : LOG_UNCLAIMED;
}

int log_files_sweep(Store *store, const char *folder, GError **error)
{
	g_autoptr(GArray) logs = log_files_list(folder);
	int moved = 0;

	/* Logs are put in place by writers, so none is on its way while we are the writer. */
	g_autoptr(Db) db = store_write_lazily(store);
	for (guint i = 0; i < logs->len; i++) {
		const StoredLog *log = &g_array_index(logs, StoredLog, i);
		LogState state = state_of(db, log);
		if (!db_check(db, error))
			return -1;

		g_autofree char *path = log_path(store, log);
		if (state == LOG_GIVEN_UP)
			remove(path);
		else if (state == LOG_UNCLAIMED && log_file_move_aside(store, path, NULL))
			moved++;
	}
	return moved;
}
