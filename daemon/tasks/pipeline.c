#include "daemon/tasks/pipeline.h"

#include "daemon/routes/hooks.h"
#include "daemon/tasks/branches.h"
#include "daemon/tasks/comment.h"
#include "daemon/tasks/prove.h"
#include "daemon/tasks/pull.h"
#include "daemon/tasks/suggest.h"
#include "store/hooks.h"

#include <inttypes.h>

Build *task_load_build(const TaskRun *run, const ProjectConfig **project)
{
	g_autoptr(Db) db = store_read(run->service->store);
	g_autoptr(Build) build = builds_get(db, run->task->build);
	*project = build ? config_find_project(run->service->config, build->project) : NULL;
	return *project ? g_steal_pointer(&build) : NULL;
}

/* The source is looked at again when there is another log or another way to the commit, and when
 * a log that could not be analysed has been after all. */
static bool claim_source(Db *db, const Build *build)
{
	g_autofree char *step = g_strdup_printf(TASK_SOURCE " %" PRId64 " %" PRId64 " %s",
	                                        build->error ? 0 : build->log.version, build->pull,
	                                        build->built_commit ? build->built_commit : "");
	return hooks_claim_step(db, build->id, step);
}

static void follow_up(Service *service, Db *db, const Build *build)
{
	const ProjectConfig *project = config_find_project(service->config, build->project);
	if (!project)
		return;
	if (project->repository && claim_source(db, build))
		queue_for_build(db, LANE_SOURCE, TASK_SOURCE, build->id);
	if (!project->comment)
		return;
	if (!build->pull && hooks_claim_step(db, build->id, TASK_PULL))
		queue_for_build(db, LANE_NETWORK, TASK_PULL, build->id);
	/* People are told of a comment's first text only, so that waits for the history and the patch.
	 */
	if (build->pull && !queue_has(db, TASK_SOURCE, build->id))
		comment_queue(db, build);
}

static const TaskKind tasks[] = {
	{ TASK_HOOK, hook_run, HOOK_TRIES },
	{ TASK_PULL, pull_run, 4 },
	{ TASK_SOURCE, suggest_run, SOURCE_TRIES },
	{ TASK_PROOF, prove_run, PROOF_TRIES },
	{ TASK_COMMENT, comment_run, 8 },
	{ TASK_BRANCHES, branches_run, 1 },
	{ 0 },
};

const ServicePart part_pipeline = {
	.routes = hook_routes,
	.tasks = tasks,
	.follow_up = follow_up,
};
