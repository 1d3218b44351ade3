/* A data folder: one SQLite database, and the logs beside it. Any thread may use a Store.
 *
 * All work happens in a transaction, a Db. A Db remembers its first error and does nothing from
 * then on, so a caller checks once, at the end:
 *
 *     g_autoptr(Db) db = store_write(store);
 *     builds_put_report(db, build, report, STAGE_SUGGESTED);
 *     queue_add(db, &task);
 *     return db_commit(db, error);
 */
#pragma once

#include "base/base.h"

typedef struct Store Store;
typedef struct Db Db;

typedef enum {
	STORE_COPY,  /* like the next, but an older or corrupt database is opened as it is */
	STORE_READ,  /* a folder without a database is ERROR_NOT_FOUND */
	STORE_WRITE, /* makes the folder if need be; works beside a running service */
	STORE_SERVE, /* likewise, and refuses a folder that another service has */
} StoreMode;

/* Applies the migrations schema/NNN-*.sql that are due. Refuses a later version's database, logs
 * whose database is gone, and a folder that an older version is serving. */
Store *store_open(const char *folder, StoreMode mode, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* An absolute path. */
const char *store_folder(const Store *store);

/* Whether any statement so far has found the database damaged. */
bool store_is_corrupt(const Store *store);

/* A snapshot, on a connection that is this thread's until db_end. Never NULL. */
Db *store_read(Store *store);
/* The one writing connection. Others wait for it, so do nothing slow meanwhile, and never ask for
 * it twice. Its commit is on the disk when it returns. Never NULL. */
Db *store_write(Store *store);
/* Likewise, but a power cut may undo the commit. For work that the queue would then do again. */
Db *store_write_lazily(Store *store);

/* False if anything failed so far. A full disk is ERROR_NO_SPACE. */
bool db_check(Db *db, GError **error);
bool db_commit(Db *db, GError **error);
/* Rolls back what was not committed, and gives the connection back. */
void db_end(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_end)
