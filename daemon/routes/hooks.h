/* Webhooks. The route checks the sender and stores the event; a task then makes the build. */
#pragma once

#include "daemon/providers/provider.h"
#include "daemon/service.h"

#define TASK_HOOK "hook"
#define HOOK_TRIES 8
#define HOOK_MAX_BYTES (25 << 20)

extern const Route hook_routes[];

/* An event that has been accepted. As a task's payload it is {"provider", "project", "payload"}.
 * One that was polled also has "polled", the time of the job's end, and perhaps "backfill". */
typedef struct {
	const CiProvider *provider;
	const ProjectConfig *project;
	Account account; /* the project's, with this provider as its kind */
	Job job;
	bool is_backfill;
} Hook;

void hook_clear(Hook *hook);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hook, hook_clear)

/* Takes `payload`. */
cJSON *hook_new_event(const char *provider, const char *project, cJSON *payload);
void hook_queue(Db *db, const Hook *hook, const cJSON *event);

/* Fills `hook`, which then points into `event`. */
bool hook_read(Hook *hook, const Config *config, const cJSON *event, GError **error);
/* Checks the job, and draws what follows from its fields. Call it again after adding to them. */
bool hook_settle(Hook *hook, GError **error);
/* Whether the project has the keys for calls to the CI's API. */
bool hook_can_ask(const Hook *hook);
/* Whether `known`, a build of the same job or NULL, has all that this hook could bring. */
bool hook_is_recorded(const Hook *hook, const Build *known);

bool hook_run(TaskRun *run, GError **error);
