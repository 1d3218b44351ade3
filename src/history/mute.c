#include "history/mute.h"

#include "history/habits.h"
#include "store/causes.h"

/* The occurrence that was muted is looked for among this many. */
#define OCCURRENCES 100

/* The last occurrence before the mute: on the main branch, if there was one. */
static Sighting find_muted(CommitGraph *graph, CauseKey key, int64_t last_build)
{
	g_autoptr(GArray) builds =
		causes_list_builds(commit_graph_db(graph), key, last_build + 1, OCCURRENCES);
	Sighting latest = { 0 };
	for (guint i = 0; i < builds->len; i++) {
		Sighting sighting =
			sighting_in_build(graph, g_array_index(builds, int64_t, i), key.fingerprint);
		if (sighting.run && run_is_on_main(sighting.node, sighting.run))
			return sighting;
		if (!latest.run)
			latest = sighting;
	}
	return latest;
}

static bool is_alike(const Sighting *muted, const Node *node, const Run *run)
{
	if (run_is_on_main(muted->node, muted->run))
		return run_is_on_main(node, run);
	return run->lane == muted->run->lane && run->kind == muted->run->kind;
}

/* Keeps in `failing` the latest failed Run of each job. Returns whether one of them has passed. */
static bool take_commit(CommitGraph *graph, const Sighting *muted, Node *node, int64_t last_build,
                        GHashTable *failing)
{
	bool passed = false;
	const GPtrArray *runs = node_runs(graph, node);
	for (guint i = runs->len; i-- > 0;) {
		const Run *run = runs->pdata[i];
		const Run *failure = g_hash_table_lookup(failing, run->job);
		if (!is_alike(muted, node, run))
			continue;

		if (run_find_hit(run, muted->hit->fingerprint))
			g_hash_table_insert(failing, (char *)run->job, (Run *)run);
		else if (failure && job_try_covers(run->try, failure) && run->build > last_build)
			passed |= g_hash_table_remove(failing, run->job);
	}
	return passed;
}

static bool was_run(CommitGraph *graph, Node *node, GHashTable *jobs)
{
	const GPtrArray *runs = node_runs(graph, node);
	FOR_EACH (const Run *, run, runs)
		if (g_hash_table_contains(jobs, run->job))
			return true;
	return false;
}

/* Whether every job that had it has passed since. A job that has gone cannot, so once another has
 * passed, those are waited for only as long as a renamed job is. */
static bool was_fixed(CommitGraph *graph, const Sighting *muted, int64_t last_build)
{
	g_autoptr(GHashTable) failing = g_hash_table_new(NULL, NULL);
	bool one_passed = false;
	guint missed = 0;
	Node *node = muted->node;
	for (int i = 0; node && i < STREAK_MAX_COMMITS; i++, node = node_newer(graph, node)) {
		one_passed |= take_commit(graph, muted, node, last_build, failing);
		missed = one_passed && !was_run(graph, node, failing) ? missed + 1 : 0;
		if (!g_hash_table_size(failing) || missed >= HABIT_MISSED_COMMITS)
			return true;
	}
	return false;
}

bool mute_holds(CommitGraph *graph, const Sighting *sighting)
{
	CauseKey key = { commit_graph_project(graph), sighting->hit->fingerprint };
	int64_t last_build = causes_muted_after(commit_graph_db(graph), key);
	Sighting muted = last_build ? find_muted(graph, key, last_build) : (Sighting){ 0 };
	if (!muted.run)
		return false;

	/* What was muted on one pull request is news on the main branch. */
	if (run_is_on_main(sighting->node, sighting->run) && !run_is_on_main(muted.node, muted.run))
		return false;
	return !was_fixed(graph, &muted, last_build);
}
