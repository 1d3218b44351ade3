/* What a proof is doing. Each process tells its parent on standard error, in lines such as
 * "buildlens: step: configuring", which also pass through ssh and srun. */
#pragma once

#include "base/base.h"

/* Where this variable is set, `fix` announces its steps. */
#define STEPS_VARIABLE "BUILDLENS_STEPS"

typedef enum {
	PROOF_QUEUED,
	PROOF_LAUNCHING,
	PROOF_FETCHING,
	PROOF_CONFIGURING,
	PROOF_BUILDING_WITHOUT_PATCH,
	PROOF_BUILDING_WITH_PATCH,
} ProofStep;

/* The name in JSON, such as "building-with-patch". */
const char *proof_step_name(ProofStep step);
/* The words that follow "while", such as "building with the patch". */
const char *proof_step_words(ProofStep step);

/* The line that announces a step, without its line feed; and the way back. */
char *proof_step_line(ProofStep step);
bool proof_step_parse(const char *line, ProofStep *step);
