/* A snapshot of the database names logs that a service may delete before they are copied. Logs
 * never change, so each new try has only the newest to copy, and is quick. The database comes last
 * and gets its name last: a folder that has it can be served.
 *
 * What is damaged in the data folder is a problem, which is noted while the rest is copied. Only a
 * copy that cannot be written is an error. */
#include "store/connection.h"
#include "store/log_files.h"
#include "store/upkeep.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define MOST_TRIES 5
#define DAMAGED_DATABASE "damaged.db"

typedef struct {
	Store *store;
	const char *folder; /* the copy */
	GPtrArray *problems;
	bool overtaken; /* a service has deleted a log that the snapshot names */
} Backup;

static bool copy_file(const char *from, const char *to, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(to);
	if (g_mkdir_with_parents(parent, 0777) != 0)
		return store_fail_errno(error, "make", parent);

	g_autoptr(GFile) source = g_file_new_for_path(from);
	g_autoptr(GFile) copy = g_file_new_for_path(to);
	return g_file_copy(source, copy, G_FILE_COPY_NONE, NULL, NULL, NULL, error);
}

static bool was_given_up(Store *store, const StoredLog *log)
{
	g_autoptr(Db) db = store_read(store);
	bool in_use = db_integer(db, "SELECT 1 FROM builds WHERE id = ? AND log_version = ?",
	                         sql_int(log->build), sql_int(log->version));
	return !in_use && db_check(db, NULL);
}

static bool copy_log(Backup *backup, const StoredLog *log, GError **error)
{
	g_autofree char *from = log_path(backup->store, log);
	g_autofree char *to =
		g_build_filename(backup->folder, from + strlen(backup->store->folder), NULL);
	if (access(to, F_OK) == 0)
		return true;

	g_autoptr(GError) problem = NULL;
	if (log_file_check(backup->store, log, &problem)) {
		if (copy_file(from, to, &problem))
			return true;
		if (access(from, F_OK) == 0)
			return fail(error, ERROR_SYSTEM, "%s", problem->message);
	}

	g_ptr_array_add(backup->problems, g_strdup_printf("the log of build %" G_GINT64_FORMAT ": %s",
	                                                  log->build, problem->message));
	if (!store_is_corrupt(backup->store) && was_given_up(backup->store, log))
		backup->overtaken = true;
	return true;
}

static bool copy_named_logs(Backup *backup, Db *db, GError **error)
{
	g_autoptr(Rows) rows =
		db_query(db, "SELECT id, log_version, log_bytes FROM builds WHERE log_bytes > 0");
	while (rows_next(rows)) {
		StoredLog log = { rows_int(rows, 0), rows_int(rows, 1), rows_int(rows, 2), 0 };
		if (!copy_log(backup, &log, error))
			return false;
	}
	return true;
}

static bool copy_every_log(Backup *backup, GError **error)
{
	g_autoptr(GPtrArray) folders = log_files_folders(backup->store);
	FOR_EACH (const char *, folder, folders) {
		g_autoptr(GArray) logs = log_files_list(folder);
		for (guint i = 0; i < logs->len; i++)
			if (!copy_log(backup, &g_array_index(logs, StoredLog, i), error))
				return false;
	}
	return true;
}

static bool copy_pages(Db *db, const char *path, GError **error)
{
	sqlite3 *copy = NULL;
	int result = sqlite3_open(path, &copy);
	sqlite3_backup *backup = result ? NULL : sqlite3_backup_init(copy, "main", db->handle, "main");
	if (backup)
		result = sqlite3_backup_step(backup, -1);
	sqlite3_backup_finish(backup);
	sqlite3_close(copy);
	return result == SQLITE_DONE ||
	       fail(error, ERROR_SYSTEM, "cannot write %s: %s", path, sqlite3_errstr(result));
}

/* Marks the store as corrupt if the copy is. A restored copy must not bring back sessions that have
 * ended meanwhile, so it gets none. */
static bool check_pages(Store *store, const char *path, GError **error)
{
	Db *copy = db_connect(store, path, SQLITE_OPEN_READWRITE);
	if (!db_integer(copy, "SELECT integrity_check = 'ok' FROM pragma_integrity_check(1)") &&
	    !copy->error)
		db_accept(copy, SQLITE_CORRUPT);
	if (db_integer(copy, "SELECT 1 FROM sqlite_schema WHERE name = 'sessions'"))
		db_run(copy, "DELETE FROM sessions");

	bool checked = store_is_corrupt(store) || db_check(copy, error);
	db_disconnect(copy);
	return checked;
}

/* The builds of one moment, with the database at `path`. Stops early if that proves corrupt. */
static bool copy_snapshot(Backup *backup, const char *path, int64_t *builds, GError **error)
{
	for (int tries = 1;; tries++) {
		g_ptr_array_set_size(backup->problems, 0);
		backup->overtaken = false;

		g_autoptr(Db) db = store_read(backup->store);
		*builds = db_integer(db, "SELECT count(*) FROM builds");
		if (!copy_named_logs(backup, db, error))
			return false;
		if (store_is_corrupt(backup->store))
			return true;

		if (!backup->overtaken || tries == MOST_TRIES)
			return db_check(db, error) && copy_pages(db, path, error) &&
			       check_pages(backup->store, path, error);
	}
}

/* The database's files go along as they are, for sqlite3's .recover, but not under their name. */
static bool copy_remains(Backup *backup, GError **error)
{
	static const char *const endings[] = { "", "-wal" };
	g_autofree char *database = store_database_path(backup->store);
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		g_autofree char *from = g_strconcat(database, endings[i], NULL);
		g_autofree char *to = g_strconcat(backup->folder, "/" DAMAGED_DATABASE, endings[i], NULL);
		if (access(from, F_OK) == 0 && !copy_file(from, to, error))
			return false;
	}

	g_ptr_array_set_size(backup->problems, 0);
	g_ptr_array_add(
		backup->problems,
		g_strdup_printf("%s is corrupt or lost, so this copy cannot be served: it has "
	                    "the logs, and what is left of the database as " DAMAGED_DATABASE,
	                    database));
	return copy_every_log(backup, error);
}

static bool sync_everything(const char *folder, GError **error)
{
	int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return store_fail_errno(error, "open", folder);
	bool synced = syncfs(descriptor) == 0 || store_fail_errno(error, "write", folder);
	close(descriptor);
	return synced;
}

static bool make_empty_folder(const char *folder, GError **error)
{
	if (g_mkdir_with_parents(folder, 0700) != 0)
		return store_fail_errno(error, "make", folder);
	g_autoptr(GDir) names = g_dir_open(folder, 0, error);
	return names &&
	       (!g_dir_read_name(names) ||
	        fail(error, ERROR_INPUT, "%s is not empty; a backup needs a new folder", folder));
}

bool store_backup(Store *store, const char *destination, int64_t *builds, GPtrArray *problems,
                  GError **error)
{
	if (!make_empty_folder(destination, error))
		return false;

	Backup backup = { .store = store, .folder = destination, .problems = problems };
	g_autofree char *path = g_build_filename(destination, STORE_DATABASE, NULL);
	g_autofree char *partial = g_strconcat(path, ".partial", NULL);
	if (!store_is_corrupt(store) && !copy_snapshot(&backup, partial, builds, error))
		return false;

	if (store_is_corrupt(store)) {
		*builds = 0;
		remove(partial);
		return copy_remains(&backup, error) && sync_everything(destination, error);
	}

	if (!sync_everything(destination, error))
		return false;
	if (rename(partial, path) != 0)
		return store_fail_errno(error, "write", path);
	return store_sync(destination, error);
}
