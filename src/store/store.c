/* An open data folder's connections, and their transactions. */
#include "store/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MOST_IDLE_READERS 8

bool store_fail_errno(GError **error, const char *what, const char *path)
{
	if (errno == ENOSPC || errno == EDQUOT)
		return fail(error, ERROR_NO_SPACE, "cannot %s %s: the disk is full", what, path);
	return fail(error, ERROR_SYSTEM, "cannot %s %s: %s", what, path, g_strerror(errno));
}

bool store_sync(const char *path, GError **error)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return store_fail_errno(error, "open", path);
	bool synced = fsync(descriptor) == 0 || store_fail_errno(error, "write", path);
	close(descriptor);
	return synced;
}

char *store_database_path(const Store *store)
{
	return g_build_filename(store->folder, STORE_DATABASE, NULL);
}

bool store_is_corrupt(const Store *store)
{
	return g_atomic_int_get(&store->corrupt);
}

const char *store_folder(const Store *store)
{
	return store->folder;
}

void store_on_task(Store *store, void (*wake)(Lane lane, void *data), void *data)
{
	store->wake = wake;
	store->wake_data = data;
}

Db *store_read(Store *store)
{
	Db *db = g_async_queue_try_pop(store->idle_readers);
	if (!db) {
		g_autofree char *path = store_database_path(store);
		db = db_connect(store, path, SQLITE_OPEN_READONLY);
	}
	db_run(db, "BEGIN");
	return db;
}

static Db *begin_writing(Store *store, bool durable)
{
	if (durable)
		g_mutex_lock(&store->durable_lock);
	g_mutex_lock(&store->writer_lock);
	store->durable = durable;
	db_script(store->writer, durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
	db_run(store->writer, "BEGIN IMMEDIATE");
	return store->writer;
}

Db *store_write(Store *store)
{
	return begin_writing(store, true);
}

Db *store_write_lazily(Store *store)
{
	return begin_writing(store, false);
}

static void remove_files(const GPtrArray *paths)
{
	FOR_EACH (const char *, path, paths)
		unlink(path);
}

bool db_commit(Db *db, GError **error)
{
	db_run(db, "COMMIT");
	if (!db_check(db, error))
		return false;
	g_ptr_array_set_size(db->files_made, 0);
	remove_files(db->files_given_up);
	for (Lane lane = 0; db->store->wake && lane < LANE_COUNT; lane++)
		if (db->lanes_added_to & 1U << lane)
			db->store->wake(lane, db->store->wake_data);
	return true;
}

static void end_writing(Db *db)
{
	/* The write-ahead log may be what filled the disk, and a checkpoint lets it start over. */
	if (db->store->service_lock >= 0 && g_error_matches(db->error, BUILDLENS_ERROR, ERROR_NO_SPACE))
		sqlite3_wal_checkpoint_v2(db->handle, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
	g_ptr_array_set_size(db->files_made, 0);
	g_ptr_array_set_size(db->files_given_up, 0);
	db->lanes_added_to = 0;
	g_clear_error(&db->error);
	bool durable = db->store->durable;
	g_mutex_unlock(&db->store->writer_lock);
	if (durable)
		g_mutex_unlock(&db->store->durable_lock);
}

void db_end(Db *db)
{
	remove_files(db->files_made);
	if (db->handle && !sqlite3_get_autocommit(db->handle))
		sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
	if (db == db->store->writer)
		end_writing(db);
	else if (db->error || g_async_queue_length(db->store->idle_readers) >= MOST_IDLE_READERS)
		db_disconnect(db);
	else
		g_async_queue_push_front(db->store->idle_readers, db);
}
