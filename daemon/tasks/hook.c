/* From a stored event to a build: the log, the pull request, and then one transaction. */
#include "daemon/routes/hooks.h"
#include "daemon/tasks/pipeline.h"
#include "daemon/tasks/pull.h"
#include "store/hooks.h"

#define LOG_START_BYTES (1 << 20)
#define VARIANT_TRIES 3

typedef struct {
	LogWriter *writer;
	GString *start;
	char *why_missing;
} Download;

static void download_clear(Download *download)
{
	g_clear_pointer(&download->writer, log_writer_free);
	g_string_free(download->start, true);
	g_free(download->why_missing);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Download, download_clear)

/* The task goes on without what has just failed, so that has no say in its next try. */
static void carry_on(TaskRun *run)
{
	run->give_up = false;
	run->retry_after = 0;
}

static bool take_piece(const void *bytes, size_t length, void *data, GError **error)
{
	Download *download = data;
	if (download->start->len < LOG_START_BYTES)
		g_string_append_len(download->start, bytes, (gssize)length);
	return log_writer_add(download->writer, bytes, length, error);
}

static bool fetch_log(TaskRun *run, const Hook *hook, Download *download, GError **error)
{
	Service *service = run->service;
	if (!hook->account.api || (!hook->account.slug && hook->provider->needs_slug)) {
		run->give_up = true;
		return fail(error, ERROR_INPUT, "[project %s] has no %s key", hook->project->name,
		            hook->account.api ? "slug" : "api");
	}
	g_auto(Api) api = provider_api(&hook->account, service->stopping);
	download->writer = log_writer_new(service->store, service->config->service.max_log_bytes);
	if (!rate_limit_check(service, &api, error) ||
	    !api_download(&api, hook->job.log_path, take_piece, download, error)) {
		if (g_error_matches(*error, BUILDLENS_ERROR, ERROR_LIMIT))
			api.failure = API_REFUSED;
		return task_fail_on_api(run, &api);
	}
	/* This is how GitLab says "not yet". */
	if (!log_writer_bytes(download->writer))
		return fail(error, ERROR_NOT_FOUND, "%s gave an empty log", hook->provider->name);
	return log_writer_finish(download->writer, error);
}

/* False means "try again later". When that is no use, the build is recorded without its log. */
static bool obtain_log(TaskRun *run, const Hook *hook, Download *download, GError **error)
{
	g_autoptr(GError) failure = NULL;
	if (fetch_log(run, hook, download, &failure))
		return true;
	if (task_outcome(run, HOOK_TRIES, failure) != OUTCOME_SET_ASIDE) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	service_log("no log for job %s of %s: %s", hook->job.id, hook->project->name, failure->message);
	g_clear_pointer(&download->writer, log_writer_free);
	download->why_missing = g_strdup(failure->message);
	return true;
}

static bool copy_variant_of_run(Store *store, Job *job)
{
	g_autoptr(Db) db = store_read(store);
	g_autoptr(Build) known = hooks_find_run(db, &job->build, job->run);
	if (known)
		job->build.variant = job_format(job, "%s", known->variant);
	return known;
}

/* False means "try again later": without its variant, a job is not the one that history knows. */
static bool obtain_variant(TaskRun *run, Hook *hook, GError **error)
{
	Service *service = run->service;
	if (!hook->provider->find_variant || !hook->account.api || !hook->account.slug ||
	    copy_variant_of_run(service->store, &hook->job))
		return true;
	g_auto(Api) api = provider_api(&hook->account, service->stopping);
	g_autoptr(GError) failure = NULL;
	if (rate_limit_check(service, &api, &failure) &&
	    hook->provider->find_variant(&api, &hook->job, &failure))
		return true;
	task_fail_on_api(run, &api);
	if (api.failure != API_NOT_FOUND &&
	    task_outcome(run, VARIANT_TRIES, failure) != OUTCOME_SET_ASIDE) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	carry_on(run);
	return true;
}

/* Details are no reason to hold a build back. Returns whether the forge answered. */
static bool add_details(TaskRun *run, Hook *hook, const char *log_start)
{
	if (hook->provider->complete_job && hook->account.api) {
		g_auto(Api) api = provider_api(&hook->account, run->service->stopping);
		if (!hook->provider->complete_job(&api, log_start, &hook->job, NULL))
			task_fail_on_api(run, &api);
	}
	return pull_complete(run, hook->project, &hook->job, NULL);
}

/* The build that this job was recorded as, or that its own upload made. Settles its attempt. */
static Build *find_known(Db *db, Job *job)
{
	Build *build = &job->build;
	g_autoptr(Build) known = hooks_find_job(db, build->project, job->id);
	if (known) {
		build->attempt = job_format(job, "%s", known->attempt);
		return g_steal_pointer(&known);
	}
	known = builds_find_attempt(db, build);
	if (!known || !hooks_made_build(db, known->id))
		return g_steal_pointer(&known);
	build->attempt = job_format(job, "job:%s", job->id); /* two jobs of one run share a name */
	return NULL;
}

static bool needs_log(Store *store, Hook *hook)
{
	g_autoptr(Db) db = store_read(store);
	g_autoptr(Build) known = find_known(db, &hook->job);
	return hook->job.build.status == STATUS_FAILED && !hook_is_recorded(hook, known);
}

static void put_missing_log(Db *db, int64_t id, const char *why)
{
	g_autoptr(Build) build = builds_get(db, id);
	if (!build || build->log.bytes)
		return;
	g_autoptr(Report) report =
		build_report_without_log("the job failed, and its log could not be fetched", why,
	                             "Deliver the hook again to have another try.");
	builds_put_report(db, build, report, STAGE_SUGGESTED);
}

static bool record(Store *store, Job *job, const Download *download, bool pull_is_settled,
                   GError **error)
{
	g_autoptr(Db) db = store_write(store);
	g_autoptr(Build) known = find_known(db, job);
	int64_t id = builds_add(db, &job->build, download->writer);
	if (!known || !hooks_made_build(db, id))
		hooks_put_job(db, id, job->id, job->run);
	if (pull_is_settled)
		hooks_claim_step(db, id, TASK_PULL);
	if (download->why_missing)
		put_missing_log(db, id, download->why_missing);
	return db_commit(db, error);
}

bool hook_run(TaskRun *run, GError **error)
{
	Service *service = run->service;
	g_autoptr(cJSON) event = json_parse(run->task->payload, strlen(run->task->payload), error);
	g_auto(Hook) hook = { 0 };
	if (!event || !hook_read(&hook, service->config, event, error)) {
		run->give_up = true;
		return false;
	}
	if (hook.job.ignored)
		return true;
	if (!obtain_variant(run, &hook, error))
		return false;
	g_auto(Download) download = { .start = g_string_new(NULL) };
	if (needs_log(service->store, &hook) && !obtain_log(run, &hook, &download, error))
		return false;
	bool pull_is_settled = add_details(run, &hook, download.start->str);
	carry_on(run);
	if (g_cancellable_is_cancelled(service->stopping))
		return fail(error, ERROR_CANCELLED, "interrupted");
	return record(service->store, &hook.job, &download, pull_is_settled, error);
}
