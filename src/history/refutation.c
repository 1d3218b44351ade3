#include "history/refutation.h"

#include "base/json.h"
#include "store/causes.h"

static bool have_same_patch(Db *db, const Hit *one, const Hit *other)
{
	g_autoptr(cJSON) first = causes_get_json(db, one->failure);
	g_autoptr(cJSON) second = causes_get_json(db, other->failure);
	const char *patch = json_get_string(cJSON_GetArrayItem(json_get(first, "fixes"), 0), "patch");
	const cJSON *other_fix = cJSON_GetArrayItem(json_get(second, "fixes"), 0);
	return patch && g_strcmp0(patch, json_get_string(other_fix, "patch")) == 0;
}

const Run *refutation_of_hit(CommitGraph *graph, Node *node, const Hit *hit)
{
	const GPtrArray *runs = node_runs(graph, node);
	FOR_EACH (const Run *, run, runs) {
		const Hit *tried = run_find_hit(run, hit->fingerprint);
		if (tried && tried != hit && tried->verdict == VERDICT_REFUTED &&
		    have_same_patch(commit_graph_db(graph), hit, tried))
			return run;
	}
	return NULL;
}

const Run *refutation_of_build(CommitGraph *graph, int64_t build)
{
	Node *node = commit_graph_of_build(graph, build);
	const Run *own = node ? node_find_run(graph, node, build) : NULL;
	if (!own)
		return NULL;

	const GPtrArray *hits = run_hits(own);
	FOR_EACH (const Hit *, hit, hits) {
		const Run *run = refutation_of_hit(graph, node, hit);
		if (run)
			return run;
	}
	return NULL;
}
