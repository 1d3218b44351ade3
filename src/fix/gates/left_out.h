/* Gate 1: a source that the scripts leave out of this build on purpose. */
#pragma once

#include "fix/context.h"
#include "fix/gates/change.h"

/* Why a fixer must not add it, in the report's pool; NULL if it may, or the gain is no such file.
 */
const char *left_out_bars_gain(const FixContext *context, const Gain *gain);
