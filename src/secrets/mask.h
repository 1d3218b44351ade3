/* Text and whole logs, with their secrets masked. */
#pragma once

#include "secrets/find.h"

/* A copy of text that did not come through a log: a message, or a field of a report. It may have
 * several lines. NULL stays NULL. */
char *secrets_mask(const char *text);
/* Likewise for one line of source code. */
char *secrets_mask_source(const char *line);

/* A log as UTF-8 text, unpacked and without colours. Each line keeps its number. */
typedef struct MaskedLog MaskedLog;

/* A NULL `encoding` is detected. The descriptor is closed with the log, or at once on failure.
 * -1 gives the error that errno names. */
MaskedLog *masked_log_open(int descriptor, const char *encoding, GError **error);
/* The bytes must outlast the log. */
MaskedLog *masked_log_open_bytes(const void *bytes, size_t length, GError **error);
void masked_log_free(MaskedLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MaskedLog, masked_log_free)

/* The count of bytes: 0 at the end, and -1 with `error` set. */
gssize masked_log_read(MaskedLog *log, char *buffer, size_t size, GError **error);
/* Whether what was read so far held a secret. */
bool masked_log_had_secret(const MaskedLog *log);
