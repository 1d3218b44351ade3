/* Buildkite Pipelines. The slug is ORGANIZATION/PIPELINE. */
#include "base/files.h"
#include "daemon/providers/names.h"
#include "daemon/providers/provider.h"
#include "daemon/providers/signature.h"

#include <inttypes.h>

static const StatusWord states[] = {
	{ "passed", STATUS_PASSED },
	{ "failed", STATUS_FAILED },
	{ "timed_out", STATUS_FAILED },
	{ "canceled", STATUS_UNKNOWN },
	{ 0 },
};

static bool verify(const Request *request, const char *secret)
{
	const char *header = request_header(request, "X-Buildkite-Signature");
	if (!header)
		return secret_matches(request_header(request, "X-Buildkite-Token"), secret);
	g_auto(GStrv) parts =
		g_regex_split_simple("^timestamp=(\\d+), *signature=(\\w+)$", header, G_REGEX_RAW, 0);
	if (g_strv_length(parts) < 3 || !signature_is_fresh(parts[1]))
		return false;
	g_autofree char *prefix = g_strconcat(parts[1], ".", NULL);
	g_autofree char *expected = signature_hex(secret, prefix, request_body(request));
	return secret_matches(parts[2], expected);
}

/* "acme/widget", from an address in either the ssh or the https form. */
static char *repository_name(const char *address)
{
	g_auto(GStrv) parts = g_regex_split_simple("([^/:]+/[^/]+?)(?:\\.git)?/?$",
	                                           address ? address : "", G_REGEX_RAW, 0);
	return g_strv_length(parts) > 1 ? g_ascii_strdown(parts[1], -1) : NULL;
}

static void read_pull(Job *job, const cJSON *payload)
{
	const cJSON *pull = json_get(payload, "build.pull_request");
	const char *number = json_get_string(pull, "id");
	g_autofree char *source = repository_name(json_get_string(pull, "repository"));
	g_autofree char *own = repository_name(json_get_string(payload, "pipeline.repository"));
	job->build.pull = number ? g_ascii_strtoll(number, NULL, 10) : json_get_integer(pull, "id");
	job->build.base_branch = json_get_string(pull, "base");
	job->build.fork = source && own && !g_str_equal(source, own);
}

static const char *path_of_log(Job *job, const Account *account, int64_t build, const char *id)
{
	g_autofree char *slug = escape_slug(account, false);
	g_autofree char *organization = path_folder(slug);
	bool has_version = account->api && g_str_has_suffix(account->api, "/v2");
	return job_format(job, "%s/organizations/%s/pipelines/%s/builds/%" PRId64 "/jobs/%s/log",
	                  has_version ? "" : "/v2", organization, path_name(slug), build, id);
}

static bool read_job(const cJSON *payload, const Account *account, Job *job, GError **error)
{
	if (g_strcmp0(json_get_string(payload, "event"), "job.finished") != 0 ||
	    g_strcmp0(json_get_string(payload, "job.type"), "script") != 0 ||
	    !job_set_status(job, states, json_get_string(payload, "job.state")))
		return job_ignore(job, "it is not about a script that ran to its end");
	const char *pipeline = json_get_string(payload, "pipeline.slug");
	if (account->slug && pipeline && g_ascii_strcasecmp(path_name(account->slug), pipeline) != 0)
		return job_ignore(job, "it is about another pipeline than the project's slug");
	const char *id = json_get_string(payload, "job.id");
	int64_t number = json_get_integer(payload, "build.number");
	if (!id || !g_regex_match_simple("^[\\w-]{1,64}\\z", id, G_REGEX_RAW, 0) || number <= 0)
		return fail(error, ERROR_INPUT, "job.id must be a UUID, and build.number a number");
	job->build.commit = json_get_string(payload, "build.commit");
	if (g_strcmp0(job->build.commit, "HEAD") == 0)
		return job_ignore(job, "the build ended before it knew its commit");

	const char *name = json_get_string(payload, "job.name");
	job->id = job->build.attempt = job_format(job, "buildkite:%s", id);
	job->log_path = path_of_log(job, account, number, id);
	job->build.job = name && *name ? name : json_get_string(payload, "job.step_key");
	/* The shards of a parallel step share its name. */
	if (cJSON_IsNumber(json_get(payload, "job.parallel_group_index")))
		job->build.variant =
			job_format(job, "%" PRId64, json_get_integer(payload, "job.parallel_group_index"));
	job->build.branch = json_get_string(payload, "build.branch");
	job->build.ci_url = json_get_string(payload, "job.web_url");
	job->build.allowed_failure = json_get_bool(payload, "job.soft_failed");
	job->build.job_time = names_read_time(json_get_string(payload, "job.finished_at"));
	if (g_strcmp0(json_get_string(payload, "build.source"), "schedule") == 0)
		job->build.event = EVENT_SCHEDULE;
	read_pull(job, payload);
	return true;
}

static void add_headers(GStrvBuilder *headers, const char *token)
{
	g_strv_builder_add(headers, "Accept: text/plain");
	add_token_header(headers, "Authorization: Bearer ", token);
}

const CiProvider provider_buildkite = {
	.name = "buildkite",
	.needs_slug = true,
	.verify = verify,
	.read_job = read_job,
	.add_headers = add_headers,
};
