#pragma once

#include "base/diff.h"
#include "git/tree.h"

/* `tree` with a unified diff applied, as `git apply` would at the top: a hunk may have moved, but
 * its lines must match exactly. It may add, delete and rename text files. */
SourceTree *apply_patch(SourceTree *tree, const char *diff, GError **error);

/* `tree` as it was before the diff was applied; NULL if it has not been. */
SourceTree *apply_patch_in_reverse(SourceTree *tree, const char *diff);

/* `tree` with all `changes` (of DiffChange), each from a patch against that same tree. */
SourceTree *apply_changes(SourceTree *tree, const GPtrArray *changes);
/* Whether two such changes touch the same lines, so that only one of them can be applied. */
bool changes_collide(const DiffChange *one, const DiffChange *other);
