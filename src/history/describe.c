#include "history/describe.h"

#include "base/text.h"
#include "history/history.h"
#include "history/jobs.h"
#include "history/suspect.h"
#include "store/builds.h"
#include "store/causes.h"
#include "store/times.h"

#define MOST_NAMES 4
#define MOST_FILES 5

static const char *const standing_names[] = { "unknown", "new",   "ongoing",
	                                          "on-base", "flaky", "machine" };

/* All that is known of one sighting. */
typedef struct {
	const Sighting *sighting;
	const Streak *streak;
	const JobSplit *jobs;
	Suspect breaker, rejoiner;
} Story;

cJSON *describe_commit(const Node *node)
{
	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "hash", node->hash);
	json_put_string(json, "subject", node->subject);
	json_put_string(json, "author", node->author);
	json_put_time(json, "time", node->time);
	return json;
}

cJSON *describe_run(const Run *run)
{
	cJSON *json = cJSON_CreateObject();
	json_put_id(json, "build", run->build);
	json_put_string(json, "job", run->job);
	json_put_string(json, "status", run->pending ? "pending" : status_name(run->status));
	json_put_time(json, "time", run->time);
	cJSON *causes = run->hits->len ? cJSON_AddArrayToObject(json, "causes") : NULL;
	FOR_EACH (const Hit *, hit, run->hits)
		cJSON_AddItemToArray(causes, json_new_string(hit->fingerprint));
	return json;
}

/* Appends `before`, the commit's hash as people write it, and `after`. */
static void say(GString *text, const char *before, const Node *node, const char *after)
{
	int length = strlen(node->hash) >= 40 ? 7 : (int)strlen(node->hash);
	g_string_append_printf(text, "%s%.*s%s", before, length, node->hash, after);
}

static void say_suspect(GString *text, const char *before, const Suspect *suspect)
{
	say(text, before, suspect->node, "");
	if (suspect->node->subject)
		g_string_append_printf(text, " \"%s\"", suspect->node->subject);
	g_autofree char *files = strings_enumerate(suspect->files, 2);
	g_string_append_printf(text, "%s%s.", *files ? ", which touches " : "", files);
}

static void say_beginning(GString *text, const Story *story)
{
	const Streak *streak = story->streak;
	bool bounded = streak->last_good || streak->unseen;
	if (streak->standing == STANDING_NEW) {
		say(text, story->breaker.node == streak->first_bad ? "New in " : "New: first seen at ",
		    streak->first_bad, "");
	} else {
		g_string_append_printf(text, "Already broken%s%s", streak->base ? " on " : "",
		                       streak->base ? streak->base : "");
		say(text, bounded ? " since " : " at ", streak->first_bad, bounded ? "" : ", or earlier");
	}
	if (streak->last_good)
		say(text, "; the last good commit is ", streak->last_good, "");
	if (streak->unseen)
		say(text, "; at ", streak->unseen, " another failure may have hidden it");
	g_string_append_c(text, '.');
}

static void say_course(GString *text, const Story *story)
{
	const Streak *streak = story->streak;
	if (streak->standing == STANDING_UNKNOWN)
		g_string_append(text, "No earlier build tells whether it is new.");
	else
		say_beginning(text, story);
	if (story->breaker.node)
		say_suspect(text, " The suspect is ", &story->breaker);

	if (streak->first_good && story->rejoiner.node)
		say_suspect(text, " Fixed by ", &story->rejoiner);
	else if (streak->first_good)
		say(text, " It passes again at ", streak->first_good, ".");
	else if (streak->gone)
		say(text, " It is not seen at ", streak->gone, ", which fails for another cause.");
}

static char *summarise(const Story *story)
{
	GString *text = g_string_new(NULL);
	if (story->streak->standing == STANDING_MACHINE)
		g_string_append(text, "A failure of the machine, not of the code.");
	else if (story->streak->standing == STANDING_FLAKY)
		g_string_append_printf(text, "Flaky: %s also passed on this commit.",
		                       story->sighting->run->job);
	else
		say_course(text, story);

	const JobSplit *jobs = story->jobs;
	g_autofree char *failing = strings_enumerate(jobs->failing, MOST_NAMES);
	g_autofree char *passing = strings_enumerate(jobs->passing, MOST_NAMES);
	if (jobs->only)
		g_string_append_printf(text, " Only %s: it breaks %s", jobs->only, failing);
	else if (*passing || jobs->failing->len > 1)
		g_string_append_printf(text, " It breaks %s", failing);
	if (*passing)
		g_string_append_printf(text, ", while %s %s.", passing,
		                       jobs->passing->len > 1 ? "pass" : "passes");
	else if (jobs->only || jobs->failing->len > 1)
		g_string_append_c(text, '.');

	if (story->streak->by_arrival)
		g_string_append(text,
		                " Git's ancestry is not known here, so this goes by order of arrival.");
	return g_string_free(text, false);
}

static void put_commit(cJSON *json, const char *key, const Node *node)
{
	if (node)
		cJSON_AddItemToObject(json, key, describe_commit(node));
}

static void put_suspect(cJSON *json, const char *key, Suspect *suspect)
{
	put_commit(json, key, suspect->node);
	g_ptr_array_set_size(suspect->files, (int)MIN(suspect->files->len, MOST_FILES));
	if (suspect->node)
		json_put_strings(cJSON_GetObjectItemCaseSensitive(json, key), "files", suspect->files);
	g_ptr_array_unref(suspect->files);
}

cJSON *describe_history(CommitGraph *graph, const Sighting *sighting, const cJSON *cause)
{
	g_autoptr(Streak) streak = streak_new(graph, sighting);
	g_autoptr(JobSplit) jobs = job_split_new(graph, sighting, streak->first_bad);
	/* Without ancestry there may be commits in between that we never heard of: blame nobody. */
	if (streak->by_arrival)
		g_ptr_array_set_size(streak->breakers, 0);
	if (streak->by_arrival || !streak->first_good)
		g_ptr_array_set_size(streak->menders, 0);
	Story story = { sighting, streak, jobs, suspect_find(graph, streak->breakers, cause),
		            suspect_find(graph, streak->menders, cause) };
	g_autofree char *summary = summarise(&story);

	cJSON *json = cJSON_CreateObject();
	json_put_string(json, "standing", standing_names[streak->standing]);
	json_put_string(json, "summary", summary);
	json_put_string(json, "order", streak->by_arrival ? "arrival" : "ancestry");
	put_commit(json, "last_good", streak->last_good);
	put_commit(json, "first_bad", streak->first_bad);
	put_suspect(json, "suspect", &story.breaker);
	put_commit(json, "last_bad", streak->last_bad);
	put_commit(json, "gone", streak->gone);
	put_commit(json, "first_good", streak->first_good);
	put_suspect(json, "fixed_by", &story.rejoiner);

	cJSON *split = cJSON_AddObjectToObject(json, "jobs");
	cJSON_AddItemToObject(split, "failing", json_new_strings(jobs->failing));
	cJSON_AddItemToObject(split, "passing", json_new_strings(jobs->passing));
	json_put_string(split, "only", jobs->only);
	CauseKey key = { commit_graph_project(graph), sighting->hit->fingerprint };
	json_put_flag(json, "muted", causes_is_muted(commit_graph_db(graph), key));
	return json;
}

cJSON *describe_finding(CommitGraph *graph, const Sighting *sighting, const GPtrArray *jobs)
{
	g_autoptr(cJSON) cause = causes_get_json(commit_graph_db(graph), sighting->hit->failure);
	cJSON *json = cJSON_CreateObject();
	json_put_id(json, "build", sighting->run->build);
	json_put_string(json, "fingerprint", sighting->hit->fingerprint);
	json_put_string(json, "kind", kind_name(sighting->hit->kind));
	json_put_string(json, "title", json_get_string(cause, "title"));
	const cJSON *best = cJSON_GetArrayItem(json_get(cause, "fixes"), 0);
	if (best) {
		cJSON *fix = cJSON_AddObjectToObject(json, "fix");
		json_put_string(fix, "summary", json_get_string(best, "summary"));
		json_put_string(fix, "verdict", json_get_string(best, "verdict"));
	} else {
		json_put_string(json, "advice", json_get_string(cause, "advice"));
	}
	cJSON *history = describe_history(graph, sighting, cause);
	cJSON_AddItemToObject(json, "jobs",
	                      jobs ? json_new_strings(jobs)
	                           : cJSON_Duplicate(json_get(history, "jobs.failing"), true));
	cJSON_AddItemToObject(json, "history", history);
	return json;
}

static void put_causes(cJSON *causes, CommitGraph *graph, Node *node, const Run *run)
{
	for (guint i = 0; i < MIN(run->hits->len, HISTORY_MAX_CAUSES); i++) {
		const Hit *hit = run->hits->pdata[i];
		g_autoptr(cJSON) cause = causes_get_json(commit_graph_db(graph), hit->failure);
		cJSON *history = describe_history(graph, &(Sighting){ node, run, hit }, cause);
		json_put_string(history, "title", json_get_string(cause, "title"));
		cJSON_AddItemToObject(causes, hit->fingerprint, history);
	}
}

cJSON *history_describe(Store *store, int64_t id, GError **error)
{
	g_autoptr(Db) db = store_read(store);
	g_autoptr(Build) build = builds_get(db, id);
	g_autoptr(cJSON) json = cJSON_CreateObject();
	cJSON *causes = cJSON_AddObjectToObject(json, "causes");
	if (build) {
		g_autoptr(CommitGraph) graph = commit_graph_open(db, build->project);
		Node *node = commit_graph_of_build(graph, id);
		const Run *run = node ? node_find_run(graph, node, id) : NULL;
		json_put_string(json, "main_branch", commit_graph_main_name(graph));
		put_commit(json, "commit", node);
		if (run)
			put_causes(causes, graph, node, run);
	}
	return db_check(db, error) ? g_steal_pointer(&json) : NULL;
}

char *history_to_text(const cJSON *history)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const cJSON *causes = json_get(history, "causes");
	const cJSON *cause = NULL;
	cJSON_ArrayForEach(cause, causes)
	{
		const char *title = json_get_string(cause, "title");
		const char *summary = json_get_string(cause, "summary");
		g_auto(GStrv) sentences = g_strsplit(summary ? summary : "", ". ", -1);
		g_autofree char *lines = g_strjoinv(".\n  ", sentences);
		g_string_append_printf(text, "history: %s%s\n  %s\n", title ? title : cause->string,
		                       json_get_bool(cause, "muted") ? " (muted)" : "", lines);
	}
	return text_printable(text->str);
}
