/* Who may do what: tokens, the sign-in cookie, and the guards against other sites' pages.
 *
 * The cookie is its expiry time, signed with the token, so the service keeps no sessions and a new
 * token signs everyone out. */
#include "daemon/http/request_private.h"

#include "daemon/providers/signature.h"
#include "store/times.h"

#define COOKIE "buildlens_session"
#define SESSION_SECONDS (30 * 86400)

static const char *bearer(const Request *request)
{
	const char *header = request_header(request, "Authorization");
	if (!header || g_ascii_strncasecmp(header, "Bearer ", 7) != 0)
		return NULL;
	return header + 7 + strspn(header + 7, " ");
}

static char *make_cookie(const char *token, int64_t expiry)
{
	g_autofree char *text = g_strdup_printf("session until %" G_GINT64_FORMAT, expiry);
	g_autofree char *signature = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)token,
	                                                       strlen(token), text, -1);
	return g_strdup_printf("%" G_GINT64_FORMAT ".%s", expiry, signature);
}

static bool has_session(const Request *request)
{
	const char *cookie = MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND, COOKIE);
	if (!cookie || !request->service->token)
		return false;
	int64_t expiry = g_ascii_strtoll(cookie, NULL, 10);
	g_autofree char *expected = make_cookie(request->service->token, expiry);
	return expiry > time_now() && secret_matches(cookie, expected);
}

static bool has_full_token(const Request *request)
{
	return !request->service->token || secret_matches(bearer(request), request->service->token);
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
	return has_full_token(request) || has_session(request) ? RIGHTS_OWNER : RIGHTS_ANONYMOUS;
}

bool request_may(const Request *request, Access access)
{
	if (access == ACCESS_OPEN || access == ACCESS_HOOK || has_full_token(request))
		return true;
	if (access == ACCESS_UPLOAD)
		return has_upload_token(request);
	return has_session(request) ||
	       (access == ACCESS_READ && request->service->config->service.public_read);
}

bool request_may_upload(const Request *request, const char *project)
{
	const ProjectConfig *section = config_find_project(request->service->config, project);
	return has_full_token(request) ||
	       (section && secret_matches(bearer(request), section->upload_token));
}

static bool is_our_host(const Service *service, const char *host)
{
	g_autofree char *url = g_strconcat("http://", host, NULL);
	g_autofree char *name = NULL, *public_name = NULL;
	if (strchr(host, '@') || !g_uri_split_network(url, 0, NULL, &name, NULL, NULL))
		return false;
	g_uri_split_network(service->url, 0, NULL, &public_name, NULL, NULL);
	g_autoptr(GInetAddress) address = g_inet_address_new_from_string(name);
	return (address && g_inet_address_get_is_loopback(address)) ||
	       g_ascii_strcasecmp(name, "localhost") == 0 ||
	       (public_name && g_ascii_strcasecmp(name, public_name) == 0);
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
	if (host && !is_our_host(request->service, host))
		return request_refuse(
			request, 403,
			"without a token, the service answers only as localhost or at its public-url");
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

static bool refuse_stranger(Request *request, const char *message)
{
	reply_error(request, 401, "%s", message);
	reply_header(request, "WWW-Authenticate", "Bearer realm=\"buildlens\"");
	return false;
}

bool access_admit(Request *request)
{
	Access access = request->route->access;
	if (access == ACCESS_HOOK)
		return true;
	if (!request->service->token)
		return admit_local(request);
	if (request_may(request, access))
		return admit_change(request);
	if (has_upload_token(request))
		return request_refuse(request, 403, "this token may only upload");
	return refuse_stranger(request, bearer(request)
	                                    ? "the token is wrong"
	                                    : "a token is needed: send Authorization: Bearer TOKEN");
}

static bool reply_session(Request *request, bool signed_in)
{
	const Service *service = request->service;
	bool may_write = signed_in || has_full_token(request);
	g_autoptr(cJSON) json = cJSON_CreateObject();
	cJSON_AddBoolToObject(json, "signed_in", signed_in);
	cJSON_AddBoolToObject(json, "may_read", may_write || service->config->service.public_read);
	cJSON_AddBoolToObject(json, "may_write", may_write);
	cJSON_AddBoolToObject(json, "needs_token", service->token != NULL);
	return reply_json(request, 200, json);
}

/* With no Path, a browser takes the folder of /session, whatever prefix a proxy has put there. */
static void set_cookie(Request *request, const char *value, int seconds)
{
	bool secure = g_str_has_prefix(request->service->url, "https:");
	g_autofree char *header = g_strdup_printf(COOKIE "=%s; Max-Age=%d; HttpOnly; SameSite=Lax%s",
	                                          value, seconds, secure ? "; Secure" : "");
	reply_header(request, "Set-Cookie", header);
}

static bool get_session(Request *request, G_GNUC_UNUSED GError **error)
{
	return reply_session(request, has_session(request));
}

static bool sign_in(Request *request, GError **error)
{
	const char *token = request->service->token;
	g_autoptr(cJSON) json = request_json(request, error);
	if (!json)
		return false;
	if (!token)
		return reply_session(request, false);
	g_autofree char *given = g_strdup(json_get_string(json, "token"));
	if (!given || !secret_matches(g_strstrip(given), token))
		return !refuse_stranger(request, "the token is wrong");
	g_autofree char *cookie = make_cookie(token, time_now() + SESSION_SECONDS);
	reply_session(request, true);
	set_cookie(request, cookie, SESSION_SECONDS);
	return true;
}

static bool sign_out(Request *request, G_GNUC_UNUSED GError **error)
{
	reply_session(request, false);
	set_cookie(request, "", 0);
	return true;
}

static const Route routes[] = {
	{ "GET", "/session", ACCESS_OPEN, .handle = get_session },
	{ "POST", "/session", ACCESS_OPEN, .handle = sign_in },
	{ "DELETE", "/session", ACCESS_OPEN, .handle = sign_out },
	{ 0 },
};

const ServicePart part_session = { .routes = routes };
