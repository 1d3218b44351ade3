/* What follows a stored build: its commit, suggestions, a proof and a comment. */
#pragma once

#include "daemon/config.h"
#include "daemon/service.h"

/* The task's build and its project's section. NULL if either is gone. */
Build *task_load_build(const TaskRun *run, const ProjectConfig **project);
