/* One HTTP or HTTPS request. It follows no redirect, so no credential can go astray. */
#pragma once

#include "base/base.h"

#include <stdio.h>

#define HTTP_DEFAULT_MOST_BYTES (256 << 20)

/* Time that several calls may take between them. The time in which a body goes out at a fair pace
 * is not counted, so a large upload is not cut off, and a server that trickles is. */
typedef struct {
	int64_t left;       /* microseconds; a call that uses them up ends with ERROR_TIMEOUT */
	int64_t free_bytes; /* how many more bytes may go out in uncounted time */
} HttpPatience;

typedef struct {
	const char *method; /* NULL: GET */
	const char *url;
	const char *const *headers; /* "Name: value", up to a NULL; or NULL */
	const char *body;           /* text, or NULL */
	FILE *body_file;            /* or what is left of this seekable file, streamed */
	int timeout;                /* seconds for all of it; 0: only a minute's silence ends it */
	int64_t most_bytes; /* of HttpReply.body, past which it is ERROR_LIMIT; 0: the default */
	bool public_only;   /* a loopback, link-local or other private address is ERROR_INPUT */
	GCancellable *cancellable;
	HttpPatience *patience; /* or NULL */
	/* If set, takes the body of a 2xx reply piece by piece, in place of HttpReply.body. */
	bool (*on_body)(const void *bytes, size_t length, void *data, GError **error);
	void *data;
} HttpCall;

typedef struct {
	int status;
	GString *body;
	GHashTable *headers; /* by name in lower case */
	char *redirect;      /* the absolute address that a 3xx points to, or NULL */
	int64_t retry_after; /* seconds; 0 without that header */
	bool from_private;   /* the server, or the proxy before it, has a private address */
} HttpReply;

/* A reply of any status is a success. NULL means that none came, or not all of it. */
HttpReply *http_send(const HttpCall *call, GError **error);
void http_reply_free(HttpReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpReply, http_reply_free)
