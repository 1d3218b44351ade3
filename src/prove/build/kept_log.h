/* What is kept of a build's output: all of a short one, and of a long one the steps that failed. */
#pragma once

#include "base/base.h"

typedef struct {
	GString *text;    /* the caller's */
	GString *line;    /* not ended yet */
	GString *recent;  /* the latest lines, which are kept if a failure follows them */
	size_t step_size; /* how much the failed step of Ninja has printed; 0 outside one */
} KeptLog;

KeptLog kept_log_start(GString *text);
void kept_log_add(KeptLog *log, const char *bytes, size_t length);
/* Completes the text, and frees the rest. */
void kept_log_end(KeptLog *log);
