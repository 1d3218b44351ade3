/* Questions that the fixers of C and C++ source all ask about a missing symbol. */
#pragma once

#include "fix/context.h"

/* Whether a built artifact has the very symbol, exported or not. */
bool missing_is_built(const Missing *symbol);
/* Whether one of the files that use it includes `file`, or is it. True if they are not known. */
bool missing_users_see(const FixContext *context, const Missing *symbol, const char *file);

/* Whether `target` failed itself, or is on the link line of those that did. */
bool facts_in_link(const FixContext *context, const Target *target);
/* The first such target that compiles `file`; NULL without. */
const Target *facts_linked_owner(const FixContext *context, const char *file);
bool facts_on_windows(const FixContext *context);

/* "src/a.cc:12", in the report's pool. */
const char *facts_place(const FixContext *context, const SourceMatch *match);
/* "`a`, `b` and 3 more" for an array of names, in the report's pool. */
const char *facts_list(const FixContext *context, const GPtrArray *names);
