/* A parsed file with its path, and the table that keeps them from one run to the next. */
#pragma once

#include "cmake/syntax/blocks.h"
#include "git/tree.h"

typedef struct {
	char *path; /* as in the model: from the tree's top, or absolute */
	CmakeFile *file;
	size_t size; /* about the memory that it takes */
} Script;

bool is_cmake_file(const char *path);

Script *script_new(const char *path, GBytes *text);
void script_free(Script *script);

/* A table that owns the Scripts of a tree and of its edited versions, each parsed once. */
GHashTable *script_table_new(void);
/* NULL for a file that cannot be read. Adds the size of a newly parsed Script to `*size`. */
const Script *script_table_load(GHashTable *table, const SourceTree *tree, const char *path,
                                size_t *size);
