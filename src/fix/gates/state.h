/* Gate 1: which code has data that can change, so that two copies of it can come to differ? */
#pragma once

#include "fix/context.h"

/* A generated source cannot be read, and may have anything. */
bool state_is_in_file(const FixContext *context, const char *file);

/* Whether the linker may take such a file from an archive of `members` for the code in `users`.
 * Both are arrays of paths. */
bool state_is_reached(const FixContext *context, const GPtrArray *members, const GPtrArray *users);
