#include "daemon/tasks/branches.h"

#include "daemon/folders.h"
#include "daemon/tasks/suggest.h"
#include "history/history.h"
#include "store/branches.h"
#include "store/times.h"

#define FRESH_SECONDS 10

static bool is_stale(Store *store, const char *project)
{
	g_autoptr(Db) db = store_read(store);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, project);
	BranchTip tip = branches_get_tip(graph, commit_graph_main_name(graph));
	return tip.hash && time_now() - tip.time >= FRESH_SECONDS;
}

void branches_ask(Service *service, const char *project)
{
	const ProjectConfig *config = config_find_project(service->config, project);
	if (!config || !config->repository || !is_stale(service->store, project))
		return;

	g_autoptr(Db) db = store_write_lazily(service->store);
	queue_add(db, &(Task){ .lane = LANE_SOURCE,
	                       .kind = TASK_BRANCHES,
	                       .key = project,
	                       .project = project,
	                       .payload = project });
	db_commit(db, NULL);
}

bool branches_run(TaskRun *run, GError **error)
{
	Service *service = run->service;
	const ProjectConfig *project = config_find_project(service->config, run->task->payload);
	int64_t known = branches_mark(service->store);

	/* An origin that is down is asked again soon enough. */
	if (!project || !project->repository || !source_update(service, project, 0))
		return true;

	g_autofree char *mirror = project_folder(service, project->name, FOLDER_MIRROR);
	return history_follow_main(service->store, project->name, mirror, known, error);
}
