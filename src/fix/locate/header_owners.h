/* Which library a header belongs to. */
#pragma once

#include "fix/context.h"

typedef struct Headers Headers;

Headers *headers_new(const FixContext *context);
void headers_free(Headers *headers);

/* The libraries that a file belongs to: those that list it, else those that compile the source of
 * the same stem, else those that offer the narrowest include folder around it. */
const GPtrArray *headers_owners(Headers *headers, const char *path);

/* Whether `file` is a header in one of the library's public folders. */
bool library_offers_header(const Target *library, const char *file);

/* Whether a target that depends on `library` includes `header`, going by 64 of their sources. A
 * test that includes the library's internals does not count. */
bool dependents_read_header(const FixContext *context, const Target *library, const char *header);
