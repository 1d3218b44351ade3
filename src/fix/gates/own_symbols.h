/* Gate 1: is a symbol the project's own, or that of the well-known library which has its name? */
#pragma once

#include "fix/context.h"

/* Sets aside the symbol's `known` library, or the project's definitions, where the declaration that
 * the user sees shows which is meant. */
void own_symbols_decide(FixContext *context, Missing *symbol);
