/* From a stored event to a build: the run, the log, the pull request, and then one transaction. */
#include "daemon/providers/names.h"
#include "daemon/tasks/hook_log.h"
#include "daemon/tasks/pipeline.h"
#include "daemon/tasks/pull.h"
#include "store/hooks.h"
#include "store/polls.h"

/* False means "try again later". */
static bool ask(TaskRun *run, Hook *hook, JobQuestion question, GError **error)
{
	if (!question || !hook_can_ask(hook))
		return true;

	g_auto(Api) api = provider_api(&hook->account, run->service->stopping);
	GError *failure = NULL;
	if (rate_limit_check(run->service, &api, &failure) && question(&api, &hook->job, &failure))
		return true;
	return hook_do_without(run, &api, failure, error);
}

static bool copy_from_same_run(Store *store, Job *job)
{
	g_autoptr(Db) db = store_read(store);
	g_autoptr(Build) known = hooks_find_run(db, &job->build, job->run);
	if (!known)
		return false;

	job->build.variant = job_format(job, "%s", known->variant);
	if (!job->build.event)
		job->build.event = known->event;
	return true;
}

/* Most old runs have no open pull request, and to learn that for each job would cost many calls. */
static bool copy_pull_of_run(Store *store, Job *job)
{
	g_autoptr(Db) db = store_read(store);
	g_autoptr(Build) known = hooks_find_run(db, &job->build, job->run);
	if (!known)
		return false;

	Build *build = &job->build;
	build->fork |= known->fork;
	if (known->pull)
		build->pull = known->pull;
	if (!build->branch && known->branch)
		build->branch = job_format(job, "%s", known->branch);
	if (!build->base_branch && known->base_branch)
		build->base_branch = job_format(job, "%s", known->base_branch);
	return true;
}

/* Without its variant and event, a job is not the one that history knows. */
static bool learn_about_run(TaskRun *run, Hook *hook, GError **error)
{
	if (!hook->job.lacks_run || copy_from_same_run(run->service->store, &hook->job))
		return true;
	return ask(run, hook, hook->provider->read_run, error);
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
	if (known && !hooks_made_build(db, known->id))
		return g_steal_pointer(&known);

	Build *uploaded = runners_find_uploaded(db, build, &job->turn);
	if (uploaded)
		build->attempt = job_format(job, "%s", uploaded->attempt);
	else if (known)
		build->attempt = job_format(job, "job:%s", job->id); /* two jobs of one run share a name */
	return uploaded;
}

static Build *load_known(Store *store, Job *job)
{
	g_autoptr(Db) db = store_read(store);
	return find_known(db, job);
}

/* A passing job may have lost its exit status, and a cancelled one may have run out of time. The
 * logs of all the old jobs that passed would cost more calls than a rate limit allows. */
static bool may_have_failed(const Hook *hook, const Build *known)
{
	if (hook->job.build.status != STATUS_PASSED)
		return hook->job.may_have_timed_out;
	return !hook->is_backfill && !(known && known->log.bytes);
}

static bool read_log(TaskRun *run, Hook *hook, HookLog *log, GError **error)
{
	Job *job = &hook->job;
	if (job->may_have_timed_out && !ask(run, hook, hook->provider->find_timeout, error))
		return false;

	g_autoptr(Build) known = load_known(run->service->store, job);
	if (job->build.status == STATUS_FAILED)
		return hook_is_recorded(hook, known) || hook_log_obtain(run, hook, log, error);
	if (hook_can_ask(hook) && (job->commit_is_in_log || may_have_failed(hook, known)))
		return hook_log_check(run, hook, log, error);
	return true;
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

/* A running job knows neither its name on GitHub nor which of GitLab's child pipelines it is in.
 * Its attempt changes too, or the runner's next leg of the same matrix would join it. */
static void correct_names(Db *db, const Build *uploaded, Job *job)
{
	Build names = { 0 };
	if (job->turn.name) {
		names.job = job->build.job;
		names.attempt = job_format(job, "job:%s", job->id);
	}
	if (g_strcmp0(uploaded->variant, UNNAMED_CHILD) == 0)
		names.variant = job->build.variant;
	builds_rename(db, uploaded->id, &names);
}

static bool record(Store *store, Hook *hook, const HookLog *log, bool pull_is_settled,
                   GError **error)
{
	Job *job = &hook->job;
	g_autoptr(Db) db = store_write(store);
	g_autoptr(Build) known = find_known(db, job);
	int64_t id = builds_add(db, &job->build, log->writer);
	if (known && !hooks_made_build(db, id))
		correct_names(db, known, job);
	hooks_put_job(db, id, job->id, job->run);
	runners_put(db, id, &job->turn);
	if (hook->is_backfill && !known)
		polls_mark_backfill(db, id);

	if (pull_is_settled)
		hooks_claim_step(db, id, TASK_PULL);
	if (log->why_missing)
		put_missing_log(db, id, log->why_missing);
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

	Job *job = &hook.job;
	if (job->ignored)
		return true;

	g_auto(HookLog) log = hook_log_new();
	if (!learn_about_run(run, &hook, error) || !read_log(run, &hook, &log, error))
		return false;
	if (hook.provider->read_log_start)
		hook.provider->read_log_start(log.start->str, job);
	if (job->lacks_commit && !ask(run, &hook, hook.provider->find_commit, error))
		return false;

	if (!job->build.commit && log.start->len) {
		service_log("%s of %s has checked nothing out, and is not recorded", job->build.attempt,
		            hook.project->name);
		return true;
	}
	if (!job->build.commit) {
		run->give_up = true;
		return fail(error, ERROR_INPUT, "%s names no commit, and its log could not be fetched",
		            job->build.attempt);
	}
	if (!hook_settle(&hook, error)) {
		run->give_up = true;
		return false;
	}

	/* The pull request is no reason to hold a build back. */
	bool pull_is_settled = (hook.is_backfill && copy_pull_of_run(service->store, job)) ||
	                       pull_complete(run, hook.project, job, NULL);
	run->give_up = false;
	run->retry_after = 0;
	if (g_cancellable_is_cancelled(service->stopping))
		return fail(error, ERROR_CANCELLED, "interrupted");
	return record(service->store, &hook, &log, pull_is_settled, error);
}
