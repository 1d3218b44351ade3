/* Which stray definition (strays.h) is a declared function under another name. */
#pragma once

#include "fix/context.h"

#define MAX_STRAYS 16 /* whose uses are looked for, for one declaration */

/* `strays` are all of the declaration's type and scope. NULL unless just one has evidence, which is
 * then a sentence that lives as long as the report. */
const SourceMatch *stale_name_choose(const FixContext *context, const SourceMatch *declaration,
                                     const GArray *strays, const char **evidence);

/* The change that gave the stray its name in place of the declared one, such as "commit 9f3c2ab";
 * NULL if git shows none. */
const char *stale_name_is_newer(const FixContext *context, const SourceMatch *stray,
                                const SourceMatch *declaration);

/* `renamed` (or NULL) had the name `old`. If it is virtual and a derived class still has that name
 * without `override`, this says so, in the report's pool; else NULL. */
const char *stale_name_hides_override(const FixContext *context, const Entity *renamed,
                                      const char *old);
