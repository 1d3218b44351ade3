/* Keeps up with where a repository's branches are. A forced push need not be followed by a build.
 */
#pragma once

#include "daemon/tasks/pipeline.h"

#define TASK_BRANCHES "branches"
#define BRANCHES_PERIOD_SECONDS 60

/* Has the project's repository asked for its main branch, unless that was done a moment ago or it
 * was never read. Call it outside a transaction. */
void branches_ask(Service *service, const char *project);
bool branches_run(TaskRun *run, GError **error);
