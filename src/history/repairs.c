/* A repair lasts from a cause's first bad commit to the next where a job that had it passes. A link
 * error that gains or loses symbols on the way is one cause. */
#include "history/repairs.h"

#include "store/causes.h"

#define BUILDS_FOR_REPAIRS 1000
#define LATEST_REPAIRS 4

typedef struct {
	const Hit *hit;
	const Node *first_bad, *last_bad, *good;
} Episode;

/* A failed run that no pass of its job has followed yet. */
typedef struct {
	const Run *run;
	Episode *episode;
} Breakage;

typedef struct {
	CommitGraph *graph;
	GHashTable *by_key; /* fingerprints and symbols to their latest Episode */
	GHashTable *by_job; /* job to a GArray of Breakage */
	GPtrArray *all, *ended;
} Episodes;

static Episode *find_current(const Episodes *episodes, const char *key, const Hit *hit)
{
	Episode *episode = g_hash_table_lookup(episodes->by_key, key);
	return episode && !episode->good && episode->hit->kind == hit->kind ? episode : NULL;
}

static Episode *join_episode(Episodes *episodes, const Node *node, const Hit *hit)
{
	const GPtrArray *symbols = hit_symbols(episodes->graph, hit)->keys;
	Episode *episode = find_current(episodes, hit->fingerprint, hit);
	for (guint i = 0; !episode && i < symbols->len; i++)
		episode = find_current(episodes, symbols->pdata[i], hit);
	if (!episode) {
		episode = g_new0(Episode, 1);
		episode->first_bad = node;
		g_ptr_array_add(episodes->all, episode);
	}

	if (!episode->hit || episode->hit->fingerprint != hit->fingerprint) {
		g_hash_table_insert(episodes->by_key, (char *)hit->fingerprint, episode);
		FOR_EACH (char *, symbol, symbols)
			g_hash_table_insert(episodes->by_key, symbol, episode);
	}
	episode->hit = hit;
	episode->last_bad = node;
	return episode;
}

static void note_failure(Episodes *episodes, const Node *node, const Run *run)
{
	GArray *of_job = g_hash_table_lookup(episodes->by_job, run->job);
	if (!of_job) {
		of_job = g_array_new(false, false, sizeof(Breakage));
		g_hash_table_insert(episodes->by_job, (char *)run->job, of_job);
	}

	const GPtrArray *hits = run_hits(run);
	FOR_EACH (const Hit *, hit, hits)
		if (!hit_is_machine(hit))
			g_array_append_vals(of_job, &(Breakage){ run, join_episode(episodes, node, hit) }, 1);
}

static void note_pass(Episodes *episodes, const Node *node, const Run *run)
{
	GArray *of_job = g_hash_table_lookup(episodes->by_job, run->job);
	for (guint i = of_job ? of_job->len : 0; i-- > 0;) {
		Breakage breakage = g_array_index(of_job, Breakage, i);
		Episode *episode = breakage.episode;
		if (!episode->good &&
		    (episode->last_bad == node || !job_try_covers(run->try, breakage.run)))
			continue;

		if (!episode->good) {
			episode->good = node;
			g_ptr_array_add(episodes->ended, episode);
		}
		g_array_remove_index_fast(of_job, i);
	}
}

static void note_commit(Episodes *episodes, const LineCommit *commit)
{
	FOR_EACH (const Run *, run, commit->runs)
		if (run->status == STATUS_FAILED && !run->flaky && !run->allowed_failure)
			note_failure(episodes, commit->node, run);
	FOR_EACH (const Run *, run, commit->runs)
		if (run->status == STATUS_PASSED)
			note_pass(episodes, commit->node, run);
}

static double repair_seconds(const GPtrArray *ended, guint at)
{
	const Episode *episode = ended->pdata[at];
	return (double)MAX(episode->good->time - episode->first_bad->time, 0);
}

static int compare_repair_times(const void *left, const void *right)
{
	const Episode *a = *(Episode *const *)left, *b = *(Episode *const *)right;
	int64_t more = (a->good->time - a->first_bad->time) - (b->good->time - b->first_bad->time);
	return (more > 0) - (more < 0);
}

static cJSON *describe_repairs(Db *db, GPtrArray *ended)
{
	cJSON *json = cJSON_CreateObject();
	guint count = ended->len;
	cJSON_AddNumberToObject(json, "count", count);
	cJSON *latest = cJSON_AddArrayToObject(json, "latest");
	for (guint i = 1; i <= MIN(count, LATEST_REPAIRS); i++) {
		const Episode *episode = ended->pdata[count - i];
		g_autofree char *title = causes_get_title(db, episode->hit->failure);
		cJSON *repair = json_append_object(latest);
		json_put_string(repair, "fingerprint", episode->hit->fingerprint);
		json_put_string(repair, "title", title);
		cJSON_AddNumberToObject(repair, "seconds", repair_seconds(ended, count - i));
	}
	if (count) {
		g_ptr_array_sort(ended, compare_repair_times);
		double middle = repair_seconds(ended, (count - 1) / 2) + repair_seconds(ended, count / 2);
		cJSON_AddNumberToObject(json, "median_seconds", middle / 2);
		cJSON_AddNumberToObject(json, "longest_seconds", repair_seconds(ended, count - 1));
	}
	return json;
}

cJSON *repairs_describe(const BranchLine *line)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_job =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) ended = g_ptr_array_new();
	Episodes episodes = { line->graph, by_key, by_job, all, ended };

	guint commits = 0;
	for (guint builds = 0; commits < line->commits->len && builds < BUILDS_FOR_REPAIRS; commits++)
		builds += ((const LineCommit *)line->commits->pdata[commits])->runs->len;
	for (guint i = commits; i-- > 0;)
		note_commit(&episodes, line->commits->pdata[i]);

	return describe_repairs(commit_graph_db(line->graph), ended);
}
