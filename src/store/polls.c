#include "store/polls.h"

#include "store/sql.h"

PollState polls_get(Db *db, const char *project)
{
	g_autoptr(Rows) rows =
		db_query(db, "SELECT first_look, last_look, backfill_days FROM polls WHERE project = ?",
	             sql_text(project));
	if (!rows_next(rows))
		return (PollState){ 0 };
	return (PollState){ rows_int(rows, 0), rows_int(rows, 1), rows_int(rows, 2) };
}

void polls_put(Db *db, const char *project, const PollState *state)
{
	db_run(db,
	       "INSERT OR REPLACE INTO polls (project, first_look, last_look, backfill_days)"
	       " VALUES (?, ?, ?, ?)",
	       sql_text(project), sql_int(state->first_look), sql_int(state->last_look),
	       sql_int(state->backfill_days));
}

bool polls_has_run(Db *db, const char *project, int64_t run, const char *mark)
{
	return db_integer(db, "SELECT 1 FROM polled_runs WHERE project = ? AND run = ? AND mark = ?",
	                  sql_text(project), sql_int(run), sql_text(mark));
}

void polls_put_run(Db *db, const char *project, int64_t run, const char *mark, int64_t time)
{
	db_run(db, "INSERT OR REPLACE INTO polled_runs (project, run, mark, time) VALUES (?, ?, ?, ?)",
	       sql_text(project), sql_int(run), sql_text(mark), sql_int(time));
}

void polls_forget_runs(Db *db, const char *project, int64_t before)
{
	db_run(db, "DELETE FROM polled_runs WHERE project = ? AND time < ?", sql_text(project),
	       sql_int(before));
}

bool polls_is_backfill(Db *db, int64_t build)
{
	return db_integer(db, "SELECT backfill FROM hook_jobs WHERE build = ?", sql_int(build));
}

void polls_mark_backfill(Db *db, int64_t build)
{
	db_run(db, "UPDATE hook_jobs SET backfill = 1 WHERE build = ?", sql_int(build));
}
