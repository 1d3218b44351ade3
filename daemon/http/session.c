/* Signing in to the dashboard.
 *
 * The cookie is a random number. The database holds its digest, keyed with the token that signed
 * in. So a new token ends that token's sessions, and nobody can sign in with a copy of the data. */
#include "daemon/http/request_private.h"

#include "store/sessions.h"
#include "store/times.h"

#include <errno.h>
#include <unistd.h>

#define SESSION_SECONDS (30 * DAY_SECONDS)
#define COOKIE_BYTES 32

/* A browser keeps one set of cookies for all ports of a host, so the name tells services apart.
 * Two containers may listen on the same address, but are not reached at the same one. */
static char *cookie_name(const Request *request)
{
	const Service *service = request->service;
	const char *host = service->config->service.public_url ? NULL : request_header(request, "Host");
	g_autofree char *place = g_strconcat(service->url, " ", host, NULL);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
	return g_strdup_printf("buildlens_session_%.8s", digest);
}

static const char *sent_cookie(const Request *request)
{
	g_autofree char *name = cookie_name(request);
	return MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND, name);
}

/* With no Path, a browser takes the folder of /session, whatever prefix a proxy has put there. */
static void set_cookie(Request *request, const char *value, int seconds)
{
	bool secure = g_str_has_prefix(request->service->url, "https:");
	g_autofree char *name = cookie_name(request);
	g_autofree char *header = g_strdup_printf("%s=%s; Max-Age=%d; HttpOnly; SameSite=Lax%s", name,
	                                          value, seconds, secure ? "; Secure" : "");
	reply_header(request, "Set-Cookie", header);
}

/* NULL if the service has no token with these rights. */
static char *cookie_digest(const Service *service, Rights rights, const char *cookie)
{
	const ServiceConfig *config = &service->config->service;
	const char *token = rights == RIGHTS_OWNER ? config->token : config->read_token;
	if (!token)
		return NULL;

	g_autofree char *text = g_strdup_printf("%d %s", rights, cookie);
	return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)token, strlen(token), text,
	                                 -1);
}

Rights session_rights(const Request *request)
{
	const char *cookie = sent_cookie(request);
	if (!cookie)
		return RIGHTS_ANONYMOUS;

	g_autoptr(Db) db = store_read(request->service->store);
	for (Rights rights = RIGHTS_READER; rights <= RIGHTS_OWNER; rights++) {
		g_autofree char *digest = cookie_digest(request->service, rights, cookie);
		if (sessions_have(db, digest))
			return rights;
	}
	return RIGHTS_ANONYMOUS;
}

static void end_session(const Request *request, Db *db)
{
	if (request->session_rights == RIGHTS_ANONYMOUS)
		return;

	g_autofree char *digest =
		cookie_digest(request->service, request->session_rights, sent_cookie(request));
	sessions_remove(db, digest);
}

static bool reply_session(Request *request, G_GNUC_UNUSED GError **error)
{
	g_autoptr(cJSON) json = cJSON_CreateObject();
	cJSON_AddBoolToObject(json, "signed_in", request->session_rights != RIGHTS_ANONYMOUS);
	cJSON_AddBoolToObject(json, "may_read", request_may(request, ACCESS_READ));
	cJSON_AddBoolToObject(json, "may_write", request_may(request, ACCESS_WRITE));
	cJSON_AddBoolToObject(json, "needs_token", request->service->token != NULL);
	return reply_json(request, 200, json);
}

/* It takes the place of the session that the browser has. */
static bool start_session(Request *request, Rights rights, GError **error)
{
	guchar bytes[COOKIE_BYTES];
	if (getentropy(bytes, sizeof bytes) != 0)
		return fail(error, ERROR_SYSTEM, "cannot get random bytes: %s", g_strerror(errno));
	g_autofree char *cookie = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, sizeof bytes);
	g_autofree char *digest = cookie_digest(request->service, rights, cookie);

	g_autoptr(Db) db = store_write(request->service->store);
	end_session(request, db);
	sessions_add(db, digest, rights == RIGHTS_READER, time_now() + SESSION_SECONDS);
	if (!db_commit(db, error))
		return false;

	request->session_rights = rights;
	reply_session(request, error);
	set_cookie(request, cookie, SESSION_SECONDS);
	return true;
}

static bool sign_in(Request *request, GError **error)
{
	g_autoptr(cJSON) json = request_json(request, error);
	if (!json)
		return false;
	if (!request->service->token)
		return reply_session(request, error);

	g_autofree char *given = g_strdup(json_get_string(json, "token"));
	Rights rights =
		given ? access_rights_of(request->service, g_strstrip(given)) : RIGHTS_ANONYMOUS;
	if (rights != RIGHTS_ANONYMOUS)
		return start_session(request, rights, error);

	if (wrong_token_delay(request))
		access_refuse_stranger(request, "the token is wrong");
	return true;
}

static bool sign_out(Request *request, GError **error)
{
	if (request->session_rights != RIGHTS_ANONYMOUS) {
		g_autoptr(Db) db = store_write(request->service->store);
		end_session(request, db);
		if (!db_commit(db, error))
			return false;
	}

	request->session_rights = RIGHTS_ANONYMOUS;
	reply_session(request, error);
	set_cookie(request, "", 0);
	return true;
}

static const Route routes[] = {
	{ "GET", "/session", ACCESS_OPEN, .handle = reply_session },
	{ "POST", "/session", ACCESS_OPEN, .handle = sign_in },
	{ "DELETE", "/session", ACCESS_OPEN, .handle = sign_out },
	{ 0 },
};

const ServicePart part_session = { .routes = routes };
