/* How one job stands at one commit, going by all of its tries there. */
#pragma once

#include "store/runs.h"

/* Of a job or of a branch. Of two, the greater is what holds for both together. */
typedef enum {
	HEALTH_UNKNOWN,
	HEALTH_PASSING,
	HEALTH_WAITING,
	HEALTH_FAILING,
} Health;

const char *health_name(Health health);

/* What a job must have passed before it has passed. */
typedef struct {
	guint legs, steps;
	bool hook_follows; /* after its steps, its CI has the last word on it */
} JobShape;

/* Widens the shape to take in each try among these Runs. */
void job_shape_add(JobShape *shape, const GPtrArray *runs);

/* `runs` are those of one job, kind and commit, the latest first. `usual` is what the job had at
 * other commits. Adds the Runs whose failure still stands to `failures`, which may be NULL. */
Health outcome_of(const GPtrArray *runs, JobShape usual, GPtrArray *failures);
/* Whether the job has passed, and only a further try of the same steps has not ended. */
bool outcome_awaits_rerun(const GPtrArray *runs, JobShape usual);
