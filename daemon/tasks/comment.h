/* One comment for each pull request, which is edited as its builds come in. */
#pragma once

#include "daemon/tasks/rate_limit.h"

#define TASK_COMMENT "comment"

void comment_queue(Db *db, const Build *build);
bool comment_run(TaskRun *run, GError **error);
