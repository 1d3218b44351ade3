/* A second build folder for the same sources: a tree's own settings, with others on top. */
#pragma once

#include "cmake/tree/build_tree.h"

/* The settings that a line of CMake's flags makes. -D and --toolchain give "NAME[:TYPE]=VALUE",
 * and -U gives its pattern, without "=". Any other flag is an error. */
GStrv cmake_flags_parse(const char *flags, GError **error);
/* Refuses the first of `lines`, which may be NULL, that cannot be parsed. */
bool cmake_flags_check(char **lines, GError **error);

/* Whether they choose another compiler, or another system to build for. */
bool cmake_settings_change_tools(const char *const *settings);

/* Writes a CMakeCache.txt for CMake to start from into `folder`, and opens that. Objects that are
 * there from an earlier time stay. */
BuildTree *build_tree_make_sibling(const BuildTree *tree, const char *folder,
                                   const char *const *settings, GError **error);
