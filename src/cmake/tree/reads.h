/* The files that a target was built from, as the build tool has recorded them. */
#pragma once

#include "base/process.h"
#include "cmake/tree/build_model.h"

typedef struct {
	const BuildTarget *reader;
	const char *object; /* the one that was compiled from it; NULL for an input of the link */
	char *path;         /* absolute */
} FileRead;

/* An array of FileRead, with one for each of `targets` (of BuildTarget) and each file that it read
 * in the build folder, or that the build makes. Objects that were never compiled add nothing.
 * `running` has the environment and the limits for Ninja. */
GPtrArray *reads_find(const BuildTree *tree, const BuildModel *model, const GPtrArray *targets,
                      const ProcessOptions *running, GError **error);
