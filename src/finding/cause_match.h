/* Whether the causes of two builds are the same trouble. Fingerprints alone cannot say: a patch
 * that supplies some of a cause's symbols may leave the rest under another one. */
#pragma once

#include "finding/report.h"

/* How much of `cause` shows in `causes`: its symbols, or for other kinds its places. */
guint cause_match_weight(const Cause *cause, const GPtrArray *causes);

/* Whether `causes` hold all that `cause` complains of, in whichever target. */
bool cause_match_covered(const Cause *cause, const GPtrArray *causes);

/* The one of `causes` that `cause` repeats, wholly or in part and in the same target; or NULL. */
Cause *cause_match_find(const Cause *cause, const GPtrArray *causes);
