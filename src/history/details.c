/* The views of one commit and of one cause. */
#include "history/views.h"

#include "history/describe.h"
#include "history/mute.h"
#include "history/refutation.h"
#include "store/builds.h"
#include "store/causes.h"
#include "store/times.h"

#define OCCURRENCES 50
/* The occurrence to show in full is picked from the latest. */
#define OCCURRENCES_TO_PICK_FROM 100

static int compare_jobs(const void *left, const void *right)
{
	return strcmp((*(Run *const *)left)->job, (*(Run *const *)right)->job);
}

/* Those of the code come before the machine's. The muted ones have a limit of their own, so that
 * they push no other cause off the list. */
static void put_findings(cJSON *view, CommitGraph *graph, Node *node, const GPtrArray *runs)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) fingerprints = g_ptr_array_new();
	g_autoptr(GPtrArray) of_machine = g_ptr_array_new();
	FOR_EACH (const Run *, run, runs) {
		const GPtrArray *hits = run_hits(run);
		FOR_EACH (const Hit *, hit, hits) {
			char *fingerprint = (char *)hit->fingerprint;
			if (g_hash_table_add(seen, fingerprint))
				g_ptr_array_add(hit_is_machine(hit) ? of_machine : fingerprints, fingerprint);
		}
	}
	g_ptr_array_extend(fingerprints, of_machine, NULL, NULL);

	cJSON *findings = cJSON_AddArrayToObject(view, "causes");
	guint muted = 0, others = 0;
	FOR_EACH (const char *, fingerprint, fingerprints) {
		Sighting best = sighting_at(graph, node, fingerprint);
		guint *listed = mute_holds(graph, &best) ? &muted : &others;
		if (++*listed <= VIEW_MAX_FINDINGS)
			cJSON_AddItemToArray(findings, describe_finding(graph, &best, NULL));
	}
	cJSON_AddNumberToObject(view, "cause_count", fingerprints->len);
}

/* How the commit stands in the lane of its latest build, or on the main branch if it was built
 * there. */
static void put_health(cJSON *view, CommitGraph *graph, Node *node)
{
	const GPtrArray *runs = node_runs(graph, node);
	BranchName name = { 0 };
	if (runs->len && !node_is_in_lane(graph, node, commit_graph_main_lane(graph)))
		name = branch_name_of_lane(((const Run *)runs->pdata[0])->lane);

	g_autoptr(BranchStatus) status = branch_status_at(graph, name, node);
	describe_health(view, status);
}

/* The branches and pull requests under which the commit was built. */
static void put_places(cJSON *view, CommitGraph *graph, Node *node)
{
	g_autoptr(GPtrArray) lanes = g_ptr_array_new();
	if (node_is_on_main(graph, node))
		g_ptr_array_add(lanes, (char *)commit_graph_intern(graph, commit_graph_main_name(graph)));

	const GPtrArray *runs = node_runs(graph, node);
	FOR_EACH (const Run *, run, runs)
		if (*run->lane)
			array_add_once(lanes, run->lane);
	describe_lanes(view, graph, lanes);
}

cJSON *view_commit(CommitGraph *graph, const char *prefix, GError **error)
{
	Node *node = commit_graph_find_prefix(graph, prefix);
	if (!node) {
		fail(error, ERROR_NOT_FOUND, "%s has no commit %s", commit_graph_project(graph), prefix);
		return NULL;
	}
	cJSON *view = cJSON_CreateObject();
	cJSON *commit = describe_commit(node);
	g_auto(GStrv) files = node_files(graph, node);
	cJSON *paths = *files ? cJSON_AddArrayToObject(commit, "files") : NULL;
	for (char **file = files; *file; file++)
		cJSON_AddItemToArray(paths, json_new_string(*file));
	cJSON_AddItemToObject(view, "commit", commit);
	cJSON_AddItemToObject(view, "parents", json_new_strings(node->parents));

	g_autoptr(GPtrArray) runs = g_ptr_array_new();
	g_ptr_array_extend(runs, (GPtrArray *)node_runs(graph, node), NULL, NULL);
	g_ptr_array_sort(runs, compare_jobs);
	cJSON *list = cJSON_AddArrayToObject(view, "runs");
	FOR_EACH (const Run *, run, runs)
		cJSON_AddItemToArray(list, describe_run(run));
	put_findings(view, graph, node, runs);
	put_health(view, graph, node);
	put_places(view, graph, node);
	return view;
}

cJSON *view_refutation(CommitGraph *graph, int64_t build)
{
	const Run *run = refutation_of_build(graph, build);
	return run ? describe_run(run) : NULL;
}

/* The one on the newest commit of the main branch, or else the latest. */
static Sighting pick_occurrence(CommitGraph *graph, CauseKey key)
{
	g_autoptr(GArray) builds =
		causes_list_builds(commit_graph_db(graph), key, INT64_MAX, OCCURRENCES_TO_PICK_FROM);
	Sighting best = { 0 };
	bool best_on_main = false;
	for (guint i = 0; i < builds->len; i++) {
		Node *node = commit_graph_of_build(graph, g_array_index(builds, int64_t, i));
		if (!node || node == best.node)
			continue;
		bool on_main = node_is_on_main(graph, node);
		bool higher =
			best.run && node->has_place && best.node->has_place && node->place > best.node->place;
		if (best.run && !higher && (best_on_main || !on_main))
			continue;
		Sighting sighting = sighting_at(graph, node, commit_graph_intern(graph, key.fingerprint));
		if (sighting.run) {
			best = sighting;
			best_on_main = on_main;
		}
	}
	return best;
}

static void put_occurrences(cJSON *view, CommitGraph *graph, CauseKey key, int64_t before)
{
	Db *db = commit_graph_db(graph);
	g_autoptr(GArray) builds = causes_list_builds(db, key, before, OCCURRENCES + 1);
	cJSON *list = cJSON_AddArrayToObject(view, "occurrences");
	for (guint i = 0; i < MIN(builds->len, OCCURRENCES); i++) {
		g_autoptr(Build) build = builds_get(db, g_array_index(builds, int64_t, i));
		const Node *node = build ? commit_graph_of_build(graph, build->id) : NULL;
		if (!node)
			continue;
		cJSON *row = json_append_object(list);
		json_put_id(row, "build", build->id);
		cJSON_AddItemToObject(row, "commit", describe_commit(node));
		json_put_string(row, "job", build->label);
		json_put_string(row, "branch", build->branch);
		json_put_count(row, "pull", build->pull);
		json_put_time(row, "time", build->time);
	}
	if (builds->len > OCCURRENCES)
		json_put_id(view, "next", g_array_index(builds, int64_t, OCCURRENCES - 1));
}

cJSON *view_cause(CommitGraph *graph, const char *fingerprint, const char *cursor, GError **error)
{
	CauseKey key = { commit_graph_project(graph), fingerprint };
	int64_t before = cursor ? build_id_parse(cursor) : INT64_MAX;
	if (!before) {
		fail(error, ERROR_INPUT, "\"%s\" is not a cursor", cursor);
		return NULL;
	}
	Sighting shown = pick_occurrence(graph, key);
	if (!shown.run) {
		fail(error, ERROR_NOT_FOUND, "no failed build of %s has the cause %s", key.project,
		     fingerprint);
		return NULL;
	}
	cJSON *view = cJSON_CreateObject();
	cJSON *cause = causes_get_json(commit_graph_db(graph), shown.hit->failure);
	json_put_id(view, "build", shown.run->build);
	json_put_string(view, "job", shown.run->job);
	json_put_string(view, "main_branch", commit_graph_main_name(graph));
	json_put_flag(view, "on_main", node_is_on_main(graph, shown.node));

	g_autoptr(BranchStatus) status = branch_status_new(graph, (BranchName){ 0 });
	json_put_flag(view, "open", branch_status_has_open(status, fingerprint));
	cJSON_AddItemToObject(view, "history", describe_history(graph, &shown, cause));
	cJSON_AddItemToObject(view, "cause", cause);
	causes_put_summary(commit_graph_db(graph), key, view);
	put_occurrences(view, graph, key, before);
	return view;
}
