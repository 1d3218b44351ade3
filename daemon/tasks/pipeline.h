/* What follows a stored build: its commit, suggestions, a proof and a comment. */
#pragma once

#include "daemon/config.h"
#include "daemon/service.h"

/* The task's build and its project's section. NULL if either is gone. */
Build *task_load_build(const TaskRun *run, const ProjectConfig **project);

/* Whether a task that has just failed with `error` will not be run again. */
bool task_is_hopeless(const TaskRun *run, int most_tries, const GError *error);
