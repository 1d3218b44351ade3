/* Where the secrets are in one line of text.
 *
 * What is secret holds for the whole process: the patterns of patterns.rules, a team's own, and the
 * values that the process was given. Add to them before any thread starts. */
#pragma once

#include "base/base.h"

/* What stands in a secret's place, whatever its length. */
#define SECRET_MASK "***"

/* The bytes from `start` up to `end`. */
typedef struct {
	size_t start, end;
} SecretSpan;

typedef enum {
	LINE_OF_OUTPUT,
	LINE_OF_SOURCE, /* code that a compiler quotes, in which `token=end` is no secret */
} LineOrigin;

/* Appends to `spans`, which may then overlap and are in no order. */
void secrets_find(const char *text, size_t length, LineOrigin origin, GArray *spans);

/* Appends `text` with a mask for each of `spans`, which it sorts. False if that changed nothing. */
bool secrets_append_masked(GString *into, const char *text, size_t length, GArray *spans);

/* A team's regular expression. Its group named `secret` is masked, or else the whole match. */
bool secrets_add_pattern(const char *pattern, GError **error);

/* Makes each line of `value` a secret wherever it stands, also in base64 and as addresses, JSON
 * and shells escape it. A line that is too short to tell from other text is left out. */
void secrets_add_value(const char *value);

/* Whether any added value is in these bytes, which need not be text. */
bool secrets_have_value(const char *bytes, size_t length);

/* A digest of the built-in patterns, then one of each of the team's. */
GPtrArray *secrets_list_digests(void);
