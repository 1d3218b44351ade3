/* One command under `run`, as the service hears of it: its start, its log, and then its proof.
 * Nothing here fails. What cannot be sent is kept in the outbox, and the user is told. */
#pragma once

#include "store/builds.h"

#include <stdio.h>

/* What is known before the command starts. All but `key` and `command` may be NULL. */
typedef struct {
	const char *server, *project, *commit, *job, *branch, *pull;
	char **defines;
	char **command;
	const char *key; /* new for each step */
} StepOptions;

typedef struct StepSender StepSender;

bool step_has_server(const StepOptions *options);

/* Sends what earlier runs have kept, and says that the step has started. Takes a few seconds at
 * most, and may run in another process than the rest. */
void step_announce(const StepOptions *options);

/* NULL if there is no service, or if the service would not take the build. */
StepSender *step_send_log(const StepOptions *options, Status status, FILE *log);
void step_send_report(StepSender *sender, const Report *report);

void step_sender_free(StepSender *sender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepSender, step_sender_free)
