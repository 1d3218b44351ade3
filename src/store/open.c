/* Opening a data folder: who may have it, and who may change its format.
 *
 * A service holds an exclusive flock on the folder for as long as it runs, as every release has.
 * A command that migrates holds a shared one meanwhile. So it never changes the format under an
 * older service, and a service that starts can tell it from another service. */
#include "base/lock.h"
#include "store/connection.h"
#include "store/log_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_MICROSECONDS (10 * G_TIME_SPAN_MILLISECOND)
/* A service that has just taken the folder begins its own migration within this time. */
#define SERVICE_START_TIME (3 * G_TIME_SPAN_SECOND)

static bool refuse_lost_database(Store *store, GError **error)
{
	store->corrupt = true;
	return fail(error, ERROR_INPUT,
	            "%s has logs, but its " STORE_DATABASE " is missing or empty; nothing was changed. "
	            "To restore, move the folder away and put a backup in its place. To start afresh, "
	            "move its logs folder away",
	            store->folder);
}

static bool find_or_make_folder(Store *store, StoreMode mode, GError **error)
{
	if (mode > STORE_READ && g_mkdir_with_parents(store->folder, 0700) != 0)
		return store_fail_errno(error, "make the data folder", store->folder);

	g_autofree char *path = store_database_path(store);
	if (mode > STORE_READ || access(path, F_OK) == 0)
		return true;
	if (errno != ENOENT)
		return store_fail_errno(error, "read the data folder", store->folder);
	return fail(error, ERROR_NOT_FOUND,
	            "no builds are stored in %s; name a data folder with --data, or a service "
	            "with --server",
	            store->folder);
}

/* SQLite would make a new database there, and delete the old one's write-ahead log. */
static bool database_file_is_gone(const Store *store)
{
	g_autofree char *path = store_database_path(store);
	struct stat file;
	return stat(path, &file) == 0 ? file.st_size == 0 : errno == ENOENT;
}

static bool lock_for_service(Store *store, GError **error)
{
	store->service_lock = open(store->folder, O_RDONLY | O_CLOEXEC);
	if (store->service_lock < 0)
		return store_fail_errno(error, "open", store->folder);

	while (flock(store->service_lock, LOCK_EX | LOCK_NB) != 0) {
		if (flock(store->service_lock, LOCK_SH | LOCK_NB) != 0)
			return fail(error, ERROR_INPUT, "another service is using the data folder %s",
			            store->folder);
		flock(store->service_lock, LOCK_UN);
		g_usleep(POLL_MICROSECONDS);
	}
	return true;
}

/* This one statement does not heed the busy timeout, and two first users may run it at once. */
static void enter_wal_mode(Db *db)
{
	int result = SQLITE_BUSY;
	for (int tries = 0; result == SQLITE_BUSY && tries < 500; tries++) {
		g_usleep(tries ? POLL_MICROSECONDS : 0);
		result = sqlite3_exec(db->handle, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
	}
	db_accept(db, result);
}

static bool migrate(Store *store, GError **error)
{
	enter_wal_mode(store->writer);
	return db_check(store->writer, error) && migrations_apply(store, error);
}

/* As a writer, this waits for a migration that is under way. */
static bool read_format_in_turn(Store *store, StoreFormat *format, GError **error)
{
	g_autoptr(Db) db = store_write_lazily(store);
	return migrations_check(db, format, error);
}

static bool migrate_unless_served(Store *store, GError **error)
{
	g_auto(FileLock) folder = open(store->folder, O_RDONLY | O_CLOEXEC);
	if (folder < 0)
		return store_fail_errno(error, "open", store->folder);

	int64_t deadline = g_get_monotonic_time() + SERVICE_START_TIME;
	while (flock(folder, LOCK_SH | LOCK_NB) != 0) {
		bool is_late = g_get_monotonic_time() > deadline;
		StoreFormat format;
		if (!read_format_in_turn(store, &format, error))
			return false;
		if (format == STORE_FORMAT_CURRENT)
			return true;
		if (is_late)
			return fail(error, ERROR_INPUT,
			            "an older buildlens is serving %s, and this one would have to change the "
			            "data's format: restart the service with this version, or use --server",
			            store->folder);
		g_usleep(POLL_MICROSECONDS);
	}
	return migrate(store, error);
}

static bool open_writer(Store *store, StoreMode mode, StoreFormat *format, GError **error)
{
	g_autofree char *path = store_database_path(store);
	Db *db = store->writer = db_connect(store, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	if (!migrations_check(db, format, error))
		return false;

	db_script(db, "PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864;"
	              "PRAGMA temp_store = MEMORY");
	/* SQLite before 3.51.3 can lose pages when two connections make checkpoints at once. So they
	 * are left to the service, or to the last connection as it closes. */
	sqlite3_wal_autocheckpoint(db->handle, mode == STORE_SERVE ? 4000 : 0);
	return db_check(db, error);
}

static bool open_folder(Store *store, StoreMode mode, GError **error)
{
	/* Logs first: another first user makes the tables before it stores one. */
	bool has_logs = log_files_exist(store);
	if (has_logs && database_file_is_gone(store))
		return refuse_lost_database(store, error);

	if (!find_or_make_folder(store, mode, error))
		return false;
	if (mode == STORE_SERVE && !lock_for_service(store, error))
		return false;

	StoreFormat format;
	if (!open_writer(store, mode, &format, error))
		return false;
	if (has_logs && format == STORE_FORMAT_EMPTY)
		return refuse_lost_database(store, error);

	if (format == STORE_FORMAT_CURRENT || mode == STORE_COPY)
		return true;
	if (format == STORE_FORMAT_EMPTY || mode == STORE_SERVE)
		return migrate(store, error);
	return migrate_unless_served(store, error);
}

Store *store_open(const char *folder, StoreMode mode, GError **error)
{
	g_autoptr(Store) store = g_new0(Store, 1);
	store->folder = g_canonicalize_filename(folder, NULL);
	store->service_lock = -1;
	store->idle_readers = g_async_queue_new_full((GDestroyNotify)db_disconnect);
	g_mutex_init(&store->writer_lock);
	g_mutex_init(&store->durable_lock);

	g_autoptr(GError) problem = NULL;
	if (open_folder(store, mode, &problem) || (mode == STORE_COPY && store->corrupt))
		return g_steal_pointer(&store);
	g_propagate_error(error, g_steal_pointer(&problem));
	return NULL;
}

void store_close(Store *store)
{
	g_async_queue_unref(store->idle_readers);
	g_clear_pointer(&store->writer, db_disconnect);
	g_mutex_clear(&store->writer_lock);
	g_mutex_clear(&store->durable_lock);
	if (store->service_lock >= 0)
		close(store->service_lock);
	g_free(store->folder);
	g_free(store);
}
