#include "cli/place.h"

#include "cli/cli.h"

void place_clear(Place *place)
{
	g_free(place->data);
	g_free(place->server);
}

char *place_data_folder(const char *given)
{
	return given ? g_strdup(given) : g_build_filename(g_get_user_state_dir(), "buildlens", NULL);
}

static char *trimmed_variable(const char *name)
{
	g_autofree char *value = g_strdup(g_getenv(name));
	return value && *g_strstrip(value) ? g_steal_pointer(&value) : NULL;
}

char *place_token(void)
{
	return trimmed_variable("BUILDLENS_TOKEN");
}

bool place_settle(Place *place, GError **error)
{
	if (place->data && place->server)
		return fail(error, ERROR_INPUT, "give --data or --server, not both");
	if (place->data)
		return *place->data || fail(error, ERROR_INPUT, "--data needs a folder");
	if (!place->server)
		place->server = trimmed_variable("BUILDLENS_SERVER");
	if (!place->server)
		place->data = place_data_folder(NULL);
	else if (!g_regex_match_simple("^https?://[^/]", place->server, G_REGEX_CASELESS, 0))
		return fail(error, ERROR_INPUT,
		            "the service's address must start with http:// or https://");
	else if (g_regex_match_simple("^\\w+://[^/]*@", place->server, G_REGEX_RAW, 0))
		return fail(error, ERROR_INPUT,
		            "the service's address would be printed, so it takes no user or password; "
		            "put the token in BUILDLENS_TOKEN");
	return true;
}

char *place_flag(const Place *place)
{
	g_autofree char *usual =
		place->server ? trimmed_variable("BUILDLENS_SERVER") : place_data_folder(NULL);
	const char *value = place->server ? place->server : place->data;
	if (g_strcmp0(value, usual) == 0)
		return g_strdup("");
	char *words[] = { (char *)value, NULL };
	return cli_command_line(place->server ? " --server" : " --data", words, "");
}

void address_add_argument(GString *address, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	g_string_append_printf(address, "%c%s=", strchr(address->str, '?') ? '&' : '?', name);
	g_string_append_uri_escaped(address, value, NULL, false);
}

static void explain_refusal(const char *server, const HttpReply *reply, const cJSON *json,
                            GError **error)
{
	const char *message = json_get_string(json, "error");
	int status = reply->status;
	if (status == 401)
		fail(error, ERROR_INPUT, "%s wants its token in BUILDLENS_TOKEN (401: %s)", server,
		     message ? message : "unauthorized");
	else if (status == 408 || status == 429 || (status >= 500 && status != 501))
		fail(error, ERROR_TIMEOUT, "%s answered %d: %s", server, status,
		     message ? message : "try later");
	else if (status == 404 && strstr(server, "/api/v1"))
		fail(error, ERROR_INPUT, "give the service's address without /api/v1: %s", server);
	else if (message)
		fail(error, status == 404 ? ERROR_NOT_FOUND : ERROR_INPUT, "%s", message);
	else if (reply->redirect)
		fail(error, ERROR_INPUT, "%s redirects to %s; give that service's own address", server,
		     reply->redirect);
	else
		fail(error, ERROR_INPUT, "%s answered %d, and not as a buildlens service does", server,
		     status);
}

static GStrv headers_with_token(const HttpCall *call)
{
	g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
	g_autofree char *token = place_token();
	g_autofree char *authorization =
		token ? g_strconcat("Authorization: Bearer ", token, NULL) : NULL;
	g_strv_builder_add_many(headers, "X-Requested-With: buildlens", authorization, NULL);
	if (call->headers)
		g_strv_builder_addv(headers, (const char **)call->headers);
	return g_strv_builder_end(headers);
}

cJSON *server_try(const char *server, const HttpCall *call, ServerAnswer *answer, GError **error)
{
	*answer = (ServerAnswer){ 0 };
	g_autofree char *url = g_strconcat(server, call->url + g_str_has_suffix(server, "/"), NULL);
	g_auto(GStrv) headers = headers_with_token(call);
	HttpCall full = *call;
	full.url = url;
	full.headers = (const char *const *)headers;
	g_autoptr(GError) problem = NULL;
	g_autoptr(HttpReply) reply = http_send(&full, &problem);
	if (!reply) {
		fail(error, problem->code == ERROR_SYSTEM ? ERROR_TIMEOUT : problem->code,
		     "no answer from %s: %s", server, problem->message);
		return NULL;
	}
	g_autoptr(cJSON) json = json_parse(reply->body->str, reply->body->len, NULL);
	*answer =
		(ServerAnswer){ reply->status, reply->retry_after, json_get_string(json, "error") != NULL };
	if (reply->status / 100 == 2 && call->on_body)
		return cJSON_CreateObject();
	if (reply->status / 100 == 2 && cJSON_IsObject(json))
		return g_steal_pointer(&json);
	explain_refusal(server, reply, json, error);
	return NULL;
}

cJSON *server_call(const char *server, const HttpCall *call, GError **error)
{
	return server_try(server, call, &(ServerAnswer){ 0 }, error);
}
