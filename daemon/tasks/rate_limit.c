#include "daemon/tasks/rate_limit.h"

#include "store/hooks.h"

const Forge *project_forge(const ProjectConfig *project)
{
	const CiProvider *provider = provider_find(project->forge.kind);
	return provider && project->forge.api && project->forge.slug ? provider->forge : NULL;
}

/* Limits are counted by token, so projects that share one share its limit. */
static char *account_key(const Account *account)
{
	return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)account->api,
	                                 strlen(account->api), account->token ? account->token : "",
	                                 -1);
}

bool rate_limit_check(Service *service, Api *api, GError **error)
{
	g_autofree char *key = account_key(api->account);
	g_autoptr(Db) db = store_read(service->store);
	api->retry_after = hooks_rate_limit(db, key);
	if (api->retry_after == 0)
		return true;

	api->failure = API_RATE_LIMITED;
	return fail(error, ERROR_SYSTEM, "the rate limit of %s is used up", api->account->kind);
}

void rate_limit_note(Service *service, const Api *api)
{
	if (api->failure != API_RATE_LIMITED)
		return;

	g_autofree char *key = account_key(api->account);
	g_autoptr(Db) db = store_write_lazily(service->store);
	hooks_put_rate_limit(db, key, api->retry_after);
	db_commit(db, NULL);
}

bool task_fail_on_api(TaskRun *run, const Api *api)
{
	run->give_up = api->failure == API_REFUSED;
	run->retry_after = api->retry_after;
	rate_limit_note(run->service, api);
	return false;
}
