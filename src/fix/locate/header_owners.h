/* Which library a header belongs to. */
#pragma once

#include "fix/context.h"

typedef struct Headers Headers;

Headers *headers_new(const FixContext *context);
void headers_free(Headers *headers);

/* The libraries that a file belongs to: those that list it, else those that compile the source of
 * the same stem, else those that offer the narrowest include folder around it. */
const GPtrArray *headers_owners(Headers *headers, const char *path);
