/* How CMake, Ninja and Make are started. Each runs in the build folder. */
#pragma once

#include "cmake/tree/build_model.h"

/* Ours, less what would make Make ignore errors or skip steps, or change how a log reads. */
GStrv build_environment(void);

/* Configures again, and writes the trace to the file `trace`. CMake first runs the file `script`,
 * unless that is NULL. */
GStrv command_line_configure(const BuildTree *tree, const char *trace, const char *script);

/* Has Ninja list the files that each object was compiled from. */
GStrv command_line_list_headers(const BuildTree *tree, const char *configuration);

/* False for a name that Make would take as met because the build folder has such a file or folder,
 * however broken the targets in it are. Other wrong names the tools refuse themselves. */
bool target_may_be_goal(const BuildTree *tree, const char *name);

/* Keeps going past failures. `targets` may be NULL, and `jobs` 0. */
GStrv command_line_build(const BuildTree *tree, const BuildModel *model, int jobs,
                         const GPtrArray *targets);
