/* GitHub Actions, on github.com and on Enterprise Server. */
#include "daemon/providers/actions.h"
#include "daemon/providers/signature.h"

#include <inttypes.h>

static bool verify(const Request *request, const char *secret)
{
	return signature_matches(request_header(request, "X-Hub-Signature-256"), "sha256=", secret,
	                         request_body(request));
}

static void add_headers(GStrvBuilder *headers, const char *token)
{
	g_strv_builder_add_many(headers, "Accept: application/vnd.github+json",
	                        "X-GitHub-Api-Version: 2022-11-28", NULL);
	add_token_header(headers, "Authorization: Bearer ", token);
}

/* Only the log of actions/checkout tells which test merge was built. */
static bool complete_job(G_GNUC_UNUSED Api *api, const char *log_start, Job *job,
                         G_GNUC_UNUSED GError **error)
{
	g_autofree char *subject = g_strconcat(" Merge ", job->build.commit, " into ", NULL);
	g_auto(GStrv) parts = g_regex_split_simple("\\+([0-9a-f]{40}):refs/remotes/pull/\\d+/merge",
	                                           log_start, G_REGEX_RAW, 0);
	if (g_strv_length(parts) > 2 && strstr(log_start, subject))
		job->build.built_commit = job_format(job, "%s", parts[1]);
	return true;
}

/* A fork's branch is found only under its owner's name, which the run knows. */
static bool find_pull(Api *api, const Build *build, int64_t run_id, Pull *pull, GError **error)
{
	if (build->pull || !build->branch || !run_id)
		return actions_find_pull(api, build, "", pull, error);
	g_autofree char *repository = actions_repository_path(api->account);
	g_autoptr(cJSON) run = api_get(api, NULL, "%s/actions/runs/%" PRId64, repository, run_id);
	if (api->failure == API_RATE_LIMITED)
		return fail(error, ERROR_SYSTEM, "the rate limit of github is used up");
	const char *source = json_get_string(run, "head_repository.full_name");
	if (!source)
		return actions_find_pull(api, build, "", pull, error);
	g_autofree char *head =
		g_strdup_printf("%.*s:%s", (int)strcspn(source, "/"), source, build->branch);
	g_autofree char *escaped = g_uri_escape_string(head, ":/", false);
	g_autofree char *filter = g_strconcat("head=", escaped, "&", NULL);
	bool answered = actions_find_pull(api, build, filter, pull, error);
	pull->fork |= is_foreign(api->account, source);
	return answered;
}

static const Forge forge = ACTIONS_FORGE(find_pull);

const CiProvider provider_github = {
	.name = "github",
	.needs_slug = true,
	.verify = verify,
	.read_job = actions_read_job,
	.add_headers = add_headers,
	.find_variant = actions_find_variant,
	.complete_job = complete_job,
	.forge = &forge,
};
