/* What one run of Ninja or Make did, target by target. */
#pragma once

#include "finding/report.h"
#include "cmake/tree/build_model.h"

/* The steps of one target that failed. */
typedef struct {
	char *target; /* its name; the step's output where no target owns that */
	guint steps;
	bool in_compiler;
	GString *log;
	Report *report;
} Failure;

typedef struct {
	bool passed; /* the tool's exit status was 0. Nothing else may count as proof */
	BuildModel *model;
	GString *log;
	GPtrArray *failures; /* of Failure */
	GHashTable *by_target, *obstacles;
} Outcome;

/* Takes over `log`. */
Outcome *outcome_new(const BuildTree *tree, BuildModel *model, bool passed, GString *log);
void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* NULL unless a step of that very target failed. */
Failure *outcome_failure(const Outcome *outcome, const char *target);
/* The Failures that keep `target` from being built: its own, and those of what it needs. */
const GPtrArray *outcome_obstacles(const Outcome *outcome, const char *target);
bool outcome_stops(const Outcome *outcome, const char *target);
/* Whether as many steps of the same targets failed in both. */
bool outcome_fails_alike(const Outcome *one, const Outcome *other);

/* The causes in the log of a run that failed: at least one. */
Report *diagnose_failed_run(const GString *log);
/* The Causes of this failure alone. */
const GPtrArray *failure_causes(Failure *failure);
const char *failure_title(Failure *failure);
