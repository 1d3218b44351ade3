/* A patch in other configurations than the one that failed. Each check that returns false has given
 * the step's fix its verdict and the reason. */
#pragma once

#include "prove/trial.h"

/* Gives the prover its reference configurations, as lines of CMake flags. Runs nothing yet. */
void configurations_add(Prover *prover, const GPtrArray *lines);

/* Configures, but does not build, under each of `to_confirm` (see Candidate). */
bool configurations_confirm(Prover *prover, const PatchStep *step, const GPtrArray *to_confirm);

/* Builds the affected and the reference targets in each reference configuration, and fills the
 * step's `also`. */
bool configurations_build(Prover *prover, PatchStep *step);
