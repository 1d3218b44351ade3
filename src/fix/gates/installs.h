/* Gate 2 for `cmake --install`: an installed program starts only if its shared libraries are
 * installed too. In the build tree it finds them either way. */
#pragma once

#include "fix/context.h"
#include "fix/gates/change.h"

/* Adds to the candidate the install() of each shared library that the patch makes an installed
 * target load. Where it cannot, or without `may_edit`, the evidence says what is missing. */
void installs_complete(const FixContext *context, Candidate *candidate, const Change *change,
                       bool may_edit);
