#include "store/steps.h"

#include "store/sql.h"

static SqlValue key_of(const Build *sent)
{
	return sql_text(sent->step_key ? sent->step_key : sent->key);
}

StoredStep steps_find(Db *db, const Build *sent)
{
	g_autoptr(Rows) rows = db_query(db,
	                                "SELECT steps.id, build, steps.status NOT NULL FROM steps"
	                                " CROSS JOIN builds ON builds.id = build"
	                                " WHERE key = ? AND project = ?",
	                                key_of(sent), sql_text(sent->project));
	if (!rows_next(rows))
		return (StoredStep){ 0 };
	return (StoredStep){ rows_int(rows, 0), rows_int(rows, 1), rows_int(rows, 2) };
}

void steps_put(Db *db, int64_t build, const Build *sent)
{
	const char *status = sent->started ? NULL : status_name(sent->status);
	db_run(db, "INSERT OR REPLACE INTO steps (id, build, key, name, status) VALUES (?, ?, ?, ?, ?)",
	       sql_id(steps_find(db, sent).id), sql_int(build), key_of(sent), sql_text(sent->step),
	       sql_text(status));
}

bool steps_are_running(Db *db, int64_t build)
{
	return db_integer(db, "SELECT 1 FROM steps WHERE build = ? AND status IS NULL", sql_int(build));
}
