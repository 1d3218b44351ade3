#pragma once

#include "fix/context.h"

/* Adds Definers, each with its `hint`, for those of `symbols` (of Missing) whose names a macro
 * pastes together. It reads the sources of every library, unless none of the names can be such. */
void pasted_find(const FixContext *context, const GPtrArray *symbols);
