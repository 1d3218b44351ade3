/* The stage that every patch passes, whoever wrote it. docs/fixes.md has the rules.
 *
 *     1. the right definition         definitions.c, with test_code.c, doubles.c, copies.c,
 *                                     state.c, own_symbols.c, rivals.c, variants.c,
 *                                     left_out.c and side_effects.c
 *     2. other configurations work    configurations.c, with turns.c, refusals.c, breakage.c
 *                                     and uses.c
 *     3. it builds from nothing       generated.c, as far as the model shows it
 *
 * A new kind of fixer needs to do nothing for this: the gates look at what its patch changes. */
#pragma once

#include "fix/context.h"

/* The gates for the patches of one cause. */
typedef struct Gates Gates;

Gates *gates_new(FixContext *context);
void gates_free(Gates *gates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gates, gates_free)

typedef enum {
	PATCH_IS_OURS,  /* it is written again if a guard or an ordering would let it pass */
	PATCH_IS_GIVEN, /* it passes as it is, or not at all */
} PatchOrigin;

/* Returns why the patch must not be offered, in the report's pool. NULL if it passes; the candidate
 * then says what was checked. */
const char *gates_judge(Gates *gates, Candidate *candidate, PatchOrigin origin);
