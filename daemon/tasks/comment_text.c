/* Every line starts with our own words, and users' text passes through report/'s escapers. */
#include "daemon/tasks/comment_text.h"

#include "base/text.h"
#include "daemon/tasks/prove.h"
#include "history/history.h"
#include "report/render.h"
#include "store/hooks.h"

#define MAX_BYTES 65000
#define ROOM_FOR_END 1500
#define MOST_JOBS_NAMED 12
#define MOST_NAME_BYTES 80
#define MOST_HISTORY_LINES 3
#define MOST_HISTORY_BYTES 300

/* Failed builds with the same causes and the same verdict, and the report of the first. */
typedef struct {
	char *signature;
	GPtrArray *builds;
	Report *report; /* NULL while there is none */
	bool proof_is_pending;
} Group;

static void group_free(void *data)
{
	Group *group = data;
	g_free(group->signature);
	g_ptr_array_unref(group->builds);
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

static void add_to_groups(GPtrArray *groups, const Service *service, Db *db, Build *build)
{
	g_autoptr(Report) report = builds_get_report(db, build->id);
	g_autofree char *signature = signature_of(report);
	FOR_EACH (Group *, group, groups) {
		if (g_str_equal(group->signature, signature)) {
			g_ptr_array_add(group->builds, build);
			return;
		}
	}
	Group *group = g_new(Group, 1);
	*group = (Group){ g_steal_pointer(&signature), g_ptr_array_new(), g_steal_pointer(&report),
		              proof_is_pending(service, db, build) };
	g_ptr_array_add(group->builds, build);
	g_ptr_array_add(groups, group);
}

static char *cut(const char *text, size_t most_bytes)
{
	if (strlen(text) <= most_bytes)
		return g_strdup(text);
	const char *end = g_utf8_find_prev_char(text, text + most_bytes);
	return g_strdup_printf("%.*s...", end ? (int)(end - text) : 0, text);
}

static void put_jobs(GString *out, const GPtrArray *builds)
{
	for (guint i = 0; i < MIN(builds->len, MOST_JOBS_NAMED); i++) {
		g_autofree char *name = cut(((const Build *)builds->pdata[i])->label, MOST_NAME_BYTES);
		g_string_append(out, i ? ", " : "");
		markdown_put_code(out, name);
	}
	if (builds->len > MOST_JOBS_NAMED)
		g_string_append_printf(out, " and %u more", builds->len - MOST_JOBS_NAMED);
}

static void put_history(GString *out, Store *store, const Build *build, const Report *report)
{
	g_autoptr(cJSON) history = history_describe(store, build->id, NULL);
	for (guint i = 0; i < MIN(report->causes->len, MOST_HISTORY_LINES); i++) {
		const Cause *cause = report->causes->pdata[i];
		const char *summary =
			json_get_string(json_get(json_get(history, "causes"), cause->fingerprint), "summary");
		if (!summary)
			continue;
		g_autofree char *sentences = cut(summary, MOST_HISTORY_BYTES);
		if (report->causes->len > 1)
			g_string_append_printf(out, "**History of cause %u:** ", i + 1);
		else
			g_string_append(out, "**History:** ");
		markdown_put_prose(out, sentences);
		g_string_append(out, "\n\n");
	}
}

static void put_group(GString *out, Service *service, const Group *group)
{
	const Build *first = group->builds->pdata[0];
	g_autofree char *page = service_build_url(service, first->id);
	g_string_append(out, "---\n\n**Failed:** ");
	put_jobs(out, group->builds);
	g_string_append_printf(out, " ([details](%s))\n\n", page);
	if (!group->report) {
		g_string_append(out, "The log has not been analysed.\n\n");
		return;
	}
	put_history(out, service->store, first, group->report);
	if (group->proof_is_pending)
		g_string_append(out, "A proof is under way, and this comment will be updated.\n\n");
	g_autofree char *command = g_strdup_printf("buildlens show %" G_GINT64_FORMAT
	                                           " --server %s --format patch | git apply",
	                                           first->id, service->url);
	RenderOptions options = { .format = FORMAT_MARKDOWN,
		                      .apply_command = group->report->patch ? command : NULL };
	g_autofree char *report = report_render(group->report, &options);
	g_string_append_printf(out, "%s\n", report);
}

static void put_groups(GString *out, Service *service, const GPtrArray *groups)
{
	g_autoptr(GPtrArray) left_out = g_ptr_array_new();
	FOR_EACH (const Group *, group, groups) {
		size_t before = out->len;
		if (!left_out->len)
			put_group(out, service, group);
		if (left_out->len || out->len > MAX_BYTES - ROOM_FOR_END) {
			g_string_truncate(out, before);
			g_ptr_array_extend(left_out, group->builds, NULL, NULL);
		}
	}
	if (!left_out->len)
		return;
	g_string_append(out, "---\n\n**Failed too:** ");
	put_jobs(out, left_out);
	g_string_append_printf(out, ". There is no room for them here: see [the dashboard](%s/).\n",
	                       service->url);
}

/* How each job stands at the newest commit. A job is awaited if it failed at an earlier one. */
typedef struct {
	const char *commit;
	guint failed, passed;
	GPtrArray *awaited, *groups;
} Standing;

static GPtrArray *load_standing(Standing *standing, const Service *service, const char *project,
                                int64_t pull, const char *head)
{
	g_autoptr(Db) db = store_read(service->store);
	GPtrArray *builds = pulls_latest_builds(db, project, pull, head);
	FOR_EACH (Build *, build, builds) {
		standing->commit = standing->commit ? standing->commit : build->commit;
		bool current = build_same_commit(build->commit, standing->commit);
		bool failed = build->status == STATUS_FAILED;
		standing->passed += current && !failed;
		standing->failed += current && failed;
		if (failed && current)
			add_to_groups(standing->groups, service, db, build);
		else if (failed)
			g_ptr_array_add(standing->awaited, build);
	}
	return builds;
}

static void put_headline(GString *out, const Standing *standing)
{
	if (standing->failed)
		g_string_append_printf(out, "## %u job%s failed", standing->failed,
		                       text_plural(standing->failed));
	else
		g_string_append(out, standing->awaited->len ? "## No failure so far"
		                                            : "## The build is green again");
	g_autofree char *commit = g_strndup(standing->commit, 10);
	g_string_append(out, " at ");
	markdown_put_code(out, commit);
	g_string_append(out, "\n\n");
	if (standing->passed)
		g_string_append_printf(out, "%u job%s passed.\n\n", standing->passed,
		                       text_plural(standing->passed));
	if (standing->awaited->len) {
		g_string_append(out, "Failed at an earlier commit, and not heard from since: ");
		put_jobs(out, standing->awaited);
		g_string_append(out, ".\n\n");
	}
}

char *comment_text(Service *service, const char *project, int64_t pull, const char *head,
                   bool *failing)
{
	g_autoptr(GPtrArray) awaited = g_ptr_array_new();
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
	Standing standing = { .awaited = awaited, .groups = groups };
	g_autoptr(GPtrArray) builds = load_standing(&standing, service, project, pull, head);
	if (!builds->len)
		return NULL;
	*failing = standing.failed > 0;
	GString *out = g_string_new(NULL);
	put_headline(out, &standing);
	put_groups(out, service, groups);
	return g_string_free(out, false);
}
