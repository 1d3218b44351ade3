/* Keeps up with where a repository's branches are. A forced push need not be followed by a build.
 */
#pragma once

#include "daemon/tasks/pipeline.h"

#define TASK_BRANCHES "branches"
#define BRANCHES_PERIOD_SECONDS 60

/* Has the project's repository asked for its main branch, unless that was done a moment ago or it
 * was never read. Call it outside a transaction. */
void branches_ask(Service *service, const char *project);
/* Has it asked now, for `lane` too unless that is NULL, and waits a few seconds for the answer.
 * False if none came. A repository that was never read is not asked. Call it outside a
 * transaction. */
bool branches_refresh(Service *service, const char *project, const char *lane);
bool branches_run(TaskRun *run, GError **error);
