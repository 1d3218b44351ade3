/* Where builds are kept, as the flags and the environment say: a data folder or a service. */
#pragma once

#include "base/json.h"
#include "http/client.h"

#define PLACE_DATA_HELP "The data folder (buildlens in the user's state folder)"

typedef struct {
	char *data, *server; /* after place_settle, exactly one is set */
} Place;

void place_clear(Place *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, place_clear)

/* The rows for --data and --server in a table of GOptionEntry. */
#define PLACE_OPTIONS(place) \
	{ "data", 0, 0, G_OPTION_ARG_FILENAME, &(place).data, PLACE_DATA_HELP, "DIR" }, \
	{ \
		"server", 0, 0, G_OPTION_ARG_STRING, &(place).server, \
			"A service to use instead (BUILDLENS_SERVER)", "URL" \
	}

/* A flag beats BUILDLENS_SERVER, which beats the default folder. */
bool place_settle(Place *place, GError **error);
/* The flag that names the place again, with a space before it; "" where none is needed. */
char *place_flag(const Place *place);

/* `given`, or the default for NULL. */
char *place_data_folder(const char *given);
/* BUILDLENS_TOKEN without white space around it; NULL if that is empty. */
char *place_token(void);

/* Appends name=value to an address, unless the value is NULL or empty. */
void address_add_argument(GString *address, const char *name, const char *value);

/* Sends `call`, whose url is a path from the service's top, with the token. Returns the reply's
 * JSON, which is an empty object if `call->on_body` took it. A refusal becomes an error with the
 * service's words: ERROR_TIMEOUT if a later try may succeed. */
cJSON *server_call(const char *server, const HttpCall *call, GError **error);

typedef struct {
	int status;          /* 0: no answer came */
	int64_t retry_after; /* seconds, or 0 */
	bool is_service;     /* it has the form of a service's answer, which a proxy's has not */
} ServerAnswer;

/* server_call, for a caller that may try again. */
cJSON *server_try(const char *server, const HttpCall *call, ServerAnswer *answer, GError **error);
