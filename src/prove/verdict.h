/* Whether the builds that were made add up to a proof. Builds nothing. */
#pragma once

#include "prove/trial.h"

/* Why the build at `own` does not prove the patch of `step`, which is that step or an earlier
 * one; NULL if it does. The text belongs to the report. */
const char *verdict_doubt(const Prover *prover, const PatchStep *own, const PatchStep *step);

/* Gives the fix of `own` its verdict, from the first step on the way to `last` that proves it. */
void verdict_conclude(const Prover *prover, const PatchStep *own, const PatchStep *last);

/* The steps from `first` down to `last`, with both. */
GPtrArray *steps_between(const PatchStep *first, const PatchStep *last);
