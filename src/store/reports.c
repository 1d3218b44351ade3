/* A build's report: its head in `reports`, and its causes in `failures`. */
#include "store/builds.h"

#include "report/json.h"
#include "report/mask.h"
#include "secrets/mask.h"
#include "store/failures.h"
#include "store/queue.h"
#include "store/sql.h"

G_STATIC_ASSERT(BUILD_MAX_CAUSES == FAILURE_IDS_PER_BUILD);

cJSON *builds_get_report_json(Db *db, int64_t id)
{
	g_autoptr(Rows) head = db_query(db, "SELECT json FROM reports WHERE build = ?", sql_int(id));
	cJSON *json = rows_next(head) ? rows_json(head, 0) : NULL;
	if (!json)
		return NULL;
	cJSON *causes = cJSON_GetObjectItemCaseSensitive(json, "causes");
	g_autoptr(Rows) rows = db_query(db,
	                                "SELECT json FROM failures JOIN failure_details ON failure = id"
	                                " WHERE build = ? ORDER BY id DESC",
	                                sql_int(id));
	while (rows_next(rows))
		cJSON_AddItemToArray(causes, rows_json(rows, 0));
	return json;
}

Report *builds_get_report(Db *db, int64_t id)
{
	g_autoptr(cJSON) json = builds_get_report_json(db, id);
	GError *error = NULL;
	Report *report = json ? report_from_json(json, &error) : NULL;
	if (error)
		db_fail(db, error);
	return report;
}

static void put_head(Db *db, int64_t id, const Report *report)
{
	g_autoptr(GPtrArray) no_causes = g_ptr_array_new();
	Report head = *report;
	head.causes = no_causes;
	head.truncated |= report->causes->len > BUILD_MAX_CAUSES;
	g_autoptr(cJSON) json = report_to_json(&head);
	report_mask_json(json); /* its notes may quote git or a launcher */
	g_autofree char *text = json_print(json, false);
	db_run(db, "INSERT OR REPLACE INTO reports (build, json) VALUES (?, ?)", sql_int(id),
	       sql_text(text));
}

void builds_rewrite_report(Db *db, int64_t id, const Report *report)
{
	put_head(db, id, report);
	failures_delete(db, id);
	failures_add(db, id, report);
	db_run(db,
	       "UPDATE builds SET report_bytes = (SELECT length(json) FROM reports WHERE build = ?1) +"
	       " (SELECT coalesce(sum(length(json) + length(symbols) + length(words)), 0)"
	       " FROM failures JOIN failure_details ON failure = failures.id WHERE build = ?1)"
	       " WHERE id = ?1",
	       sql_int(id));
	builds_queue(db, id, TASK_FOLLOW_UP);
}

/* Between the runner and the service, one that proved a fix beats one that could not decide. */
static bool may_replace(const Build *build, const Report *report, Stage stage)
{
	bool was_proven = build->verdict == VERDICT_PROVEN,
		 is_proven = report->verdict == VERDICT_PROVEN;
	Verdict of_service = stage == STAGE_PROVEN ? report->verdict : build->verdict;
	if (stage >= STAGE_RUNNER && stage != build->stage && was_proven != is_proven &&
	    of_service != VERDICT_REFUTED)
		return is_proven;
	return stage >= build->stage;
}

bool builds_put_report(Db *db, const Build *build, const Report *report, Stage stage)
{
	g_autoptr(Build) now = builds_get(db, build->id);
	if (!now || now->log.version != build->log.version || !may_replace(now, report, stage) ||
	    (now->sent_status != build->sent_status && now->sent_status != report->status))
		return false;
	db_run(db,
	       "UPDATE builds SET state = 'done', error = NULL, status = ?, stage = ?, verdict = ?"
	       " WHERE id = ?",
	       sql_text(status_name(report->status)), sql_text(stage_name(stage)),
	       sql_text(verdict_name(report->verdict)), sql_int(build->id));
	queue_drop(db, TASK_ANALYSE, build->id);
	builds_rewrite_report(db, build->id, report);
	return true;
}

Report *build_report_without_log(const char *title, const char *why, const char *remedy)
{
	g_autofree char *masked = secrets_mask(why);
	Report *report = report_new();
	Cause *cause = report_new_cause(report);
	cause->title = report_keep(report, title);
	cause->message = report_keep(report, masked);
	cause->advice = report_format(report, "%s. %s", masked, remedy);
	cause->fingerprint = BUILD_NO_LOG_FINGERPRINT;
	g_ptr_array_add(report->causes, cause);
	report->status = STATUS_FAILED;
	return report;
}

void builds_put_error(Db *db, int64_t id, const char *message)
{
	bool failed = db_integer(db,
	                         "UPDATE builds SET state = 'error', error = ? WHERE id = ?"
	                         " AND stage IS NULL RETURNING status = 'failed'",
	                         sql_text(message), sql_int(id));
	builds_touch(db, id);
	if (!failed)
		return;
	g_autoptr(Report) report =
		build_report_without_log("the job failed, and its log could not be analysed", message,
	                             "The log is kept as it came.");
	builds_rewrite_report(db, id, report);
}
