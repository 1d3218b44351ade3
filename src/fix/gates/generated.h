/* Gate 3, as far as the model shows it: a target waits for the generated headers that it reads. */
#pragma once

#include "fix/context.h"
#include "fix/gates/change.h"

/* Looks at the headers that the patch makes a target read. Appends an Ordering (in `change->after`)
 * for each that the target does not wait for. Returns why a build from nothing would fail, in the
 * report's pool; NULL if it would not. `orderings` stays empty if no ordering can help. */
const char *generated_find_unordered(const FixContext *context, SourceTree *edited,
                                     const Change *change, GArray *orderings);
