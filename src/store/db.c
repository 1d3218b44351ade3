/* One connection: its statements and its first error. */
#include "store/connection.h"

#include <errno.h>

#define BUSY_MILLISECONDS 30000
#define MOST_IDLE_STATEMENTS 128

struct Rows {
	Db *db;
	sqlite3_stmt *statement; /* NULL after an error */
	bool ended;
};

SqlValue sql_int(int64_t integer)
{
	return (SqlValue){ .type = SQL_INT, .integer = integer };
}

SqlValue sql_id(int64_t id)
{
	return (SqlValue){ .type = id ? SQL_INT : SQL_NULL, .integer = id };
}

SqlValue sql_text(const char *text)
{
	return (SqlValue){ .type = text ? SQL_TEXT : SQL_NULL, .text = text };
}

void db_fail(Db *db, GError *error)
{
	if (db->error)
		g_error_free(error);
	else
		db->error = error;
}

bool db_check(Db *db, GError **error)
{
	if (db->error)
		g_propagate_error(error, g_error_copy(db->error));
	return !db->error;
}

static bool is_out_of_space(Db *db, int result)
{
	int cause = sqlite3_system_errno(db->handle);
	bool from_system = result == SQLITE_IOERR || result == SQLITE_CANTOPEN;
	return result == SQLITE_FULL || (from_system && (cause == ENOSPC || cause == EDQUOT));
}

bool db_accept(Db *db, int result)
{
	if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
		return true;

	if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB) {
		g_atomic_int_set(&db->store->corrupt, true);
		db_fail(db,
		        g_error_new(BUILDLENS_ERROR, ERROR_SYSTEM,
		                    "%s/" STORE_DATABASE " is corrupt (%s). To restore, move the folder "
		                    "away and put a backup in its place",
		                    db->store->folder, sqlite3_errstr(result)));
		return false;
	}

	ErrorCode code = result == SQLITE_BUSY ? ERROR_TIMEOUT : ERROR_SYSTEM;
	if (is_out_of_space(db, result))
		db_fail(db, g_error_new(BUILDLENS_ERROR, ERROR_NO_SPACE, "the data folder's disk is full"));
	else
		db_fail(db, g_error_new(BUILDLENS_ERROR, code, "%s/" STORE_DATABASE ": %s",
		                        db->store->folder, sqlite3_errmsg(db->handle)));
	return false;
}

void db_script(Db *db, const char *sql)
{
	if (!db->error)
		db_accept(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

static void finalize(void *statement)
{
	sqlite3_finalize(statement);
}

Db *db_connect(Store *store, const char *path, int flags)
{
	Db *db = g_new0(Db, 1);
	db->store = store;
	db->idle_statements = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, finalize);
	db->files_made = g_ptr_array_new_with_free_func(g_free);
	db->files_given_up = g_ptr_array_new_with_free_func(g_free);
	if (db_accept(db, sqlite3_open_v2(path, &db->handle, flags | SQLITE_OPEN_NOMUTEX, NULL)))
		sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
	return db;
}

void db_disconnect(Db *db)
{
	g_hash_table_unref(db->idle_statements);
	g_ptr_array_unref(db->files_made);
	g_ptr_array_unref(db->files_given_up);
	g_clear_error(&db->error);
	sqlite3_close(db->handle);
	g_free(db);
}

static sqlite3_stmt *prepare(Db *db, const char *sql)
{
	void *idle = NULL;
	if (g_hash_table_steal_extended(db->idle_statements, sql, NULL, &idle))
		return idle;
	sqlite3_stmt *statement = NULL;
	db_accept(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL));
	return statement;
}

Rows *db_query_values(Db *db, const char *sql, const SqlValue *values, size_t count)
{
	Rows *rows = g_new0(Rows, 1);
	rows->db = db;
	rows->statement = db->error ? NULL : prepare(db, sql);
	for (int i = 0; rows->statement && i < (int)count; i++) {
		if (values[i].type == SQL_INT)
			db_accept(db, sqlite3_bind_int64(rows->statement, i + 1, values[i].integer));
		else
			db_accept(db, sqlite3_bind_text(rows->statement, i + 1, values[i].text, -1,
			                                SQLITE_TRANSIENT));
	}
	return rows;
}

bool rows_next(Rows *rows)
{
	if (rows->ended || rows->db->error)
		return false;
	int result = sqlite3_step(rows->statement);
	db_accept(rows->db, result);
	rows->ended = result != SQLITE_ROW;
	return !rows->ended;
}

int64_t rows_int(Rows *rows, int column)
{
	return sqlite3_column_int64(rows->statement, column);
}

const char *rows_text(Rows *rows, int column)
{
	return (const char *)sqlite3_column_text(rows->statement, column);
}

cJSON *rows_json(Rows *rows, int column)
{
	const char *text = rows_text(rows, column);
	cJSON *json = text ? json_parse(text, strlen(text), NULL) : NULL;
	if (text && !json)
		db_fail(rows->db,
		        g_error_new(BUILDLENS_ERROR, ERROR_SYSTEM, "the database holds damaged JSON"));
	return json;
}

void rows_free(Rows *rows)
{
	GHashTable *idle = rows->db->idle_statements;
	if (rows->statement) {
		sqlite3_reset(rows->statement);
		sqlite3_clear_bindings(rows->statement);
		if (g_hash_table_size(idle) >= MOST_IDLE_STATEMENTS)
			g_hash_table_remove_all(idle);
		g_hash_table_replace(idle, (char *)sqlite3_sql(rows->statement), rows->statement);
	}
	g_free(rows);
}

int64_t db_integer_values(Db *db, const char *sql, const SqlValue *values, size_t count)
{
	g_autoptr(Rows) rows = db_query_values(db, sql, values, count);
	int64_t first = rows_next(rows) ? rows_int(rows, 0) : 0;
	while (rows_next(rows))
		continue;
	return first;
}

int64_t db_run_values(Db *db, const char *sql, const SqlValue *values, size_t count)
{
	db_integer_values(db, sql, values, count);
	return db->error ? 0 : sqlite3_changes64(db->handle);
}
