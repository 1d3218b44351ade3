/* Judges one patch that someone else wrote, and looks for no other. `given` is the tree with it. */
#pragma once

#include "prove/trial.h"

/* These two are for a prover whose first step has been built. Each completes the report. */
void given_judge_cure(Prover *prover, SourceTree *given);
void given_judge_harmless(Prover *prover, SourceTree *given);

/* For sources that do not configure without the patch, as the report's causes say. The prover's
 * first step has the patch already, and `start` is the tree without it. */
void given_judge_configuring(Prover *prover);
