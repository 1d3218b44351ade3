/* CMake keeps the objects of a target NAME in a folder "NAME.dir". Ninja and Make have that in
 * "CMakeFiles"; Visual Studio does not. The examples are for "net/CMakeFiles/net.dir/tcp/conn.c.o".
 *
 * A path may have slashes of either kind, and may stand among the words of a command. */
#pragma once

#include "base/base.h"

/* "net"; NULL if the path has no such folder. */
char *object_path_target(const char *path);
/* The same, but only for a folder in "CMakeFiles". */
char *object_path_target_in_cmake_files(const char *path);

/* A view of "tcp/conn.c.o"; all of `path` if it has no such folder. */
const char *object_path_below_target(const char *path);

/* The source that the object is made from, with forward slashes: "net/tcp/conn.c". */
char *object_path_source(const char *path);

/* Under CMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT, hashes stand for the target and the source, as in
 * "net/.o/1d47459a/10baf3b1.o". These give the ".o/1d47459a" as new text, or NULL; and whether the
 * path has one. */
char *object_path_short_folder(const char *path);
bool object_path_is_short(const char *path);
