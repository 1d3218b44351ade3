/* Finds the pull request that a build belongs to. */
#pragma once

#include "daemon/tasks/rate_limit.h"

#define TASK_PULL "find-pull"

/* Fills the blanks of `job->build` from the project's forge, if it has one. */
bool pull_complete(TaskRun *run, const ProjectConfig *project, Job *job, GError **error);

/* The task that does so for a stored build. */
bool pull_run(TaskRun *run, GError **error);
