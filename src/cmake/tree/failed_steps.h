/* Cuts the output of one run of Ninja or Make into the steps that failed, each with its target. */
#pragma once

#include "cmake/tree/build_model.h"

typedef struct {
	char *target;     /* its name; the step's output where no target owns that */
	bool in_compiler; /* the step compiles an object */
	GString *log;     /* its command and messages */
} FailedStep;

/* An array of FailedStep, in the log's order. */
GPtrArray *failed_steps_find(const BuildTree *tree, const BuildModel *model, const GString *log);
