/* A look lists the CI's runs, newest first, and then the jobs of each run that has changed. A job
 * that has ended is put into the form of its hook, and queued as one. So polled and hooked jobs
 * have the same ids and go the same way, and a job that comes both ways is one build.
 *
 * GitHub and Gitea list runs by their start, and a run that is started again keeps its place. Most
 * looks therefore go back only as far as a job may take, and a few go back a week. */
#include "daemon/tasks/poll.h"

#include "daemon/providers/names.h"
#include "daemon/providers/pages.h"
#include "daemon/routes/hooks.h"
#include "daemon/tasks/rate_limit.h"
#include "store/hooks.h"
#include "store/polls.h"
#include "store/times.h"

#include <inttypes.h>

#define SHORT_LOOK_SECONDS ((int64_t)6 * 3600)
#define LONG_LOOK_SECONDS ((int64_t)7 * DAY_SECONDS)
#define LOOKS_PER_LONG_LOOK 20
#define BACKFILL_RETRY_SECONDS 60
/* Jobs that have just ended must not wait long behind old ones. */
#define MOST_WAITING_TASKS 200
#define MOST_FAILED_RUNS 3

typedef struct {
	Service *service;
	const ProjectConfig *project;
	const CiProvider *provider;
	PageCache *pages;
	char *last_problem;

	/* Of the look that is under way. */
	Api api;
	PollState state;
	int64_t oldest_job; /* no job that ended earlier is taken */
	int64_t horizon;    /* no run that last changed earlier is looked at */
} Watch;

/* When anything last happened to the run; 0 if it does not say. */
static int64_t run_time(const cJSON *run)
{
	static const char *const keys[] = { "created_at", "updated_at", "run_started_at", "started_at",
		                                "completed_at" };
	int64_t time = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		time = MAX(time, names_read_time(json_get_string(run, keys[i])));
	return time;
}

static bool is_past_horizon(const cJSON *run, const void *data)
{
	int64_t time = run_time(run);
	return time && time < ((const Watch *)data)->horizon;
}

/* A longer backfill takes more of a run's jobs, so it is part of the mark. */
static char *run_mark(const Watch *watch, const cJSON *run)
{
	return g_strdup_printf("%" PRId64 " %" PRId64 " %" PRId64, run_time(run),
	                       json_get_integer(run, "run_attempt"), watch->project->backfill_days);
}

/* Takes `payload`. */
static void queue_job(Watch *watch, Db *db, cJSON *payload, const cJSON *run)
{
	const char *project = watch->project->name;
	g_autoptr(cJSON) event = hook_new_event(watch->provider->name, project, payload);
	g_auto(Hook) hook = { 0 };
	g_autoptr(GError) error = NULL;
	if (!hook_read(&hook, watch->service->config, event, &error)) {
		service_log("a job of %s is passed over: %s", project, error->message);
		return;
	}

	int64_t ended = hook.job.build.job_time ? hook.job.build.job_time : run_time(run);
	if (hook.job.ignored || ended < watch->oldest_job)
		return;

	g_autoptr(Build) known = hooks_find_job(db, project, hook.job.id);
	if (known)
		return;

	json_put_count(event, "polled", ended);
	json_put_flag(event, "backfill", ended < watch->state.first_look);
	hook_queue(db, &hook, event);
}

static bool take_jobs(Watch *watch, const cJSON *run, GError **error)
{
	const CiPoller *poller = watch->provider->poller;
	const Account *account = &watch->project->ci;
	int64_t id = json_get_integer(run, "id");
	g_autofree char *repository = watch->provider->forge->repository_path(account);
	g_autofree char *path =
		g_strdup_printf("%s/%s/%" PRId64 "/%s", repository, poller->runs, id, poller->jobs);

	g_autoptr(cJSON) jobs = pages_read(
		&watch->api, watch->pages, &(PagedList){ .path = path, .key = poller->jobs_key }, error);
	if (!jobs)
		return false;

	g_autoptr(Db) db = store_write(watch->service->store);
	for (const cJSON *job = jobs->child; job; job = job->next)
		queue_job(watch, db, poller->as_hook(run, jobs, job), run);

	g_autofree char *mark = run_mark(watch, run);
	if (poller->has_ended(run))
		polls_put_run(db, watch->project->name, id, mark, run_time(run));
	return db_commit(db, error);
}

static bool may_have_news(const Watch *watch, const cJSON *run)
{
	if (!watch->provider->poller->has_ended(run))
		return true;
	if (is_past_horizon(run, watch))
		return false;

	g_autofree char *mark = run_mark(watch, run);
	g_autoptr(Db) db = store_read(watch->service->store);
	return !polls_has_run(db, watch->project->name, json_get_integer(run, "id"), mark);
}

static bool queue_has_room(Service *service)
{
	g_autoptr(Db) db = store_read(service->store);
	return queue_length(db, LANE_NETWORK) < MOST_WAITING_TASKS;
}

static bool wait_for_room(Service *service, GError **error)
{
	while (!queue_has_room(service))
		if (!service_pause(service, 1))
			return fail(error, ERROR_CANCELLED, "interrupted");
	return true;
}

static int compare_runs(const void *left, const void *right)
{
	int64_t one = json_get_integer(*(const cJSON *const *)left, "id");
	int64_t other = json_get_integer(*(const cJSON *const *)right, "id");
	return (one > other) - (one < other);
}

/* Oldest first, as their hooks would have come. A run that cannot be read keeps no other back. */
static bool take_runs(Watch *watch, GPtrArray *runs, GError **error)
{
	g_ptr_array_sort(runs, compare_runs);
	int failures = 0;
	FOR_EACH (const cJSON *, run, runs) {
		if (!may_have_news(watch, run))
			continue;

		g_clear_error(error);
		if (!wait_for_room(watch->service, error) ||
		    !rate_limit_check(watch->service, &watch->api, error))
			return false;
		if (take_jobs(watch, run, error))
			continue;

		if (watch->api.failure == API_NOT_FOUND)
			g_clear_error(error); /* it has been deleted */
		else if (watch->api.failure == API_RATE_LIMITED || ++failures == MOST_FAILED_RUNS)
			return false;
	}

	if (failures && !*error)
		return fail(error, ERROR_SYSTEM, "the jobs of a run could not be listed");
	return !failures;
}

static bool take_all_runs(Watch *watch, GError **error)
{
	const CiPoller *poller = watch->provider->poller;
	g_autofree char *repository = watch->provider->forge->repository_path(&watch->project->ci);
	g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
	g_autoptr(GPtrArray) runs = g_ptr_array_new();

	for (const char *const *filter = poller->run_filters; *filter; filter++) {
		g_autofree char *path = g_strdup_printf("%s/%s?%s", repository, poller->runs, *filter);
		PagedList list = { path, poller->runs_key, is_past_horizon, watch };
		cJSON *found = pages_read(&watch->api, watch->pages, &list, error);
		if (!found)
			return false;

		g_ptr_array_add(lists, found);
		for (cJSON *run = found->child; run; run = run->next)
			g_ptr_array_add(runs, run);
	}
	return take_runs(watch, runs, error);
}

/* The first look's time is stored before the CI is asked, in case it cannot be reached. */
static bool load_state(Watch *watch, int64_t now, GError **error)
{
	g_autoptr(Db) db = store_write(watch->service->store);
	watch->state = polls_get(db, watch->project->name);
	if (!watch->state.first_look) {
		watch->state = (PollState){ .first_look = now, .last_look = now };
		polls_put(db, watch->project->name, &watch->state);
	}
	return db_commit(db, error);
}

static bool look(Watch *watch, int64_t reach, GError **error)
{
	const ProjectConfig *project = watch->project;
	PollState *state = &watch->state;
	int64_t now = time_now();
	if (!state->first_look && !load_state(watch, now, error)) {
		state->first_look = 0;
		return false;
	}

	bool backfills = project->backfill_days > state->backfill_days;
	if (!backfills && !project->poll_seconds)
		return true;

	watch->oldest_job = state->first_look - project->backfill_days * DAY_SECONDS;
	watch->horizon = state->last_look - reach;
	if (backfills)
		watch->horizon = MIN(watch->horizon, watch->oldest_job - reach);

	if (!rate_limit_check(watch->service, &watch->api, error) || !take_all_runs(watch, error))
		return false;

	state->last_look = now;
	state->backfill_days = project->backfill_days;
	g_autoptr(Db) db = store_write(watch->service->store);
	polls_put(db, project->name, state);
	polls_forget_runs(db, project->name, now - LONG_LOOK_SECONDS);
	return db_commit(db, error);
}

/* A CI that is down for a night gets one line in the log. */
static void note_problem(Watch *watch, const GError *problem)
{
	const char *text = problem ? problem->message : NULL;
	if (text && g_strcmp0(text, watch->last_problem) != 0)
		service_log("cannot poll the CI of %s: %s", watch->project->name, text);

	g_free(watch->last_problem);
	watch->last_problem = g_strdup(text);
	service_count(watch->service, "polls_total", "outcome", problem ? "failed" : "done");
}

static void *watch_project(void *data)
{
	Watch *watch = data;
	Service *service = watch->service;
	int64_t seconds = watch->project->poll_seconds;

	for (int64_t looks = 0;;) {
		g_autoptr(GError) error = NULL;
		watch->api.retry_after = 0;
		bool is_long = looks % LOOKS_PER_LONG_LOOK == 0;
		bool done = look(watch, is_long ? LONG_LOOK_SECONDS : SHORT_LOOK_SECONDS, &error);
		if (g_cancellable_is_cancelled(service->stopping))
			break;

		note_problem(watch, error);
		page_cache_sweep(watch->pages);
		if (done && !seconds)
			break;
		if (done)
			looks++;
		else if (!watch->api.is_sparing)
			rate_limit_note(service, &watch->api);

		double pause = seconds ? (double)seconds : BACKFILL_RETRY_SECONDS;
		if (!service_pause(service, MAX(pause, watch->api.retry_after)))
			break;
	}

	api_clear(&watch->api);
	page_cache_free(watch->pages);
	g_free(watch->last_problem);
	g_free(watch);
	return NULL;
}

static void join(void *thread)
{
	g_thread_join(thread);
}

GPtrArray *poll_start(Service *service)
{
	GPtrArray *threads = g_ptr_array_new_with_free_func(join);
	FOR_EACH (const ProjectConfig *, project, service->config->projects) {
		if (!project->poll_seconds && !project->backfill_days)
			continue;

		Watch watch = { .service = service,
			            .project = project,
			            .provider = provider_find(project->ci.kind),
			            .pages = page_cache_new(),
			            .api = provider_api(&project->ci, service->stopping) };
		g_ptr_array_add(threads,
		                g_thread_new("poll", watch_project, g_memdup2(&watch, sizeof watch)));
	}
	return threads;
}
