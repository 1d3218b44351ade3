#pragma once

#include "base/base.h"

/* A copy that is safe on a terminal: valid UTF-8, with no control or direction-changing
 * character but for line feeds and tabs. */
char *text_printable(const char *text);

#define TEXT_BOM "\xef\xbb\xbf"

/* The length of the UTF-8 byte order mark that starts `text`: 0 if it has none. */
size_t text_bom_length(const char *text);

/* The ending that a noun takes after `count`. */
const char *text_plural(size_t count);

/* Whether `text` is one of `names`, which have spaces between them. */
bool name_among(const char *text, const char *names);

/* For tables of names and paths. It reads eight bytes at a time, and g_str_hash only one. */
guint value_hash(const void *text);

/* Reads a size such as "500M" or "2 GiB". */
bool text_parse_size(const char *text, int64_t *bytes, GError **error);

/* Appends to `end`, which keeps at least the last `least` bytes of all that it is given. */
void text_keep_end(GString *end, size_t least, const char *bytes, size_t length);
