/* A rate limit that one task meets holds back all the tasks that use the same account. */
#pragma once

#include "daemon/providers/provider.h"
#include "daemon/service.h"

/* NULL unless the project has a forge with an api and a slug. */
const Forge *project_forge(const ProjectConfig *project);

/* Fails, and sets `api->retry_after`, while the account is under a rate limit. */
bool rate_limit_check(Service *service, Api *api, GError **error);
/* Call after a call that failed. If it met a rate limit, that now holds for the whole account. */
void rate_limit_note(Service *service, const Api *api);
/* The same, in a task. Returns false, with the task's next try set to suit. */
bool task_fail_on_api(TaskRun *run, const Api *api);
