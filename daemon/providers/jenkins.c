/* Jenkins, through its Notification plugin. */
#include "base/files.h"
#include "daemon/providers/provider.h"
#include "daemon/providers/signature.h"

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

static int64_t pull_number(const char *name)
{
	bool is_pull =
		name && g_regex_match_simple("^(PR|MR)-\\d{1,9}(-head|-merge)?$", name, G_REGEX_RAW, 0);
	return is_pull ? g_ascii_strtoll(name + strlen("PR-"), NULL, 10) : 0;
}

/* A multibranch pipeline has a job for each branch. To history they are one, named by the folder.
 */
static void read_names(Job *job, const char *path, const char *name, const char *branch)
{
	g_autofree char *build_path = g_strndup(path, strlen(path) - 1);
	g_autofree char *job_path = path_folder(build_path);
	g_autofree char *unescaped = g_uri_unescape_string(name, NULL);
	int64_t pull = pull_number(name);
	bool multibranch =
		(pull || (branch && g_strcmp0(unescaped, branch) == 0)) && strstr(job_path, "/job/");
	if (multibranch)
		*g_strrstr(job_path, "/job/") = '\0';
	g_auto(GStrv) folders = g_strsplit(job_path + strlen("job/"), "/job/", -1);
	g_autofree char *joined = g_strjoinv("/", folders);
	g_autofree char *full_name = g_uri_unescape_string(joined, NULL);
	job->build.variant = job_format(job, "%s", full_name);
	job->build.job = multibranch ? path_name(job->build.variant) : name;
	job->build.pull = pull ? pull : pull_number(branch);
	job->build.branch = job->build.pull ? NULL : branch;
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
	job->build.commit = json_get_string(build, "scm.commit");
	if (!job->build.commit)
		return fail(error, ERROR_INPUT,
		            "the build names no commit: the job has checked nothing out");
	job->build.attempt = job_format(job, "jenkins:%s", path);
	/* A job that is made anew counts its builds from 1 again. */
	job->id = job_format(job, "%s%s", job->build.attempt, job->build.commit);
	job->log_path = job_format(job, "/%sconsoleText", path);
	job->build.ci_url = json_get_string(build, "full_url");
	read_names(job, path, json_get_string(payload, "name"),
	           branch_name(json_get_string(build, "scm.branch")));
	return true;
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
};
