/* What one run of Ninja or Make did, target by target. */
#pragma once

#include "cmake/tree/build_model.h"
#include "finding/report.h"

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
	GPtrArray *failures;   /* of Failure */
	GHashTable *by_target; /* a target's name to its Failure */
	GHashTable *obstacles; /* a target's name to the Failures that keep it from being built */
} BuildResult;

/* Takes over `log`. */
BuildResult *build_result_new(const BuildTree *tree, BuildModel *model, bool passed, GString *log);
BuildResult *build_result_ref(BuildResult *result);
void build_result_unref(BuildResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildResult, build_result_unref)

/* NULL unless a step of that very target failed. */
Failure *build_result_failure(const BuildResult *result, const char *target);
/* The Failures that keep `target` from being built: its own, and those of what it needs. */
const GPtrArray *build_result_obstacles(const BuildResult *result, const char *target);
bool build_result_stops(const BuildResult *result, const char *target);
/* Whether as many steps of the same targets failed in both. */
bool build_result_fails_alike(const BuildResult *one, const BuildResult *other);

/* The causes in the log of a run that failed: at least one. */
Report *diagnose_failed_run(const GString *log);
/* The Causes of this failure alone. */
const GPtrArray *failure_causes(Failure *failure);
const char *failure_title(Failure *failure);
