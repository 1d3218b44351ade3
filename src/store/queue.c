#include "store/queue.h"

#include "secrets/mask.h"
#include "store/builds.h"
#include "store/connection.h"
#include "store/times.h"

/* The tasks of lane ?1 that may start once they are due. ?3 is lane_tasks_per_project. */
#define WAITING_IN_LANE \
	" FROM tasks AS task WHERE state = 'waiting' AND lane = ?1 AND project NOT IN" \
	" (SELECT project FROM tasks WHERE state = 'running' AND lane = ?1 AND ?3 > 0" \
	"  GROUP BY project HAVING count(*) >= ?3) AND NOT EXISTS" \
	" (SELECT 1 FROM tasks WHERE kind = task.kind AND key = task.key AND state = 'running')"

static SqlValue due_in(double seconds)
{
	return sql_int(g_get_real_time() / 1000 + (int64_t)(seconds * 1000));
}

const char *lane_name(Lane lane)
{
	static const char *const names[LANE_COUNT] = { "analysis", "network", "source", "proof" };
	return names[lane];
}

int lane_tasks_per_project(Lane lane)
{
	/* A project's source tasks share its mirror and its cache. */
	static const int counts[LANE_COUNT] = { [LANE_NETWORK] = 4, [LANE_SOURCE] = 1 };
	return counts[lane];
}

void queue_add(Db *db, const Task *task)
{
	db_run(db,
	       "INSERT INTO tasks (lane, kind, key, build, payload, state, due, project)"
	       " SELECT ?1, ?2, ?3, ?4, ?5, 'waiting', ?6,"
	       " coalesce(?7, (SELECT project FROM builds WHERE id = ?4), '') WHERE NOT EXISTS"
	       " (SELECT 1 FROM tasks WHERE kind = ?2 AND key = ?3 AND state = 'waiting')",
	       sql_text(lane_name(task->lane)), sql_text(task->kind), sql_text(task->key),
	       sql_id(task->build), sql_text(task->payload), due_in(task->delay),
	       sql_text(task->project));
	db->lanes_added_to |= 1U << task->lane;
}

void queue_for_build(Db *db, Lane lane, const char *kind, int64_t build)
{
	g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT, build);
	queue_add(db, &(Task){ .lane = lane, .kind = kind, .key = key, .build = build });
}

int64_t queue_length(Db *db, Lane lane)
{
	return db_integer(db,
	                  "SELECT count(*) FROM tasks WHERE state IN ('waiting', 'running')"
	                  " AND lane = ?",
	                  sql_text(lane_name(lane)));
}

int64_t queue_count_set_aside(Db *db)
{
	return db_integer(db, "SELECT count(*) FROM tasks WHERE state = 'set-aside'");
}

cJSON *queue_list_set_aside(Db *db)
{
	cJSON *tasks = cJSON_CreateArray();
	g_autoptr(Rows) rows = db_query(db, "SELECT id, kind, build, due / 1000, error FROM tasks"
	                                    " WHERE state = 'set-aside' ORDER BY due DESC LIMIT 1000");
	while (rows_next(rows)) {
		cJSON *task = json_append_object(tasks);
		json_put_id(task, "id", rows_int(rows, 0));
		json_put_string(task, "kind", rows_text(rows, 1));
		json_put_string(task, "build", rows_text(rows, 2));
		json_put_time(task, "time", rows_int(rows, 3));

		g_autofree char *error = secrets_mask(rows_text(rows, 4));
		json_put_string(task, "error", error);
	}
	return tasks;
}

bool queue_has(Db *db, const char *kind, int64_t build)
{
	return db_integer(db,
	                  "SELECT 1 FROM tasks WHERE build = ? AND kind = ? AND state != 'set-aside'",
	                  sql_int(build), sql_text(kind));
}

bool queue_has_key(Db *db, const char *kind, const char *key)
{
	return db_integer(db, "SELECT 1 FROM tasks WHERE kind = ? AND key = ? AND state != 'set-aside'",
	                  sql_text(kind), sql_text(key));
}

bool queue_works_on_project(Db *db, const char *project)
{
	return db_integer(
		db, "SELECT 1 FROM tasks WHERE state = 'running' AND lane != 'analysis' AND project = ?",
		sql_text(project));
}

void queue_drop(Db *db, const char *kind, int64_t build)
{
	db_run(db, "DELETE FROM tasks WHERE build = ? AND kind = ?", sql_int(build), sql_text(kind));
}

double queue_time_to_next(Db *db, Lane lane, double most)
{
	g_autoptr(Rows) rows =
		db_query(db, "SELECT due - ?2" WAITING_IN_LANE " ORDER BY due LIMIT 1",
	             sql_text(lane_name(lane)), due_in(0), sql_int(lane_tasks_per_project(lane)));
	return rows_next(rows) ? CLAMP(rows_int(rows, 0) / 1000.0, 0, most) : most;
}

Task *queue_claim(Db *db, Lane lane)
{
	g_autoptr(Rows) rows =
		db_query(db,
	             "UPDATE tasks SET state = 'running' WHERE id ="
	             " (SELECT id" WAITING_IN_LANE " AND due <= ?2 ORDER BY due LIMIT 1)"
	             " RETURNING id, kind, key, build, payload, tries",
	             sql_text(lane_name(lane)), due_in(0), sql_int(lane_tasks_per_project(lane)));
	if (!rows_next(rows))
		return NULL;
	Task *task = g_new0(Task, 1);
	task->lane = lane;
	task->id = rows_int(rows, 0);
	task->kind = g_strdup(rows_text(rows, 1));
	task->key = g_strdup(rows_text(rows, 2));
	task->build = rows_int(rows, 3);
	task->payload = g_strdup(rows_text(rows, 4));
	task->tries = rows_int(rows, 5);
	return task;
}

void task_free(Task *task)
{
	g_free((char *)task->kind);
	g_free((char *)task->key);
	g_free((char *)task->payload);
	g_free(task);
}

void queue_finish(Db *db, const Task *task)
{
	db_run(db, "DELETE FROM tasks WHERE id = ?", sql_int(task->id));
}

void queue_put_back(Db *db, const Task *task, double delay)
{
	db_run(db, "UPDATE tasks SET state = 'waiting', due = ? WHERE id = ?", due_in(delay),
	       sql_int(task->id));
}

void queue_retry(Db *db, const Task *task, double delay, const char *why)
{
	queue_put_back(db, task, delay);
	db_run(db, "UPDATE tasks SET tries = tries + 1, error = ? WHERE id = ?", sql_text(why),
	       sql_int(task->id));
}

/* A build whose analysis is set aside must not look as if it were still to come. */
static void set_aside(Db *db, int64_t task, const char *why)
{
	int64_t build = db_integer(db,
	                           "UPDATE tasks SET state = 'set-aside', error = ?, due = ?"
	                           " WHERE id = ? RETURNING iif(kind = '" TASK_ANALYSE "', build, 0)",
	                           sql_text(why), due_in(0), sql_int(task));
	if (build)
		builds_put_error(db, build, why);
}

void queue_set_aside(Db *db, const Task *task, const char *why)
{
	set_aside(db, task->id, why);
}

void queue_note_crash(Db *db, int64_t task, const char *why)
{
	int64_t crashes = db_integer(db,
	                             "UPDATE tasks SET state = 'waiting', crashes = crashes + 1,"
	                             " error = ?, due = ? WHERE id = ? RETURNING crashes",
	                             sql_text(why), due_in(0), sql_int(task));
	if (crashes >= TASK_MAX_CRASHES)
		set_aside(db, task, why);
}

void queue_recover(Db *db)
{
	/* Analysis has a process of its own, so it is never what brought the service down. */
	db_run(db, "UPDATE tasks SET state = 'waiting' WHERE state = 'running'"
	           " AND kind = '" TASK_ANALYSE "'");
	for (int64_t task; (task = db_integer(db, "SELECT id FROM tasks WHERE state = 'running'"));)
		queue_note_crash(db, task, "the service died while this task was running");
}

int64_t queue_revive(Db *db)
{
	db_run(db,
	       "UPDATE builds SET state = 'queued', error = NULL WHERE state = 'error' AND id IN"
	       " (SELECT build FROM tasks WHERE state = 'set-aside' AND kind = '" TASK_ANALYSE "')");
	db->lanes_added_to = ~0U;
	return db_run(db, "UPDATE tasks SET state = 'waiting', tries = 0, crashes = 0"
	                  " WHERE state = 'set-aside'");
}
