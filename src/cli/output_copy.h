/* The copy that `run` keeps of a command's output: all of it in a temporary file, or only its end,
 * in memory, once there is no room for that. */
#pragma once

#include "base/base.h"

#include <stdio.h>

#define LOG_END_BYTES (1 << 20)

typedef struct {
	FILE *file;   /* NULL if there was no room */
	GString *end; /* at least the last LOG_END_BYTES */
	int64_t bytes;
} OutputCopy;

OutputCopy output_copy_new(void);
void output_copy_add(OutputCopy *copy, const char *bytes, size_t length);
/* The log, which the caller closes. One that lies in memory has no descriptor. */
FILE *output_copy_finish(OutputCopy *copy);

/* A temporary file without a name; NULL if none can be made. */
FILE *scratch_file_open(void);

int64_t log_file_size(FILE *log);
/* The last lines of `log`, up to `most` bytes, in memory and below a line that says so. */
FILE *log_file_end(FILE *log, int64_t most);
