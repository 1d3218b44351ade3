/* The loop: take a cause, try its candidates in order, and go on from the one that helps. */
#pragma once

#include "prove/trial.h"

/* Starts from the prover's first step, which has been built and diagnosed, and returns the step
 * that it got to. `given` (or NULL) is tried before the fixers' own candidates. */
PatchStep *search_patches(Prover *prover, SourceTree *given);

/* Whether to repeat the failing build before the fixers look at `cause`. That saves configuring
 * twice more once they have a patch, and is wasted on a plain compile error, which seldom gets one,
 * and on a vexing parse, which cannot be flaky. */
bool search_repeats_first(const Cause *cause);
