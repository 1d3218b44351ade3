/* Changes to text, each given by its place in the unedited text, so that several can be worked out
 * alone and applied together. */
#pragma once

#include "base/base.h"

/* Puts `text` in place of the bytes from `start` to just before `end`. */
typedef struct {
	const void *file; /* whatever tells this file from the others in the array */
	size_t start, end;
	char *text;
} Splice;

/* A new array of Splice. */
GArray *splices_new(void);
/* Takes `text` over. */
void splices_add(GArray *splices, const void *file, size_t start, size_t end, char *text);

/* `original` after those of `splices` that are for `file`. Splices that start at the same place
 * keep their order. */
GString *splices_apply(const GArray *splices, const void *file, GBytes *original);

/* "\r\n" or "\n", for a line that is added at `at`. A file may have both, so this is the break of
 * the line that holds `at`, or else of the line before. */
const char *splice_line_break(GBytes *original, size_t at);
