/* The tasks that turn a stored log into a report, and tell the other parts about it. */
#include "daemon/tasks/analyse_child.h"

static Build *load_build(const TaskRun *run, GError **error)
{
	g_autoptr(Db) db = store_read(run->service->store);
	Build *build = builds_get(db, run->task->build);
	db_check(db, error);
	return build;
}

static void tell_parts(Service *service, Db *db, int64_t id)
{
	queue_drop(db, TASK_FOLLOW_UP, id);
	g_autoptr(Build) build = builds_get(db, id);
	for (const ServicePart *const *part = service_parts; *part; part++)
		if (build && build->state != BUILD_QUEUED && (*part)->follow_up)
			(*part)->follow_up(service, db, build);
}

static bool analyse(TaskRun *run, GError **error)
{
	g_autoptr(Build) build = load_build(run, error);
	if (!build || build->stage != STAGE_NONE)
		return !*error;
	g_autoptr(Report) report = analyse_in_child(run, build, error);
	if (!report)
		return false;
	service_count(run->service, "builds_analysed_total", "status", status_name(report->status));
	g_autoptr(Db) db = store_write_lazily(run->service->store);
	run->finished = builds_put_report(db, build, report, STAGE_ANALYSED);
	/* Under load, each further turn at the database would wait behind an upload. */
	if (run->finished)
		tell_parts(run->service, db, build->id);
	return db_commit(db, error);
}

static bool follow_up(TaskRun *run, GError **error)
{
	g_autoptr(Db) db = store_write_lazily(run->service->store);
	tell_parts(run->service, db, run->task->build);
	run->finished = true;
	return db_commit(db, error);
}

static const TaskKind tasks[] = {
	{ TASK_ANALYSE, analyse, 5 },
	{ TASK_FOLLOW_UP, follow_up, 5 },
	{ 0 },
};

const ServicePart part_analysis = { .tasks = tasks };
