#include "daemon/tasks/hook_log.h"

#include "base/text.h"
#include "daemon/tasks/rate_limit.h"
#include "diagnose/diagnose.h"

#define START_BYTES (1 << 20)
#define END_BYTES (256 << 10) /* a CI's own last lines may be many */
#define DETAIL_TRIES 3

HookLog hook_log_new(void)
{
	return (HookLog){ .start = g_string_new(NULL), .end = g_string_new(NULL) };
}

void hook_log_clear(HookLog *log)
{
	g_clear_pointer(&log->writer, log_writer_free);
	g_string_free(log->start, true);
	g_string_free(log->end, true);
	g_free(log->why_missing);
}

bool hook_do_without(TaskRun *run, const Api *api, GError *failure, GError **error)
{
	task_fail_on_api(run, api);
	if (api->failure != API_NOT_FOUND &&
	    task_outcome(run, DETAIL_TRIES, failure) != OUTCOME_SET_ASIDE) {
		g_propagate_error(error, failure);
		return false;
	}

	/* What the task goes on without has no say in its next try. */
	run->give_up = false;
	run->retry_after = 0;
	g_error_free(failure);
	return true;
}

static bool take_piece(const void *bytes, size_t length, void *data, GError **error)
{
	HookLog *log = data;
	if (log->start->len < START_BYTES)
		g_string_append_len(log->start, bytes, (gssize)length);
	text_keep_end(log->end, END_BYTES, bytes, length);
	return log_writer_add(log->writer, bytes, length, error);
}

static bool download(Service *service, Api *api, const Job *job, HookLog *log, GError **error)
{
	log->writer = log_writer_new(service->store, service->config->service.max_log_bytes);
	if (rate_limit_check(service, api, error) &&
	    api_download(api, job->log_path, take_piece, log, error))
		return true;

	if (g_error_matches(*error, BUILDLENS_ERROR, ERROR_LIMIT))
		api->failure = API_REFUSED;
	g_clear_pointer(&log->writer, log_writer_free);
	return false;
}

static bool end_has(const HookLog *log, const char *text)
{
	return memmem(log->end->str, log->end->len, text, strlen(text));
}

static bool fetch(TaskRun *run, const Hook *hook, HookLog *log, GError **error)
{
	if (!hook_can_ask(hook)) {
		run->give_up = true;
		return fail(error, ERROR_INPUT, "[project %s] has no %s key", hook->project->name,
		            hook->account.api ? "slug" : "api");
	}

	g_auto(Api) api = provider_api(&hook->account, run->service->stopping);
	if (!download(run->service, &api, &hook->job, log, error))
		return task_fail_on_api(run, &api);

	/* This is how GitLab says "not yet". */
	if (!log_writer_bytes(log->writer))
		return fail(error, ERROR_NOT_FOUND, "%s gave an empty log", hook->provider->name);

	const char *timeout = hook->job.timeout_message;
	if (timeout && !end_has(log, timeout)) {
		g_autofree char *line = g_strdup_printf("\n##[error]%s\n", timeout);
		if (!log_writer_add(log->writer, line, strlen(line), error))
			return false;
	}
	return log_writer_finish(log->writer, error);
}

bool hook_log_obtain(TaskRun *run, const Hook *hook, HookLog *log, GError **error)
{
	g_autoptr(GError) failure = NULL;
	if (fetch(run, hook, log, &failure))
		return true;
	if (task_outcome(run, HOOK_TRIES, failure) != OUTCOME_SET_ASIDE) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}

	service_log("no log for job %s of %s: %s", hook->job.id, hook->project->name, failure->message);
	g_clear_pointer(&log->writer, log_writer_free);
	log->why_missing = g_strdup(failure->message);
	return true;
}

bool hook_log_check(TaskRun *run, Hook *hook, HookLog *log, GError **error)
{
	g_auto(Api) api = provider_api(&hook->account, run->service->stopping);
	GError *failure = NULL;
	if (!download(run->service, &api, &hook->job, log, &failure))
		return hook_do_without(run, &api, failure, error);

	Build *build = &hook->job.build;
	const char *timeout_words = hook->provider->timeout_words;
	if (build->status == STATUS_PASSED)
		build->doubtful_log = diagnose_may_end_in_failure(log->end);
	else if (timeout_words && end_has(log, timeout_words))
		build->status = STATUS_FAILED;

	if (build->doubtful_log || build->status == STATUS_FAILED)
		return log_writer_finish(log->writer, error);
	g_clear_pointer(&log->writer, log_writer_free);
	return true;
}
