/* Every line starts with our own words, and users' text passes through report/'s escapers. */
#include "daemon/tasks/comment_text.h"

#include "base/text.h"
#include "daemon/tasks/prove.h"
#include "history/describe.h"
#include "report/render.h"
#include "store/causes.h"

#define MAX_BYTES 65000
#define ROOM_FOR_END 1500
#define MOST_JOBS_NAMED 12
#define MOST_NAME_BYTES 80
#define MOST_HISTORY_LINES 3
#define MOST_HISTORY_BYTES 900

/* Failed builds with the same causes and the same verdict, and the report of the first. */
typedef struct {
	char *signature;
	GPtrArray *jobs; /* of names */
	int64_t build;
	Report *report; /* NULL while there is none */
	bool proof_is_pending;
} Group;

static void group_free(void *data)
{
	Group *group = data;
	g_free(group->signature);
	g_ptr_array_unref(group->jobs);
	g_clear_pointer(&group->report, report_free);
	g_free(group);
}

static char *signature_of(const Report *report)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new();
	if (report) {
		FOR_EACH (const Cause *, cause, report->causes)
			g_ptr_array_add(parts, (char *)cause->fingerprint);
		g_ptr_array_add(parts, (char *)(report->verdict ? verdict_name(report->verdict) : ""));
	}
	strings_sort(parts);
	return strings_join(parts, " ");
}

static void add_to_groups(GPtrArray *groups, const Service *service, Db *db, const Run *run)
{
	g_autoptr(Build) build = builds_get(db, run->build);
	g_autoptr(Report) report = builds_get_report(db, run->build);
	g_autofree char *signature = signature_of(report);
	FOR_EACH (Group *, group, groups) {
		if (g_str_equal(group->signature, signature)) {
			array_add_once(group->jobs, run->job);
			return;
		}
	}

	Group *group = g_new(Group, 1);
	*group = (Group){ g_steal_pointer(&signature), g_ptr_array_new(), run->build,
		              g_steal_pointer(&report), build && proof_is_pending(service, db, build) };
	g_ptr_array_add(group->jobs, (char *)run->job);
	g_ptr_array_add(groups, group);
}

static char *cut(const char *text, size_t most_bytes)
{
	if (strlen(text) <= most_bytes)
		return g_strdup(text);
	const char *end = g_utf8_find_prev_char(text, text + most_bytes);
	return g_strdup_printf("%.*s...", end ? (int)(end - text) : 0, text);
}

static void put_jobs(GString *out, const GPtrArray *jobs)
{
	for (guint i = 0; i < MIN(jobs->len, MOST_JOBS_NAMED); i++) {
		g_autofree char *name = cut(jobs->pdata[i], MOST_NAME_BYTES);
		g_string_append(out, i ? ", " : "");
		markdown_put_code(out, name);
	}
	if (jobs->len > MOST_JOBS_NAMED)
		g_string_append_printf(out, " and %u more", jobs->len - MOST_JOBS_NAMED);
}

static void put_history(GString *out, CommitGraph *graph, int64_t build, const Report *report)
{
	for (guint i = 0; i < MIN(report->causes->len, MOST_HISTORY_LINES); i++) {
		const Cause *cause = report->causes->pdata[i];
		Sighting sighting = sighting_in_build(graph, build, cause->fingerprint);
		if (!sighting.run)
			continue;

		g_autoptr(cJSON) stored = causes_get_json(commit_graph_db(graph), sighting.hit->failure);
		g_autoptr(cJSON) history = describe_history(graph, &sighting, stored);
		const char *summary = json_get_string(history, "summary");
		g_autofree char *sentences = cut(summary, MOST_HISTORY_BYTES);
		if (report->causes->len > 1)
			g_string_append_printf(out, "**History of cause %u:** ", i + 1);
		else
			g_string_append(out, "**History:** ");
		markdown_put_prose(out, sentences);
		g_string_append(out, "\n\n");
	}
}

static void put_group(GString *out, Service *service, CommitGraph *graph, const Group *group)
{
	g_autofree char *page = service_build_url(service, group->build);
	g_string_append(out, "---\n\n**Failed:** ");
	put_jobs(out, group->jobs);
	g_string_append_printf(out, " ([details](%s))\n\n", page);
	if (!group->report) {
		g_string_append(out, "The log has not been analysed.\n\n");
		return;
	}
	put_history(out, graph, group->build, group->report);
	if (group->proof_is_pending)
		g_string_append(out, "A proof is under way, and this comment will be updated.\n\n");
	g_autofree char *command = g_strdup_printf("buildlens show %" G_GINT64_FORMAT
	                                           " --server %s --format patch | git apply",
	                                           group->build, service->url);
	RenderOptions options = { .format = FORMAT_MARKDOWN,
		                      .apply_command = group->report->patch ? command : NULL };
	g_autofree char *report = report_render(group->report, &options);
	g_string_append_printf(out, "%s\n", report);
}

static void put_groups(GString *out, Service *service, CommitGraph *graph, const GPtrArray *groups)
{
	g_autoptr(GPtrArray) left_out = g_ptr_array_new();
	FOR_EACH (const Group *, group, groups) {
		size_t before = out->len;
		if (!left_out->len)
			put_group(out, service, graph, group);
		if (left_out->len || out->len > MAX_BYTES - ROOM_FOR_END) {
			g_string_truncate(out, before);
			g_ptr_array_extend(left_out, group->jobs, NULL, NULL);
		}
	}
	if (!left_out->len)
		return;
	g_string_append(out, "---\n\n**Failed too:** ");
	put_jobs(out, left_out);
	g_string_append_printf(out, ". There is no room for them here: see [the dashboard](%s/).\n",
	                       service->url);
}

static void put_headline(GString *out, const BranchStatus *status, guint failed)
{
	if (failed)
		g_string_append_printf(out, "## %u job%s failed", failed, text_plural(failed));
	else if (status->health == HEALTH_PASSING)
		g_string_append(out, "## The build is green again");
	else
		g_string_append(out, "## No failure so far");

	const BranchLine *line = status->line;
	bool is_past = line->unbuilt_head && !failed;
	g_autofree char *commit =
		g_strndup(is_past ? line->unbuilt_head : line->newest->node->hash, 10);
	g_string_append(out, " at ");
	markdown_put_code(out, commit);
	g_string_append(out, "\n\n");
}

static void put_job_line(GString *out, const char *words, const GPtrArray *jobs)
{
	if (!jobs->len)
		return;
	g_string_append(out, words);
	put_jobs(out, jobs);
	g_string_append(out, ".\n\n");
}

/* `failed` are the jobs that failed at the newest commit. */
static void put_other_jobs(GString *out, const BranchStatus *status, const GPtrArray *failed)
{
	g_autoptr(GPtrArray) earlier = g_ptr_array_new();
	g_autoptr(GPtrArray) awaited = g_ptr_array_new();
	guint passed = 0;
	FOR_EACH (const JobStatus *, job, status->jobs) {
		if (array_has(failed, job->name))
			continue;
		if (job->health == HEALTH_FAILING && !job->allowed_failure)
			g_ptr_array_add(earlier, (char *)job->name);
		else if (job->is_awaited)
			g_ptr_array_add(awaited, (char *)job->name);
		passed += job->health == HEALTH_PASSING;
	}

	if (passed)
		g_string_append_printf(out, "%u job%s passed.\n\n", passed, text_plural(passed));
	put_job_line(out, "Failed at an earlier commit, and not heard from since: ", earlier);
	put_job_line(out, "Waiting for ", awaited);
}

char *comment_text(Service *service, const char *project, int64_t pull, bool *failing)
{
	g_autoptr(Db) db = store_read(service->store);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, project);
	g_autoptr(BranchStatus) status = branch_status_new(graph, (BranchName){ .pull = pull });
	if (!status->line->newest)
		return NULL;

	g_autoptr(GPtrArray) failed = g_ptr_array_new();
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
	FOR_EACH (const OpenFailure *, failure, status->failures) {
		if (!failure->is_current)
			continue;
		array_add_once(failed, failure->run->job);
		add_to_groups(groups, service, db, failure->run);
	}
	*failing = failed->len > 0;

	g_autoptr(GString) out = g_string_new(NULL);
	put_headline(out, status, failed->len);
	put_other_jobs(out, status, failed);
	put_groups(out, service, graph, groups);
	return db_check(db, NULL) ? g_string_free(g_steal_pointer(&out), false) : NULL;
}
