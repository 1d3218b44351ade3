/* Reads a unified diff, for the formats that do not show one as it is. */
#pragma once

#include "base/base.h"

/* One run of changed lines. */
typedef struct {
	char *file;
	unsigned old_line, new_line; /* of its first line, before and after */
	GString *removed, *added;    /* whole lines, with their own line ends */
	unsigned removed_count;
} DiffChange;

/* An array of DiffChange. Skips what it does not understand. */
GPtrArray *diff_changes(const char *patch);
