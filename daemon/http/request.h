/* Routes, and what their handlers see. Each connection has a thread, so a handler may block. */
#pragma once

#include "base/json.h"

struct Service;
typedef struct Request Request;

typedef enum {
	ACCESS_OPEN,   /* anyone: the sign-in page and what it loads */
	ACCESS_HOOK,   /* anyone, under any Host: the handler checks the sender itself */
	ACCESS_READ,   /* the token, the read token or a cookie, unless reading is public */
	ACCESS_UPLOAD, /* the token, or an upload token: the handler calls request_may_upload */
	ACCESS_WRITE,  /* the token or its cookie */
} Access;

/* Who sent a request, by token or by cookie. */
typedef enum {
	RIGHTS_ANONYMOUS, /* may read only if reading is public; an upload token counts as this */
	RIGHTS_READER,    /* the read token */
	RIGHTS_OWNER,     /* the service's own token, or anyone if the service has none */
} Rights;

typedef struct {
	const char *method; /* GET also answers HEAD; a row with NULL ends a table */
	/* "/api/v1/builds/{id}/log". A last part "{name...}" takes all the rest. */
	const char *pattern;
	Access access;
	/* Sets a reply, or fails: the error becomes {"error": ...} under 400 (ERROR_INPUT), 404, 413
	 * (ERROR_LIMIT), 507, 503 (ERROR_TIMEOUT, ERROR_CANCELLED) or 500. */
	bool (*handle)(Request *request, GError **error);
	int64_t most_bytes; /* of the body; 0: 64 KiB */
	/* If set, runs before the body is read. It may reply, fail or call request_stream_body. */
	bool (*begin)(Request *request, GError **error);
} Route;

struct Service *request_service(const Request *request);
const char *request_path(const Request *request);
/* These give NULL for what is not there. Parts and arguments are decoded, and valid UTF-8. */
const char *request_part(const Request *request, const char *name);
const char *request_argument(const Request *request, const char *name);
const char *request_header(const Request *request, const char *name);
/* NULL for an empty one too. */
const char *request_filled_argument(const Request *request, const char *name);
/* Every value of a repeated argument. The caller frees the array, but not its strings. */
GPtrArray *request_arguments(const Request *request, const char *name);
/* Refuses an argument that would do nothing: one that is not among `names`, or comes twice and is
 * not the `repeatable` one, which may be NULL. */
bool request_check_arguments(const Request *request, const GPtrArray *names, const char *repeatable,
                             GError **error);
/* The bytes as they came, but for a Content-Encoding. */
const GString *request_body(const Request *request);
cJSON *request_json(const Request *request, GError **error);

Rights request_rights(const Request *request);
/* Whether the sender would be let into a route of this level. */
bool request_may(const Request *request, Access access);
bool request_may_upload(const Request *request, const char *project);

/* For a limit that comes from the configuration. */
void request_limit_body(Request *request, int64_t most_bytes);
/* Hands the body to `take` piece by piece. The request owns `data`, and returns it on demand. */
typedef bool (*BodyTaker)(const void *bytes, size_t length, void *data, GError **error);
void request_stream_body(Request *request, int64_t most_bytes, BodyTaker take, void *data,
                         GDestroyNotify free_data);
void *request_stream_data(const Request *request);

/* All replies return true, for `return reply_...`. The server adds the security headers. */
bool reply_json(Request *request, int status, const cJSON *json);
bool reply_error(Request *request, int status, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool reply_bytes(Request *request, int status, const char *type, const void *bytes, size_t length);

/* `read` gives a count of bytes, 0 at the end, or -1 to break off. It may block, but should end
 * when Service.stopping is cancelled. `length` is -1 if it is not known. */
typedef gssize (*BodyReader)(void *data, char *buffer, size_t size);
bool reply_stream(Request *request, const char *type, int64_t length, BodyReader read, void *data,
                  GDestroyNotify free_data);

/* Call after one of the above. Cache-Control is "no-store" unless it is set here. */
void reply_header(Request *request, const char *name, const char *value);
