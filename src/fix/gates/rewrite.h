/* Writes a fixer's patch again, with what a gate found it to lack. */
#pragma once

#include "fix/gates/configurations.h"

typedef enum {
	GUARD_BY_CONDITION, /* in the project's own block for it, or in a new one */
	GUARD_BY_EXISTENCE, /* for a target whose condition cannot be asked at the user's place */
} GuardStyle;

/* A new candidate with the links or sources of `candidate`, each under the guard that the survey
 * asks for. NULL if it cannot be written. */
Candidate *rewrite_with_guards(const FixContext *context, const Candidate *candidate,
                               const Change *change, const Survey *survey, GuardStyle style);

/* Adds `orderings` (of Ordering) to the candidate's patch; false if there is no place for one. */
bool rewrite_with_orderings(const FixContext *context, Candidate *candidate, const Change *change,
                            const GArray *orderings);
