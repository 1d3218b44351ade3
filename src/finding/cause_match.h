/* Whether the causes of two builds are the same trouble. Fingerprints alone cannot say: a patch
 * that supplies some of a cause's symbols may leave the rest under another one. */
#pragma once

#include "finding/report.h"

/* Whether `target` is one of those that `cause` breaks. False for NULL. */
bool cause_names_target(const Cause *cause, const char *target);

/* How much of `cause` shows in `causes`: its symbols, or for other kinds its places. */
guint cause_match_weight(const Cause *cause, const GPtrArray *causes);

/* Whether `causes` hold all that `cause` complains of, in whichever target. */
bool cause_match_covered(const Cause *cause, const GPtrArray *causes);

/* The one of `causes` that `cause` repeats, wholly or in part and in the same target; or NULL.
 * A cause that names no target may be in any. */
Cause *cause_match_find(const Cause *cause, const GPtrArray *causes);

/* The same for a report that was made on another machine, where a place or a name in common says
 * too little. It takes the same fingerprint, or all of the symbols in the same target: CI stops at
 * the first error and some linkers after twenty, so `report` may show more of the same fault. */
Cause *cause_match_find_strict(const Cause *cause, const Report *report);
