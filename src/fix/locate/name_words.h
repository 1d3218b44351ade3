/* What the words of two identifiers say about them. */
#pragma once

#include "base/base.h"

/* Whether two identifiers differ only in letter case, underscores, a leading k or m_, the order of
 * two words and plurals, as ResetCounter and reset_counters do. */
bool names_have_same_words(const char *one, const char *other);
/* In small letters and without underscores, as new text. */
char *name_plain_letters(const char *name);

/* As timeout_ms and timeout_seconds do. A name without a unit differs from none. */
bool names_differ_in_unit(const char *one, const char *other);
/* Why code that was written for the old name would be wrong with the new; NULL if nothing says so.
 */
const char *names_why_no_rename(const char *old, const char *new);
