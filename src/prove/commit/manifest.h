/* The build statements of a build.ninja that CMake wrote. The file is only read, since the commit's
 * own code has had a hand in it and Ninja may not run outside the sandbox. */
#pragma once

#include "base/base.h"

/* Paths below the build folder are relative to it. */
typedef struct {
	GPtrArray *inputs;
	guint file_inputs; /* how many come before the order-only ones */
	bool phony, compiles, custom;
	char *commands; /* the project's own: a custom command, or those around a link; or NULL */
} Statement;

typedef struct {
	const char *folder;
	GPtrArray *statements;
	GHashTable *by_output;
} Manifest;

/* A folder without a build.ninja has no statements. `folder` must outlive the result. */
Manifest *manifest_read(const char *folder);
void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

/* The statement that makes `path`, which may be absolute; or NULL. */
const Statement *manifest_find(const Manifest *manifest, const char *path);

/* The set of the Statements in `start` and of all that they need. */
GHashTable *manifest_needs(const Manifest *manifest, const GPtrArray *start, bool with_order_only);

/* The text of a file that a build left, or NULL if it is a link, a pipe or not there. */
char *read_plain_file(const char *folder, const char *name);
