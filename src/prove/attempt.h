/* All that a candidate has to pass in a build tree: its trial, and then the checks that are only
 * worth their cost for a patch that helps. */
#pragma once

#include "prove/from_nothing.h"

/* Those checks: it builds from nothing, and the other configurations still work. If not, the step's
 * fix has its verdict and the reason. */
bool attempt_check(Prover *prover, PatchStep *step, const Candidate *candidate,
                   const CleanCheck *clean);

/* As trial_run, with the checks. */
PatchStep *attempt_as_it_is(Prover *prover, PatchStep *from, Cause *cause,
                            const Candidate *candidate);

/* The same, but a patch that lacks only add_dependencies gets them. The candidate's fix then has
 * the whole patch, and the step the whole tree. */
PatchStep *attempt_and_complete(Prover *prover, PatchStep *from, Cause *cause,
                                const Candidate *candidate);
