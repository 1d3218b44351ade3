/* A given patch may make a build pass without the definition or header that it lacked: by a stub, a
 * macro or a weak declaration, or by dropping the call. No build can tell whether that is right. */
#pragma once

#include "fix/context.h"

/* Why the candidate cannot be proven, in the report's pool; or NULL. `spare` is a copy of the
 * context's cause, with its symbols, that the fixers may write on. */
const char *bypass_find(const FixContext *context, const Candidate *candidate, Cause *spare);
