/* Gate 1: the right definition. The declaration that the user sees decides.
 *
 * A wrong definition links as well as the right one, and may be the only one in a library. So the
 * wrong ones are set aside before any fixer chooses, and each leaves an Objection with its symbol.
 * The gate then holds every patch to those. */
#pragma once

#include "fix/context.h"
#include "fix/gates/change.h"

/* A row of the table in fix.c. It may run again when more definers are known. */
void definitions_set_aside(FixContext *context);

/* Why the patch must not bring what `gain` does, in the report's pool; NULL if it may. */
const char *definitions_bar_gain(const FixContext *context, const Change *change, const Gain *gain);
/* The same for a link, as far as that follows from the two targets alone. They are those of
 * `patched`: the model with the patch, or the view's for a link that is not written yet. */
const char *definitions_bar_library(const FixContext *context, const Project *patched,
                                    const Target *user, const Target *library);

/* For the files of this folder. */

/* Whether another object file could use it. */
bool definition_can_be_linked(const SourceMatch *match);
/* Whether the match is a declaration that a file which uses the symbol has or includes. */
bool declaration_is_seen(const FixContext *context, const Missing *symbol,
                         const SourceMatch *match);
/* The declaration that a user of the symbol sees, in a header if there is one; NULL if unknown. */
const SourceMatch *declaration_seen(const FixContext *context, const Missing *symbol);
/* The first library that compiles the definition; NULL if none does. */
const Target *definition_library(const Missing *symbol, const SourceMatch *match);
/* Takes the definition from the fixers. With `why`, no patch may bring it, and the report says so.
 */
void definition_set_aside(FixContext *context, Missing *symbol, const SourceMatch *match,
                          const char *why);
