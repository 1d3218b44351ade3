/* What one run of CMake did besides declaring targets, as far as its trace shows. */
#pragma once

#include "cmake/tree/trace.h"

/* A file(GLOB) or aux_source_directory() that the build tool does not look at again. */
typedef struct {
	char *pattern; /* absolute, for fnmatch */
	bool recursive;
	const Call *call;
} Glob;

/* The sets hold strings. */
typedef struct {
	GHashTable *written;   /* files and folders that it wrote, as the commands spell them */
	GHashTable *external;  /* a folder to the names of the ExternalProjects that may fill it */
	GHashTable *tests;     /* those that CTest would run */
	GHashTable *excluded;  /* targets, and folders in the model's spelling, left out of `all` */
	GPtrArray *globs;      /* of Glob */
	bool has_watched_glob; /* one with CONFIGURE_DEPENDS */
	GString *file_words;   /* the arguments of all commands that may read or write a file by name */
} Effects;

Effects *effects_new(void);
void effects_free(Effects *effects);

/* Takes in the command that `trace` is at. */
void effects_note(Effects *effects, Trace *trace, const BuildTree *tree);

/* Whether CMake wrote the file at the absolute `path`, or a folder with it. */
bool effects_wrote(const Effects *effects, const char *path);
