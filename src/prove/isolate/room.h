/* Where there is room for what a proof writes. */
#pragma once

#include "cmake/tree/build_tree.h"

/* The bytes that a folder takes on disk. Follows no link, and stops counting past `most`. */
int64_t room_used(const char *path, int64_t most);

/* As `needed`, this finds the full folders too. */
#define ROOM_ANY (-(G_GINT64_CONSTANT(1) << 40))

/* The writable folders outside both trees, the best first: TMPDIR, /var/tmp, /tmp,
 * `cache_folder` (or NULL), which `cache_first` puts in front, and the build folder's parent. Those
 * with ample room beyond `needed` bytes keep that order, the others follow by their room, and those
 * without enough are left out. */
GPtrArray *room_find(const BuildTree *home, const char *cache_folder, bool cache_first,
                     int64_t needed);
