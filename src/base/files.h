#pragma once

#include "base/base.h"

/* Removes a file, or a folder with all below it, as far as it can. Follows no link. */
void files_remove_tree(const char *path);

/* The paths of what is in a folder, sorted. None if it cannot be read. */
GPtrArray *files_list(const char *folder);

/* The part of `path` below `folder` ("" for the folder itself), or NULL if it lies elsewhere.
 * Both must be canonical; every relative path lies below the folder "". */
const char *path_below(const char *folder, const char *path);

/* Views into `path`: its last part, and that part's ending from the last dot ("" without one). */
const char *path_name(const char *path);
const char *path_extension(const char *path);

/* The folder of a relative path, "" at the top. */
char *path_folder(const char *path);
/* The last part without its ending. */
char *path_stem(const char *path);

/* Also true of a Windows path with its drive. */
bool path_is_absolute(const char *path);
