/* What speaks against a higher language standard, though the code would build with it. */
#pragma once

#include "fix/context.h"

/* 2017 for "17" or "1z", and 1998 for "98"; 0 for NULL or another text. */
int standard_year(const char *version);

/* Why `target` has to stay below `year`, in the report's pool; NULL if nothing says so. `property`
 * is such as "CXX_STANDARD". */
const char *standard_why_held_down(const FixContext *context, const Target *target,
                                   const char *property, int year);

/* A C++ file of the tree, built or not, that uses what was removed by `year`; or NULL. */
const char *standard_find_outdated_file(const FixContext *context, int year);
