/* Whether the builds that were made add up to a proof. Builds nothing. */
#pragma once

#include "prove/trial.h"

/* Why the build of the step `built` does not prove the fix of `patch`, which is that step or an
 * earlier one; NULL if it does. The text belongs to the report. */
const char *verdict_doubt(const Prover *prover, const PatchStep *patch, const PatchStep *built);

/* Gives the fix of `patch` its verdict, from the first step on the way to `last` that proves it. */
void verdict_conclude(const Prover *prover, const PatchStep *patch, const PatchStep *last);

/* The steps from `first` down to `last`, with both. */
GPtrArray *steps_between(const PatchStep *first, const PatchStep *last);
