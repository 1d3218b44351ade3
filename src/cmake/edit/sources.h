/* Writes source files into the lists that name their neighbours. */
#pragma once

#include "fix/fix.h"

typedef struct {
	const Target *target;
	const char *file;
} SourceAddition;

/* One patch for all `additions`; NULL if one of them has no place. With `verify`, each place is
 * confirmed by loading the model again; without, the likeliest is taken. */
Candidate *source_edit_write(const ProjectView *view, Report *report, const GArray *additions,
                             bool verify);
