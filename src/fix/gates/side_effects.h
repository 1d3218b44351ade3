/* Gate 1: a link that cures a failure must not change what the user's own code means. */
#pragma once

#include "fix/context.h"
#include "fix/gates/change.h"

/* What else the link does, in the report's pool; NULL if it does nothing that is known to harm. */
const char *side_effects_bar_link(const FixContext *context, const Change *change,
                                  const Gain *gain);
