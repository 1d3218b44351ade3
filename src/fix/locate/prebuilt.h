/* Outside libraries that a project names through a variable or by a file, and not by a target. */
#pragma once

#include "fix/context.h"

/* Looks for `symbol` in the library files that other targets link. The result, which belongs to
 * the context, has as its one item the argument that names the file there; NULL without one. */
const KnownLibrary *prebuilt_find(FixContext *context, const Missing *symbol);

void prebuilt_free(void *library);
