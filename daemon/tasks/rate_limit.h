/* A project's accounts as tasks use them: a rate limit that one task meets, all of them heed. */
#pragma once

#include "daemon/providers/provider.h"
#include "daemon/service.h"

/* NULL unless the project has a forge with an api and a slug. */
const Forge *project_forge(const ProjectConfig *project);

/* Fails, and sets `api->retry_after`, while the account is under a rate limit. */
bool account_is_free(Service *service, Api *api, GError **error);
/* Call after a call that failed. Returns false, with the task's next try set to suit. */
bool account_failed(TaskRun *run, const Api *api);
