/* A BranchStatus as JSON, and the search for what is open. */
#include "history/views.h"

#include "history/describe.h"
#include "history/status.h"
#include "store/causes.h"

static cJSON *describe_open_part(CommitGraph *graph, const OpenCause *open, const Streak *part,
                                 const cJSON *cause)
{
	const Sighting *sighting = &open->sighting;
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "kind", kind_name(sighting->hit->kind));
	json_put_string(json, "title", json_get_string(cause, "title"));
	json_put_string(json, "fingerprint", sighting->hit->fingerprint);
	json_put_id(json, "build", sighting->run->build);
	json_put_strings(json, "jobs", open->jobs);
	json_put_flag(json, "muted", open->is_muted);
	describe_part(json, graph, sighting, part, cause);
	return json;
}

static bool same_field(const cJSON *one, const cJSON *other, const char *key)
{
	const cJSON *first = json_get(one, key), *second = json_get(other, key);
	return first == second || cJSON_Compare(first, second, true);
}

/* A push run may lack one symbol where its merge run lacks that and another. */
static void add_part(cJSON *list, cJSON *part)
{
	for (cJSON *known = list->child; known && json_get(part, "symbols"); known = known->next) {
		if (!same_field(known, part, "symbols") || !same_field(known, part, "kind") ||
		    !same_field(known, part, "blame") || !same_field(known, part, "since") ||
		    !same_field(known, part, "muted"))
			continue;

		g_autoptr(GPtrArray) jobs = g_ptr_array_new();
		const cJSON *lists[] = { json_get(known, "jobs"), json_get(part, "jobs") };
		for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
			for (const cJSON *job = lists[i]->child; job; job = job->next)
				strings_add_once(jobs, job->valuestring);
		strings_sort(jobs);
		cJSON_ReplaceItemInObjectCaseSensitive(known, "jobs", json_new_strings(jobs));
		cJSON_Delete(part);
		return;
	}
	cJSON_AddItemToArray(list, part);
}

static void put_open(cJSON *view, CommitGraph *graph, const GPtrArray *open)
{
	cJSON *list = cJSON_AddArrayToObject(view, "open");
	for (guint i = 0; i < MIN(open->len, VIEW_MAX_OPEN); i++) {
		const OpenCause *each = open->pdata[i];
		g_autoptr(cJSON) cause =
			causes_get_json(commit_graph_db(graph), each->sighting.hit->failure);
		g_autoptr(GPtrArray) parts = blame_parts(graph, &each->sighting);
		FOR_EACH (const Streak *, part, parts)
			add_part(list, describe_open_part(graph, each, part, cause));
	}
	json_put_flag(view, "truncated", open->len > VIEW_MAX_OPEN);
}

cJSON *view_status(CommitGraph *graph, BranchName name)
{
	g_autoptr(BranchStatus) status = branch_status_new(graph, name);
	const BranchLine *line = status->line;
	cJSON *view = cJSON_CreateObject();
	json_put_string(view, "project", commit_graph_project(graph));
	json_put_string(view, "branch", line->name.branch);
	json_put_count(view, "pull", line->name.pull);
	json_put_string(view, "commit", line->newest ? line->newest->node->hash : NULL);
	describe_health(view, status);

	cJSON *jobs = cJSON_AddArrayToObject(view, "jobs");
	FOR_EACH (const JobStatus *, job, status->jobs)
		cJSON_AddItemToArray(jobs, describe_job(job));

	put_open(view, graph, status->open);
	return view;
}

typedef struct {
	Db *db;
	GHashTable *lanes; /* "PROJECT LANE" to the set of the fingerprints that are open there */
} OpenCauses;

static GHashTable *find_open(Db *db, const char *project, const char *lane)
{
	g_autoptr(CommitGraph) graph = commit_graph_open(db, project);
	g_autoptr(BranchStatus) status = branch_status_new(graph, branch_name_of_lane(lane));
	GHashTable *open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	FOR_EACH (const OpenCause *, cause, status->open)
		g_hash_table_add(open, g_strdup(cause->sighting.hit->fingerprint));
	return open;
}

static bool is_open(const char *project, const char *lane, const char *fingerprint, void *data)
{
	OpenCauses *known = data;
	g_autofree char *key = g_strconcat(project, " ", lane, NULL);
	GHashTable *open = g_hash_table_lookup(known->lanes, key);
	if (!open) {
		open = find_open(known->db, project, lane);
		g_hash_table_insert(known->lanes, g_steal_pointer(&key), open);
	}
	return g_hash_table_contains(open, fingerprint);
}

cJSON *view_failures(Db *db, const FailureQuery *search, GError **error)
{
	g_autoptr(GHashTable) lanes =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
	OpenCauses known = { db, lanes };
	return search_failures(db, search, &(SearchSieve){ is_open, &known }, error);
}
