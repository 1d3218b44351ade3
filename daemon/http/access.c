/* Who may do what: the tokens, and the guards of a service that has none. */
#include "daemon/http/request_private.h"

#include "daemon/providers/signature.h"

static const char *bearer(const Request *request)
{
	const char *header = request_header(request, "Authorization");
	if (!header || g_ascii_strncasecmp(header, "Bearer ", 7) != 0)
		return NULL;
	return header + 7 + strspn(header + 7, " ");
}

Rights access_rights_of(const Service *service, const char *token)
{
	if (!service->token || secret_matches(token, service->token))
		return RIGHTS_OWNER;
	if (secret_matches(token, service->config->service.read_token))
		return RIGHTS_READER;
	return RIGHTS_ANONYMOUS;
}

static bool has_upload_token(const Request *request)
{
	FOR_EACH (const ProjectConfig *, project, request->service->config->projects)
		if (secret_matches(bearer(request), project->upload_token))
			return true;
	return false;
}

Rights request_rights(const Request *request)
{
	return MAX(request->token_rights, request->session_rights);
}

bool request_may(const Request *request, Access access)
{
	switch (access) {
	case ACCESS_READ:
		return request_rights(request) >= RIGHTS_READER ||
		       request->service->config->service.public_read;
	case ACCESS_UPLOAD:
		return request->token_rights == RIGHTS_OWNER || has_upload_token(request);
	case ACCESS_WRITE:
		return request_rights(request) == RIGHTS_OWNER;
	default:
		return true;
	}
}

bool request_may_upload(const Request *request, const char *project)
{
	const ProjectConfig *section = config_find_project(request->service->config, project);
	return request->token_rights == RIGHTS_OWNER ||
	       (section && secret_matches(bearer(request), section->upload_token));
}

static bool is_on_this_machine(const char *url)
{
	g_autofree char *name = NULL;
	if (!g_uri_split_network(url, 0, NULL, &name, NULL, NULL))
		return false;

	g_autoptr(GInetAddress) address = g_inet_address_new_from_string(name);
	if (address)
		return g_inet_address_get_is_loopback(address);
	return g_ascii_strcasecmp(name, "localhost") == 0;
}

bool access_check_config(const ServiceConfig *config, GError **error)
{
	if (config->token) {
		if (g_strcmp0(config->token, config->read_token) == 0)
			return fail(error, ERROR_INPUT,
			            "read-token-file holds the service's own token, which may do everything: "
			            "give readers another");
		return true;
	}

	if (config->read_token)
		return fail(error, ERROR_INPUT,
		            "with read-token-file the service needs a token of its own, or everyone may do "
		            "everything: set token-file or BUILDLENS_TOKEN");
	if (config->public_url && !is_on_this_machine(config->public_url))
		return fail(error, ERROR_INPUT,
		            "anyone who reaches the public-url %s could read every log and store builds: "
		            "set token-file or BUILDLENS_TOKEN, and public-read = true if reading is meant "
		            "to be open",
		            config->public_url);
	return true;
}

static bool is_our_host(const char *host)
{
	g_autofree char *url = g_strconcat("http://", host, NULL);
	return !strchr(host, '@') && is_on_this_machine(url);
}

static bool came_through_proxy(const Request *request)
{
	return request_header(request, "Forwarded") || request_header(request, "X-Forwarded-For") ||
	       request_header(request, "X-Real-IP");
}

static bool is_our_origin(const Service *service, const char *origin, const char *host)
{
	const char *authority = strstr(origin, "://");
	if (!authority)
		return false;
	if (host && g_ascii_strcasecmp(authority + 3, host) == 0)
		return true;
	return g_str_has_prefix(service->url, origin) && strchr("/", service->url[strlen(origin)]);
}

/* With no token, any page in the user's browser could otherwise reach the service. */
static bool admit_local(Request *request)
{
	const char *host = request_header(request, "Host");
	const char *origin = request_header(request, "Origin");
	if (host && !is_our_host(host))
		return request_refuse(request, 403,
		                      "without a token, the service answers only as localhost");
	/* A proxy may well name us as localhost. A public-url is a local one here. */
	if (came_through_proxy(request) && !request->service->config->service.public_url)
		return request_refuse(request, 403,
		                      "behind a proxy the service needs a token: set token-file or "
		                      "BUILDLENS_TOKEN where it runs");
	if (origin && !is_our_origin(request->service, origin, host))
		return request_refuse(request, 403, "requests from other sites' pages are refused");
	return true;
}

/* Another site's page can make a browser send our cookie, but not with a header of its choice. */
static bool admit_change(Request *request)
{
	bool reads = g_str_equal(request->route->method, "GET");
	if (reads || bearer(request) || request_header(request, "X-Requested-With"))
		return true;
	return request_refuse(request, 403,
	                      "a change needs a bearer token, or the header X-Requested-With");
}

bool access_refuse_stranger(Request *request, const char *message)
{
	reply_error(request, 401, "%s", message);
	reply_header(request, "WWW-Authenticate", "Bearer realm=\"buildlens\"");
	return false;
}

/* Even an open route's answer may tell whether a token is right, so every route counts. */
static bool has_wrong_token(const Request *request)
{
	return bearer(request) && request->token_rights == RIGHTS_ANONYMOUS &&
	       request->session_rights != RIGHTS_OWNER && !has_upload_token(request);
}

bool access_admit(Request *request)
{
	Access access = request->route->access;
	if (access == ACCESS_HOOK)
		return true;

	request->token_rights = access_rights_of(request->service, bearer(request));
	if (!request->service->token)
		return admit_local(request);

	request->session_rights = session_rights(request);
	if (has_wrong_token(request) && !wrong_token_delay(request))
		return false;
	if (request_may(request, access))
		return admit_change(request);

	if (request_rights(request) == RIGHTS_READER)
		return request_refuse(request, 403, "this token may only read");
	if (has_upload_token(request))
		return request_refuse(request, 403, "this token may only upload");
	if (bearer(request))
		return access_refuse_stranger(request, "the token is wrong");
	return access_refuse_stranger(request, "a token is needed: send Authorization: Bearer TOKEN");
}
