/* One patch out of several for the same files, where those files are not at hand. */
#pragma once

#include "base/base.h"

typedef struct DiffUnion DiffUnion;

DiffUnion *diff_union_new(void);
void diff_union_free(DiffUnion *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DiffUnion, diff_union_free)

/* A change that is there already is taken once. Returns false, and takes nothing, if the patch
 * changes a line in another way than an earlier one does, or was made for other contents. */
bool diff_union_add(DiffUnion *all, const char *patch);
/* A unified diff; "" if nothing was added. */
char *diff_union_print(const DiffUnion *all);
