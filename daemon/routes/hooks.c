#include "daemon/routes/hooks.h"

#include "daemon/providers/names.h"
#include "daemon/providers/signature.h"
#include "git/commit.h"
#include "store/hooks.h"
#include "store/times.h"

void hook_clear(Hook *hook)
{
	job_clear(&hook->job);
}

static bool find_receiver(Hook *hook, const Config *config, const char *provider,
                          const char *project, GError **error)
{
	hook->provider = provider_find(provider);
	hook->project = config_find_project(config, project);
	if (!hook->provider)
		return fail(error, ERROR_NOT_FOUND, "there is no provider named %s", provider);
	if (!hook->project)
		return fail(error, ERROR_NOT_FOUND, "the configuration has no [project %s]", project);
	hook->account = hook->project->ci;
	if (!hook->account.kind)
		hook->account.kind = hook->provider->name;
	return g_str_equal(hook->account.kind, provider) ||
	       fail(error, ERROR_NOT_FOUND, "project %s takes no hooks from %s", project, provider);
}

bool hook_settle(Hook *hook, GError **error)
{
	Build *build = &hook->job.build;
	if (!commit_is_hash(build->commit))
		return fail(error, ERROR_INPUT, "the job's commit is not a hash");

	names_read_queue_branch(build, build->strings);

	/* Once its pipeline has a name, a child's job is no longer one leg among its namesakes. */
	if (build->round && g_str_has_prefix(build->round, UNNAMED_CHILD_ROUND) &&
	    !g_str_equal(build->variant, UNNAMED_CHILD))
		build->round = build->attempt;
	return build_check(build, error);
}

bool hook_read(Hook *hook, const Config *config, const cJSON *event, GError **error)
{
	if (!find_receiver(hook, config, json_get_string(event, "provider"),
	                   json_get_string(event, "project"), error))
		return false;

	Job *job = &hook->job;
	job->payload = json_get(event, "payload");
	job->repository = hook->project->repository;
	if (!hook->provider->read_job(job->payload, &hook->account, job, error))
		return false;
	if (job->ignored)
		return true;

	Build *build = &job->build;
	if (build->ci_url && !g_regex_match_simple("^https?://", build->ci_url, G_REGEX_RAW, 0))
		build->ci_url = NULL;
	build->project = hook->project->name;
	build->whole_job = true;
	build->time = MIN(json_get_integer(event, "polled"), time_now());
	hook->is_backfill = json_get_bool(event, "backfill");
	if (build->commit || !job->commit_is_in_log)
		return hook_settle(hook, error);

	return hook_can_ask(hook) ||
	       fail(error, ERROR_INPUT,
	            "the hook names no commit, and [project %s] has no api key to ask",
	            hook->project->name);
}

bool hook_can_ask(const Hook *hook)
{
	return hook->account.api && (hook->account.slug || !hook->provider->needs_slug);
}

bool hook_is_recorded(const Hook *hook, const Build *known)
{
	return known && (hook->job.build.status != STATUS_FAILED ||
	                 (known->status == STATUS_FAILED && known->log.bytes));
}

static bool reply_outcome(Request *request, int status, const char *outcome, const char *reason)
{
	g_autoptr(cJSON) json = cJSON_CreateObject();
	json_put_string(json, "outcome", outcome);
	json_put_string(json, "reason", reason);
	service_count(request_service(request), "hooks_total", "outcome", outcome);
	return reply_json(request, status, json);
}

cJSON *hook_new_event(const char *provider, const char *project, cJSON *payload)
{
	cJSON *event = cJSON_CreateObject();
	json_put_string(event, "provider", provider);
	json_put_string(event, "project", project);
	cJSON_AddItemToObject(event, "payload", payload);
	return event;
}

void hook_queue(Db *db, const Hook *hook, const cJSON *event)
{
	g_autofree char *payload = json_print(event, false);
	g_autofree char *key = g_strconcat(hook->project->name, " ", hook->job.id, NULL);
	queue_add(db, &(Task){ .lane = LANE_NETWORK,
	                       .kind = TASK_HOOK,
	                       .key = key,
	                       .project = hook->project->name,
	                       .payload = payload });
}

static bool store_event(Request *request, const Hook *hook, const cJSON *event, GError **error)
{
	g_autoptr(Db) db = store_write(request_service(request)->store);
	g_autoptr(Build) known = hooks_find_job(db, hook->project->name, hook->job.id);
	bool recorded = hook_is_recorded(hook, known);
	if (!recorded)
		hook_queue(db, hook, event);
	return db_commit(db, error) &&
	       reply_outcome(request, recorded ? 200 : 202, recorded ? "known" : "queued", NULL);
}

static cJSON *new_event(const Request *request, GError **error)
{
	g_autoptr(GString) text = hook_unwrap(request_body(request));
	cJSON *payload = json_parse(text->str, text->len, error);
	if (!payload)
		return NULL;
	return hook_new_event(request_part(request, "provider"), request_part(request, "project"),
	                      payload);
}

/* What can be refused without the body is. */
static bool begin(Request *request, GError **error)
{
	g_auto(Hook) hook = { 0 };
	if (!find_receiver(&hook, request_service(request)->config, request_part(request, "provider"),
	                   request_part(request, "project"), error))
		return false;
	return hook.project->webhook_secret ||
	       reply_error(request, 403, "project %s has no webhook-secret-file, and so takes no hooks",
	                   hook.project->name);
}

static bool receive(Request *request, GError **error)
{
	Service *service = request_service(request);
	const CiProvider *provider = provider_find(request_part(request, "provider"));
	const ProjectConfig *project =
		config_find_project(service->config, request_part(request, "project"));
	if (!provider->verify(request, project->webhook_secret)) {
		service_count(service, "hooks_total", "outcome", "refused");
		return reply_error(request, 401, "the signature or token is missing, wrong or too old");
	}
	g_autoptr(cJSON) event = new_event(request, error);
	g_auto(Hook) hook = { 0 };
	if (!event || !hook_read(&hook, service->config, event, error)) {
		/* Jenkins shows no answer to anyone. */
		service_log("a hook from %s for %s: %s", provider->name, project->name, (*error)->message);
		return false;
	}
	if (hook.job.ignored)
		return reply_outcome(request, 200, "ignored", hook.job.ignored);
	return service_refuse_if_busy(request) || store_event(request, &hook, event, error);
}

const Route hook_routes[] = {
	{ "POST", "/hooks/{provider}/{project}", ACCESS_HOOK, receive, HOOK_MAX_BYTES, begin },
	{ 0 },
};
