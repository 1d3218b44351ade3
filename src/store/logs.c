/* A log is written in incoming/ and moved to logs/ by the transaction that stores its build. If
 * that never commits, the next build gets the same id, and moves the stray file aside. */
#include "store/logs.h"

#include "base/files.h"
#include "base/lock.h"
#include "store/connection.h"
#include "store/log_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* Level 1 needs about 1 MB for each upload in progress. */
#define COMPRESSION_LEVEL 1
#define BUFFER_BYTES 65536
#define LOGS_IN_A_FOLDER 1000

struct LogWriter {
	Store *store;
	int64_t most_bytes, bytes, stored_bytes;
	char *path; /* NULL before the first byte, and once a build has the file */
	int descriptor;
	ZSTD_CCtx *compressor; /* NULL when finished */
};

struct LogStream {
	char *path;
	int descriptor;
	int64_t bytes_left;
	ZSTD_DCtx *decompressor;
	ZSTD_inBuffer input;
	char buffer[BUFFER_BYTES];
};

LogWriter *log_writer_new(Store *store, int64_t most_bytes)
{
	LogWriter *writer = g_new0(LogWriter, 1);
	*writer = (LogWriter){ .store = store, .most_bytes = most_bytes, .descriptor = -1 };
	return writer;
}

static char *incoming_folder(const Store *store)
{
	return g_build_filename(store->folder, "incoming", NULL);
}

/* The lock keeps logs_sweep away. That may come between making the file and locking it. */
static bool make_locked_file(LogWriter *writer, GError **error)
{
	g_autofree char *folder = incoming_folder(writer->store);
	if (g_mkdir_with_parents(folder, 0777) != 0)
		return store_fail_errno(error, "write to", folder);

	while (true) {
		g_autofree char *path = g_build_filename(folder, "XXXXXX", NULL);
		g_auto(FileLock) descriptor = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, 0666);
		struct stat file;
		if (descriptor < 0 || TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX)) != 0 ||
		    fstat(descriptor, &file) != 0)
			return store_fail_errno(error, "write to", folder);

		if (file.st_nlink > 0) {
			writer->descriptor = g_steal_fd(&descriptor);
			writer->path = g_steal_pointer(&path);
			return true;
		}
	}
}

static bool start_file(LogWriter *writer, GError **error)
{
	if (!make_locked_file(writer, error))
		return false;

	writer->compressor = ZSTD_createCCtx();
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
	return true;
}

static bool write_out(LogWriter *writer, const char *bytes, size_t length, GError **error)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(writer->descriptor, bytes + done, length - done);
		if (written < 0 && errno != EINTR)
			return store_fail_errno(error, "store", "the log");
		done += MAX(written, 0);
	}
	writer->stored_bytes += length;
	return true;
}

static bool compress(LogWriter *writer, ZSTD_inBuffer input, ZSTD_EndDirective step, GError **error)
{
	char buffer[BUFFER_BYTES];
	size_t unflushed;
	do {
		ZSTD_outBuffer output = { buffer, sizeof buffer, 0 };
		unflushed = ZSTD_compressStream2(writer->compressor, &output, &input, step);
		if (ZSTD_isError(unflushed))
			return fail(error, ERROR_SYSTEM, "zstd: %s", ZSTD_getErrorName(unflushed));
		if (!write_out(writer, buffer, output.pos, error))
			return false;
	} while (step == ZSTD_e_end ? unflushed > 0 : input.pos < input.size);
	return true;
}

bool log_writer_add(LogWriter *writer, const void *bytes, size_t length, GError **error)
{
	if (!length)
		return true;
	if ((int64_t)length > writer->most_bytes - writer->bytes)
		return fail(error, ERROR_LIMIT,
		            "the log is larger than the limit of %" G_GINT64_FORMAT " bytes",
		            writer->most_bytes);
	if (!writer->path && !start_file(writer, error))
		return false;
	writer->bytes += length;
	return compress(writer, (ZSTD_inBuffer){ bytes, length, 0 }, ZSTD_e_continue, error);
}

bool log_writer_finish(LogWriter *writer, GError **error)
{
	if (!writer->compressor)
		return true;
	if (!compress(writer, (ZSTD_inBuffer){ 0 }, ZSTD_e_end, error))
		return false;
	ZSTD_freeCCtx(g_steal_pointer(&writer->compressor));
	return fsync(writer->descriptor) == 0 || store_fail_errno(error, "store", "the log");
}

int64_t log_writer_bytes(const LogWriter *writer)
{
	return writer ? writer->bytes : 0;
}

void log_writer_free(LogWriter *writer)
{
	if (writer->path)
		unlink(writer->path);
	if (writer->descriptor >= 0)
		close(writer->descriptor);
	ZSTD_freeCCtx(writer->compressor);
	g_free(writer->path);
	g_free(writer);
}

char *log_path(const Store *store, const StoredLog *log)
{
	if (!log->bytes)
		return g_strdup("/dev/null");
	return g_strdup_printf("%s/logs/%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT
	                       ".zst",
	                       store->folder, log->build / LOGS_IN_A_FOLDER, log->build, log->version);
}

static bool make_lasting_folder(const char *folder, GError **error)
{
	if (g_file_test(folder, G_FILE_TEST_IS_DIR))
		return true;
	g_autofree char *parent = g_path_get_dirname(folder);
	return make_lasting_folder(parent, error) &&
	       (mkdir(folder, 0777) == 0 || store_fail_errno(error, "make", folder)) &&
	       store_sync(parent, error);
}

static bool move_file(Db *db, LogWriter *writer, const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	if (!log_writer_finish(writer, error) || !make_lasting_folder(folder, error))
		return false;
	if (access(path, F_OK) == 0 && !log_file_move_aside(db->store, path, error))
		return false;

	if (rename(writer->path, path) != 0)
		return store_fail_errno(error, "store", "the log");
	g_clear_pointer(&writer->path, g_free);
	g_ptr_array_add(db->files_made, g_strdup(path));
	return store_sync(folder, error);
}

void log_place(Db *db, LogWriter *writer, StoredLog *log)
{
	log->bytes = log_writer_bytes(writer);
	log->stored_bytes = 0;
	if (!log->bytes || db->error)
		return;
	g_autofree char *path = log_path(db->store, log);
	move_file(db, writer, path, &db->error);
	log->stored_bytes = writer->stored_bytes;
}

void log_give_up(Db *db, const StoredLog *log)
{
	if (log->bytes)
		g_ptr_array_add(db->files_given_up, log_path(db->store, log));
}

void logs_sweep(const Store *store)
{
	g_autofree char *folder = incoming_folder(store);
	g_autoptr(GPtrArray) paths = files_list(folder);
	FOR_EACH (const char *, path, paths) {
		g_auto(FileLock) descriptor = open(path, O_RDONLY | O_CLOEXEC);
		if (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0)
			unlink(path);
	}
}

LogStream *log_stream_open(const Store *store, const StoredLog *log, GError **error)
{
	g_autoptr(LogStream) stream = g_new0(LogStream, 1);
	stream->path = log_path(store, log);
	stream->descriptor = open(stream->path, O_RDONLY | O_CLOEXEC);
	if (stream->descriptor < 0) {
		store_fail_errno(error, "read", stream->path);
		return NULL;
	}
	stream->bytes_left = log->bytes;
	stream->decompressor = ZSTD_createDCtx();
	stream->input.src = stream->buffer;
	return g_steal_pointer(&stream);
}

static bool decompress(LogStream *stream, ZSTD_outBuffer *output, GError **error)
{
	ZSTD_inBuffer *input = &stream->input;
	while (true) {
		size_t result = ZSTD_decompressStream(stream->decompressor, output, input);
		if (ZSTD_isError(result))
			return fail(error, ERROR_SYSTEM, "%s: %s", stream->path, ZSTD_getErrorName(result));
		if (output->pos)
			return true;
		if (input->pos < input->size)
			continue;
		ssize_t length = read(stream->descriptor, stream->buffer, sizeof stream->buffer);
		if (length < 0)
			return store_fail_errno(error, "read", stream->path);
		if (length == 0)
			return fail(error, ERROR_SYSTEM, "%s is cut short", stream->path);
		input->size = length;
		input->pos = 0;
	}
}

gssize log_stream_read(LogStream *stream, void *buffer, size_t size, GError **error)
{
	ZSTD_outBuffer output = { buffer, size, 0 };
	if (stream->bytes_left > 0 && size && !decompress(stream, &output, error))
		return -1;
	stream->bytes_left -= output.pos;
	return output.pos;
}

void log_stream_free(LogStream *stream)
{
	if (stream->descriptor >= 0)
		close(stream->descriptor);
	ZSTD_freeDCtx(stream->decompressor);
	g_free(stream->path);
	g_free(stream);
}
