/* The insides of a Store and a Db. */
#pragma once

#include "store/queue.h"
#include "store/sql.h"

#include <sqlite3.h>

#define STORE_DATABASE "buildlens.db"

/* A connection, and the transaction that it is in. */
struct Db {
	Store *store;
	sqlite3 *handle;
	GHashTable *idle_statements; /* of sqlite3_stmt, by their text */
	GError *error;
	unsigned lanes_added_to;   /* a bit for each Lane */
	GPtrArray *files_made;     /* paths to remove after a rollback */
	GPtrArray *files_given_up; /* paths to remove after a commit */
};

struct Store {
	char *folder;
	int service_lock; /* a descriptor, or -1 */
	int corrupt;      /* atomic */
	GMutex writer_lock;
	GMutex durable_lock; /* taken first, so that a crowd of uploads cannot starve the workers */
	bool durable;        /* the writer holds it */
	Db *writer;
	GAsyncQueue *idle_readers;
	void (*wake)(Lane lane, void *data);
	void *wake_data;
};

/* Never NULL: a connection that cannot be opened holds an error. */
Db *db_connect(Store *store, const char *path, int flags);
void db_disconnect(Db *db);

/* Runs statements that take no values. */
void db_script(Db *db, const char *sql);
/* Records the connection's error unless `result` is a success. */
bool db_accept(Db *db, int result);

typedef enum {
	STORE_FORMAT_EMPTY,
	STORE_FORMAT_OLDER,
	STORE_FORMAT_CURRENT,
} StoreFormat;

/* Refuses a database that is not ours, or is a later version's. Writes nothing. */
bool migrations_check(Db *db, StoreFormat *format, GError **error);
bool migrations_apply(Store *store, GError **error);

char *store_database_path(const Store *store);

/* An error for errno: ERROR_NO_SPACE for a full disk. Returns false. */
bool store_fail_errno(GError **error, const char *what, const char *path);
/* Puts a file, or a folder's list of names, on the disk. */
bool store_sync(const char *path, GError **error);
