/* Jenkins, through its Notification plugin. For a Pipeline job the plugin names no commit, and for
 * a pull request it may name a merge that only the agent has. The log tells both:
 *
 *     Loading library tools@main
 *     Checking out Revision 1111 (main)                   the library's
 *     Fetching upstream changes from https://git.example.com/acme/widget.git
 *     Merging remotes/origin/main commit 2222 into PR head commit 3333
 *     Checking out Revision 4444 (PR-7)                   the merge; the build is filed under 3333
 */
#include "base/files.h"
#include "daemon/providers/names.h"
#include "daemon/providers/provider.h"
#include "daemon/providers/signature.h"
#include "git/commit.h"

#include <inttypes.h>

static const StatusWord results[] = {
	{ "SUCCESS", STATUS_PASSED },
	{ "FAILURE", STATUS_FAILED },
	{ "UNSTABLE", STATUS_FAILED },
	{ "ABORTED", STATUS_UNKNOWN },
	{ 0 },
};

/* The plugin signs nothing. It turns the user:secret of its address into this header. */
static bool verify(const Request *request, const char *secret)
{
	const char *header = request_header(request, "Authorization");
	if (!header || g_ascii_strncasecmp(header, "Basic ", strlen("Basic ")) != 0)
		return false;
	gsize length;
	g_autofree guint8 *bytes = g_base64_decode(header + strlen("Basic "), &length);
	g_autofree char *login = g_strndup((char *)bytes, length);
	const char *colon = login ? strchr(login, ':') : NULL;
	return colon && (secret_matches(colon + 1, secret) || secret_matches(login, secret));
}

/* Jenkins has no id for a build but its path, so the path must be unable to lead anywhere else. */
static bool is_build_path(const char *path)
{
	g_autofree char *decoded = path ? g_uri_unescape_string(path, "/\\") : NULL;
	return decoded && !strstr(decoded, "/../") &&
	       g_regex_match_simple("^job/([\\w.~%+=,@()!'-]+/)+\\d+/\\z", path, G_REGEX_RAW, 0);
}

static const char *branch_name(const char *reference)
{
	if (reference && g_str_has_prefix(reference, "origin/"))
		return reference + strlen("origin/");
	return build_normal_branch(reference);
}

/* A multibranch pipeline has a job for each branch. To history they are one, named by the folder.
 */
static void read_names(Job *job, const char *reference)
{
	const char *path = json_get_string(job->payload, "build.url");
	const char *name = json_get_string(job->payload, "name");
	const char *branch = branch_name(reference);
	g_autofree char *build_path = g_strndup(path, strlen(path) - 1);
	g_autofree char *job_path = path_folder(build_path);
	g_autofree char *unescaped = g_uri_unescape_string(name, NULL);
	int64_t pull = names_jenkins_pull(name);
	bool multibranch =
		(pull || (branch && g_strcmp0(unescaped, branch) == 0)) && strstr(job_path, "/job/");
	if (multibranch)
		*g_strrstr(job_path, "/job/") = '\0';
	g_auto(GStrv) folders = g_strsplit(job_path + strlen("job/"), "/job/", -1);
	g_autofree char *joined = g_strjoinv("/", folders);
	g_autofree char *full_name = g_uri_unescape_string(joined, NULL);
	job->build.variant = job_format(job, "%s", full_name);
	job->build.job = multibranch ? path_name(job->build.variant) : name;
	job->build.pull = pull ? pull : names_jenkins_pull(branch);
	job->build.branch = job->build.pull ? NULL : branch;
	job->build.event = names_jenkins_event(pull ? name : branch);
}

static bool read_job(const cJSON *payload, G_GNUC_UNUSED const Account *account, Job *job,
                     GError **error)
{
	const cJSON *build = json_get(payload, "build");
	if (g_strcmp0(json_get_string(build, "phase"), "FINALIZED") != 0 ||
	    !job_set_status(job, results, json_get_string(build, "status")))
		return job_ignore(job, "it is not about a finalized build");
	const char *path = json_get_string(build, "url");
	if (!is_build_path(path))
		return fail(error, ERROR_INPUT, "build.url is not a path like job/NAME/17/");

	const char *commit = json_get_string(build, "scm.commit");
	int64_t started = json_get_integer(build, "timestamp");
	job->build.commit = commit && *commit ? commit : NULL;
	job->build.attempt = job_format(job, "jenkins:%s", path);
	job->log_path = job_format(job, "/%sconsoleText", path);
	job->build.ci_url = json_get_string(build, "full_url");
	if (started > 0)
		job->build.job_time = started / 1000 + json_get_integer(build, "duration") / 1000;

	/* A job that is made anew counts its builds from 1 again. */
	if (job->build.commit)
		job->id = job_format(job, "%s%s", job->build.attempt, commit);
	else
		job->id = job_format(job, "%s%" PRId64, job->build.attempt, started);

	read_names(job, json_get_string(build, "scm.branch"));
	job->lacks_commit = !job->build.commit;
	job->commit_is_in_log = job->lacks_commit || job->build.event == EVENT_PULL;
	return true;
}

/* "widget", from any form of a repository's address. */
static char *short_name(const char *address)
{
	g_auto(GStrv) parts =
		g_regex_split_simple("([^/:]+?)(?:\\.git)?/?$", address ? address : "", G_REGEX_RAW, 0);
	return g_strv_length(parts) > 1 ? g_ascii_strdown(parts[1], -1) : NULL;
}

static bool is_own_repository(const Job *job, const char *address)
{
	g_autofree char *own = short_name(job->repository);
	g_autofree char *name = short_name(address);
	return own && g_strcmp0(own, name) == 0;
}

static void take_checkout(Job *job, const char *commit, const char *reference)
{
	job->build.commit = job_format(job, "%s", commit);
	job->lacks_commit = false;
	if (reference && *reference && !g_str_equal(reference, "detached"))
		read_names(job, job_format(job, "%s", reference));
}

#define CHECKOUT_LINES \
	"(?<library>Loading library )|(?:Fetching upstream changes from|Cloning repository) " \
	"(?<address>\\S+)" \
	"|Checking out Revision (?<commit>[0-9a-f]{40})(?: \\((?<reference>[^\\s,)]+))?"

static char *named_group(const GMatchInfo *match, const char *name)
{
	g_autofree char *text = g_match_info_fetch_named(match, name);
	return text && *text ? g_steal_pointer(&text) : NULL;
}

/* The first checkout of the project's own repository, or else the first that is no library's. */
static void find_checkout(const char *log, Job *job)
{
	g_autoptr(GRegex) lines = g_regex_new(CHECKOUT_LINES, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	bool in_library = false, is_own = false;
	for (g_regex_match(lines, log, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *address = named_group(match, "address");
		g_autofree char *commit = named_group(match, "commit");
		g_autofree char *reference = named_group(match, "reference");
		if (address) {
			is_own = is_own_repository(job, address);
			continue;
		}
		if (!commit) {
			in_library = true;
			continue;
		}

		if (!in_library && (is_own || job->lacks_commit))
			take_checkout(job, commit, reference);
		if (!in_library && is_own)
			return;
		in_library = is_own = false;
	}
}

static void take_head(Job *job, const char *head)
{
	if (job->build.commit && !g_str_equal(job->build.commit, head))
		job->build.built_commit = job->build.commit;
	job->build.commit = job_format(job, "%s", head);
	job->lacks_commit = false;
}

static void read_log_start(const char *log_start, Job *job)
{
	if (job->lacks_commit)
		find_checkout(log_start, job);

	g_auto(GStrv) parts = g_regex_split_simple(
		"Merging \\S+ commit \\w+ into PR head commit ([0-9a-f]{40})", log_start, G_REGEX_RAW, 0);
	if (job->build.pull && g_strv_length(parts) > 1)
		take_head(job, parts[1]);
}

/* A build has an action for each repository that it checked out, libraries included. */
static const cJSON *choose_checkout(const Job *job, const cJSON *actions)
{
	const cJSON *last = NULL;
	int count = 0;
	for (const cJSON *action = actions ? actions->child : NULL; action; action = action->next) {
		if (!commit_is_hash(json_get_string(action, "lastBuiltRevision.SHA1")))
			continue;

		const cJSON *address = cJSON_GetArrayItem(json_get(action, "remoteUrls"), 0);
		if (is_own_repository(job, cJSON_GetStringValue(address)))
			return action;
		last = action;
		count++;
	}
	return count == 1 ? last : NULL;
}

static bool find_commit(Api *api, Job *job, GError **error)
{
	g_autoptr(cJSON) build =
		api_get(api, error, "/%sapi/json", json_get_string(job->payload, "build.url"));
	const cJSON *checkout = choose_checkout(job, json_get(build, "actions"));
	const cJSON *branch = cJSON_GetArrayItem(json_get(checkout, "lastBuiltRevision.branch"), 0);
	if (checkout)
		take_checkout(job, json_get_string(checkout, "lastBuiltRevision.SHA1"),
		              json_get_string(branch, "name"));
	return build != NULL;
}

/* The token is "user:apitoken". */
static void add_headers(GStrvBuilder *headers, const char *token)
{
	g_autofree char *encoded = token ? g_base64_encode((const guint8 *)token, strlen(token)) : NULL;
	add_token_header(headers, "Authorization: Basic ", encoded);
}

const CiProvider provider_jenkins = {
	.name = "jenkins",
	.verify = verify,
	.read_job = read_job,
	.add_headers = add_headers,
	.read_log_start = read_log_start,
	.find_commit = find_commit,
};
