/* The state of the main branch, from its latest commits. */
#include "history/views.h"

#include "history/describe.h"
#include "history/repairs.h"
#include "store/causes.h"

#define TREND_DAYS 30

static void put_jobs(cJSON *view, const BranchStatus *status)
{
	cJSON *jobs = cJSON_AddArrayToObject(view, "jobs");
	FOR_EACH (const JobStatus *, job, status->jobs) {
		if (!job->run)
			continue;
		cJSON *run = describe_run(job->run);
		json_put_string(run, "state", health_name(job->health));
		cJSON_AddItemToArray(jobs, run);
	}
}

/* Muted causes have places of their own. */
static void put_open(cJSON *view, CommitGraph *graph, const GPtrArray *open)
{
	cJSON *findings = cJSON_AddArrayToObject(view, "open");
	guint listed[2] = { 0 };
	FOR_EACH (const OpenCause *, cause, open)
		if (listed[cause->is_muted]++ < VIEW_MAX_FINDINGS)
			cJSON_AddItemToArray(findings, describe_finding(graph, &cause->sighting, cause->jobs));
	cJSON_AddNumberToObject(view, "open_count", open->len);
}

cJSON *view_overview(CommitGraph *graph)
{
	const char *project = commit_graph_project(graph);
	const Node *head = commit_graph_head(graph);
	cJSON *view = cJSON_CreateObject();
	json_put_string(view, "project", project);
	json_put_string(view, "main_branch", commit_graph_main_name(graph));
	json_put_string(view, "order", head && !head->was_read ? "arrival" : "ancestry");
	if (head)
		cJSON_AddItemToObject(view, "head", describe_commit(head));

	g_autoptr(BranchStatus) status = branch_status_new(graph, (BranchName){ 0 });
	describe_health(view, status);
	put_jobs(view, status);
	put_open(view, graph, status->open);

	cJSON_AddItemToObject(view, "repairs", repairs_describe(status->line));
	cJSON_AddItemToObject(view, "trend",
	                      causes_count_by_day(commit_graph_db(graph), project, TREND_DAYS));
	return view;
}
