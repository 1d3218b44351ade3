/* Whether a patch that builds here would also build in an empty build folder. */
#pragma once

#include "prove/trial.h"

/* For Fix.checked. */
#define CHECKED_FROM_NOTHING "the generated files that it reads"

typedef struct {
	bool blames_all;   /* there is no build without the patch, so no fault counts as an old one */
	GArray *orderings; /* of Ordering, or NULL: gains the add_dependencies that would cure it */
} CleanCheck;

/* For a step that has been built. If it would not, or that cannot be told, the step's fix has its
 * verdict and the reason. */
bool builds_from_nothing(Prover *prover, const PatchStep *step, const CleanCheck *check);
