#include "store/runners.h"

#include "store/sql.h"
#include "store/times.h"

/* For clocks that differ. */
#define SLACK_SECONDS "5"

/* The builds of project ?1 at commit ?2 in round ?3. */
#define OF_THE_ROUND \
	" FROM builds INDEXED BY builds_by_commit LEFT JOIN runners ON runners.build = id" \
	" WHERE project = ?1 AND commit_id = ?2 AND round = ?3 AND attempt NOT NULL"
#define IS_HOOKED " EXISTS (SELECT 1 FROM hook_jobs WHERE hook_jobs.build = id)"

void runners_put(Db *db, int64_t build, const RunnerTurn *turn)
{
	if (!turn->name || !*turn->name)
		return;
	db_run(
		db,
		"INSERT INTO runners (build, name, started, ended) VALUES (?1, ?2, ?3, ?4)"
		" ON CONFLICT DO UPDATE SET started = coalesce(?3, started), ended = coalesce(?4, ended)",
		sql_int(build), sql_text(turn->name), sql_id(turn->started), sql_id(turn->ended));
}

Build *runners_find_uploaded(Db *db, const Build *hooked, const RunnerTurn *turn)
{
	/* A job that uploads under several names is no one of them. */
	int64_t id = db_integer(
		db,
		"SELECT iif(count(*) = 1, max(id), 0)" OF_THE_ROUND " AND NOT" IS_HOOKED " AND name = ?4"
		" AND (?5 IS NULL OR ?6 IS NULL OR"
		" coalesce(job_time, time) BETWEEN ?5 - " SLACK_SECONDS " AND ?6 + " SLACK_SECONDS ")",
		sql_text(hooked->project), sql_text(hooked->commit), sql_text(hooked->round),
		sql_text(turn->name), sql_id(turn->started), sql_id(turn->ended));
	if (id)
		return builds_get(db, id);

	id = db_integer(db,
	                "SELECT min(id)" OF_THE_ROUND " AND NOT" IS_HOOKED
	                " AND job = ?4 AND coalesce(name = ?5, 1)",
	                sql_text(hooked->project), sql_text(hooked->commit), sql_text(hooked->round),
	                sql_text(hooked->job), sql_text(turn->name));
	return builds_get(db, id);
}

Build *runners_find_hooked(Db *db, const Build *upload, const char *runner)
{
	/* No slack after the job's end, since the runner's next job may upload at once. */
	int64_t time = upload->job_time ? upload->job_time : time_now();
	int64_t id = db_integer(db,
	                        "SELECT max(id)" OF_THE_ROUND " AND" IS_HOOKED
	                        " AND name = ?4 AND ?5 BETWEEN started AND ended",
	                        sql_text(upload->project), sql_text(upload->commit),
	                        sql_text(upload->round), sql_text(runner), sql_int(time));
	return builds_get(db, id);
}
