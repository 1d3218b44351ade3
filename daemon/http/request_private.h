/* A Request's insides, for the files that make up the HTTP server. */
#pragma once

#include "daemon/http/connections.h"
#include "daemon/service.h"

#include <microhttpd.h>

#define DEFAULT_MOST_BODY_BYTES 65536

struct Request {
	Service *service;
	struct MHD_Connection *connection;
	const char *method;
	char *path;
	const Route *route;
	GHashTable *parts;                   /* by name */
	GPtrArray *arguments;                /* a name, its value, a name... */
	int64_t started;                     /* monotonic */
	Rights token_rights, session_rights; /* what the bearer token and the cookie give */

	GString *body;
	gssize pooled_bytes; /* its part of Service.pooled_bytes */
	int64_t most_bytes, bytes, discarded_bytes;
	GConverter *gunzip; /* or NULL */
	bool inside_gzip_member;
	BodyTaker take;
	void *take_data;
	GDestroyNotify free_take_data;

	int status;
	struct MHD_Response *response; /* NULL until there is a reply */
};

/* router.c: sets the path, the route, its parts and the arguments, or else a reply. */
bool router_route(Request *request, const char *url);

/* access.c: sets a reply if the sender may not use the route. */
bool access_admit(Request *request);
/* Refuses settings under which strangers or readers could do everything. */
bool access_check_config(const ServiceConfig *config, GError **error);
Rights access_rights_of(const Service *service, const char *token);
/* Replies 401, and returns false. */
bool access_refuse_stranger(Request *request, const char *message);

/* session.c: what the request's cookie gives. */
Rights session_rights(const Request *request);

/* wrong_tokens.c: logs a wrong token, and may wait. Sets a reply when it returns false. */
bool wrong_token_delay(Request *request);

/* body.c. These set a reply when they return false. */
bool body_prepare(Request *request);
bool body_add(Request *request, const char *bytes, size_t length);
bool body_finish(Request *request);
/* -1 if the request does not say. */
int64_t body_declared_length(const Request *request);

/* request.c */
Request *request_new(Service *service, struct MHD_Connection *connection, const char *method);
void request_free(Request *request);
const struct sockaddr *request_peer(struct MHD_Connection *connection);
/* Replies with an error and returns false, for `return request_refuse(...)`. */
bool request_refuse(Request *request, int status, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Replies with the status that suits the error. */
void reply_failure(Request *request, const GError *error);
/* Runs a route's function, and turns its error into a reply. */
void request_call(Request *request, bool (*function)(Request *request, GError **error));
