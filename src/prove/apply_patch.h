#pragma once

#include "git/tree.h"

/* `tree` with a unified diff applied, as `git apply` would at the top: a hunk may have moved, but
 * its lines must match exactly. The diff may only change files that exist. */
SourceTree *apply_patch(SourceTree *tree, const char *diff, GError **error);
