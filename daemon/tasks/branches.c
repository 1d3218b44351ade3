#include "daemon/tasks/branches.h"

#include "daemon/folders.h"
#include "daemon/tasks/suggest.h"
#include "history/history.h"
#include "history/line.h"
#include "store/branches.h"
#include "store/times.h"

#define FRESH_SECONDS 10
#define LONGEST_WAIT_SECONDS 5
#define LOOK_SECONDS 0.02

/* When the project's repository last told of its main branch; 0 if it never has. */
static int64_t last_answer(Service *service, const char *project)
{
	const ProjectConfig *config = config_find_project(service->config, project);
	if (!config || !config->repository)
		return 0;

	g_autoptr(Db) db = store_read(service->store);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, project);
	return branches_get_tip(graph, commit_graph_main_name(graph)).time;
}

/* The key, which is the payload too, is "PROJECT" for a routine look. It is "PROJECT LANE" where
 * somebody waits for the answer, with an empty lane for the main branch. */
static void add_task(Service *service, const char *project, const char *key)
{
	g_autoptr(Db) db = store_write_lazily(service->store);
	queue_add(db, &(Task){ .lane = LANE_SOURCE,
	                       .kind = TASK_BRANCHES,
	                       .key = key,
	                       .project = project,
	                       .payload = key });
	db_commit(db, NULL);
}

void branches_ask(Service *service, const char *project)
{
	int64_t answered = last_answer(service, project);
	if (answered && time_now() - answered >= FRESH_SECONDS)
		add_task(service, project, project);
}

/* Other names would only fill the queue. */
static bool is_built_side_lane(Store *store, const char *project, const char *lane)
{
	g_autoptr(Db) db = store_read(store);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, project);
	g_autoptr(BranchLine) line =
		branch_line_new(graph, branch_name_of_lane(lane), NULL, LINE_MAX_COMMITS);
	return !line->is_main && line->newest;
}

static bool is_queued(Store *store, const char *key)
{
	g_autoptr(Db) db = store_read(store);
	return queue_has_key(db, TASK_BRANCHES, key);
}

bool branches_refresh(Service *service, const char *project, const char *lane)
{
	if (!last_answer(service, project))
		return true;

	if (!lane || !is_built_side_lane(service->store, project, lane))
		lane = "";
	g_autofree char *key = g_strconcat(project, " ", lane, NULL);
	int64_t asked = time_now();
	add_task(service, project, key);

	int64_t deadline = g_get_monotonic_time() + LONGEST_WAIT_SECONDS * G_TIME_SPAN_SECOND;
	while (is_queued(service->store, key) && g_get_monotonic_time() < deadline)
		if (!service_pause(service, LOOK_SECONDS))
			break;
	return last_answer(service, project) >= asked;
}

/* A restored folder has no mirror, and retention may have deleted one. A routine look leaves it so,
 * or the two would take turns for ever. */
static void remake_mirror(Service *service, const ProjectConfig *project)
{
	g_autoptr(Db) db = store_read(service->store);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, project->name);
	g_autofree char *tip = g_strdup(branches_get_tip(graph, commit_graph_main_name(graph)).hash);
	g_clear_pointer(&graph, commit_graph_free);
	g_clear_pointer(&db, db_end);

	if (tip)
		source_fetch(service, project, &(Build){ .commit = tip }, NULL, NULL);
}

bool branches_run(TaskRun *run, GError **error)
{
	Service *service = run->service;
	g_auto(GStrv) words = g_strsplit(run->task->payload, " ", 2);
	const ProjectConfig *project = config_find_project(service->config, words[0]);
	const char *lane = words[1];
	int64_t known = branches_mark(service->store);

	if (!project || !project->repository)
		return true;
	if (lane)
		remake_mirror(service, project);

	/* An origin that is down is asked again soon enough. */
	if (!source_update(service, project, branch_name_of_lane(lane).pull))
		return true;

	g_autofree char *mirror = project_folder(service, project->name, FOLDER_MIRROR);
	return history_follow_main(service->store, project->name, mirror, known, error) &&
	       (!lane ||
	        history_follow_lane(service->store, project->name, lane, mirror, known, error));
}
