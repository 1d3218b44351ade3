/* Finds libraries by name, where the build's linker would. It asks no loader, so it also works on
 * a cross build. The Binaries belong to the Outside. */
#pragma once

#include "cmake/tree/build_model.h"
#include "symbols/binary.h"

typedef struct Outside Outside;

Outside *outside_new(const BuildModel *model);
void outside_free(Outside *outside);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outside, outside_free)

/* What the compilers link without being asked: "c", "stdc++". */
const GPtrArray *outside_implicit_items(const Outside *outside);

/* The library behind "z", "-lz" or a path; NULL for a flag, or if it is not found. */
Binary *outside_link_item(Outside *outside, const char *item);
/* Likewise for a file's name, such as "libz.so.1". */
Binary *outside_file(Outside *outside, const char *name);
