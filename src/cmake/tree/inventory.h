/* What a folder holds that can define a symbol. For a build tree it reads the files that CMake
 * generated, and runs nothing: the answer is quick on the largest trees, and they cannot change. */
#pragma once

#include "cmake/tree/build_tree.h"

/* A target, or a library from outside the project. Its paths are absolute. */
typedef struct {
	char *name;
	char *artifact; /* NULL for an object library */
	char *rules;    /* Make's folder for it, from the top of the build tree; NULL with Ninja */
	bool is_program, imported;
	GPtrArray *objects, *sources; /* of char * */
	GPtrArray *object_sources;    /* of char *: for each object, the file that is compiled */
	GPtrArray *generated;         /* of char *: what its custom commands declare that they make */
} TargetFiles;

/* These give arrays of TargetFiles. */
GPtrArray *inventory_of_build_tree(const BuildTree *tree, const char *configuration,
                                   GError **error);
/* The project's own alone, so no installed package is read, but with its custom targets. */
GPtrArray *inventory_of_targets(const BuildTree *tree, const char *configuration, GError **error);
/* Each library in or below `folder`, by its file's name. */
GPtrArray *inventory_of_folder(const char *folder);
