/* Whether an unknown name was meant for something that is not there, so that to make it find a
 * namesake would build and be wrong. */
#pragma once

#include "fix/code/declarations.h"

/* These return true if there is such a sign at `use`. Then they have vetoed the repair's patch.
 * `namesake` is what the name would come to mean, and `header` is spelled as in "math.h". */
bool doubts_namesake(Repair *repair, const CodeFile *file, const Token *use,
                     const Declaration *namesake);
bool doubts_qualifier(Repair *repair, const CodeFile *file, const Token *use,
                      const char *qualified);
bool doubts_standard_name(Repair *repair, const CodeFile *file, const Token *use,
                          const char *header);

/* unwritten_member.c: why the call seems to be for a member of the caller's own class, in the
 * report's pool; or NULL. */
const char *why_member_is_meant(Repair *repair, const CodeFile *file, const Token *call);
