#include "store/hooks.h"

#include "store/sql.h"

#define SIBLING_SECONDS 3600

Build *hooks_find_job(Db *db, const char *project, const char *job_id)
{
	return builds_get(db,
	                  db_integer(db, "SELECT build FROM hook_jobs WHERE project = ? AND job_id = ?",
	                             sql_text(project), sql_text(job_id)));
}

bool hooks_made_build(Db *db, int64_t build)
{
	return db_integer(db, "SELECT 1 FROM hook_jobs WHERE build = ?", sql_int(build));
}

void hooks_put_job(Db *db, int64_t build, const char *job_id, int64_t run)
{
	db_run(db,
	       "INSERT OR IGNORE INTO hook_jobs (build, project, job_id, run)"
	       " SELECT id, project, ?2, ?3 FROM builds WHERE id = ?1",
	       sql_int(build), sql_text(job_id), sql_id(run));
}

Build *hooks_find_run(Db *db, const Build *sent, int64_t run)
{
	return builds_get(
		db,
		db_integer(db,
	               "SELECT id FROM builds CROSS JOIN hook_jobs ON build = id WHERE commit_id = ?"
	               " AND builds.project = ? AND run = ? AND +variant NOT NULL LIMIT 1",
	               sql_text(sent->commit), sql_text(sent->project), sql_int(run)));
}

bool hooks_claim_step(Db *db, int64_t build, const char *step)
{
	return db_run(db, "INSERT OR IGNORE INTO build_steps (build, step) VALUES (?, ?)",
	              sql_int(build), sql_text(step));
}

double hooks_rate_limit(Db *db, const char *account)
{
	int64_t left = db_integer(db, "SELECT max(until - ?, 0) FROM rate_limits WHERE account = ?",
	                          sql_int(g_get_real_time() / 1000), sql_text(account));
	return (double)left / 1000;
}

void hooks_put_rate_limit(Db *db, const char *account, double seconds)
{
	db_run(db, "INSERT OR REPLACE INTO rate_limits (account, until) VALUES (?, ?)",
	       sql_text(account), sql_int(g_get_real_time() / 1000 + (int64_t)(seconds * 1000)));
}

Build *pulls_find_sibling(Db *db, const Build *build)
{
	return builds_get(db,
	                  db_integer(db,
	                             "SELECT max(id) FROM builds WHERE commit_id = ?1 AND project = ?2"
	                             " AND pull NOT NULL AND (?3 IS NULL OR branch = ?3)"
	                             " AND time > strftime('%s') - ?4",
	                             sql_text(build->commit), sql_text(build->project),
	                             sql_text(build->branch), sql_int(SIBLING_SECONDS)));
}

bool pulls_ever_failed(Db *db, const char *project, int64_t pull)
{
	return db_integer(db,
	                  "SELECT 1 FROM builds WHERE project = ? AND pull = ? AND status = 'failed'",
	                  sql_text(project), sql_int(pull));
}

PullComment pulls_get_comment(Db *db, const char *project, int64_t pull)
{
	PullComment comment = { 0 };
	g_autoptr(Rows) rows =
		db_query(db, "SELECT comment, digest FROM pull_comments WHERE project = ? AND pull = ?",
	             sql_text(project), sql_int(pull));
	if (rows_next(rows)) {
		comment.id = rows_int(rows, 0);
		g_strlcpy(comment.digest, rows_text(rows, 1), sizeof comment.digest);
	}
	return comment;
}

void pulls_put_comment(Db *db, const char *project, int64_t pull, const PullComment *comment)
{
	db_run(
		db,
		"INSERT OR REPLACE INTO pull_comments (project, pull, comment, digest) VALUES (?, ?, ?, ?)",
		sql_text(project), sql_int(pull), sql_int(comment->id), sql_text(comment->digest));
}
