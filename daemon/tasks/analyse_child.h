/* Logs are read in child processes, so one that crashes or hangs the reader costs only itself.
 * A child lasts for many logs. It takes a line of JSON for each, and answers with another. */
#pragma once

#include "daemon/service.h"

typedef struct Analyst Analyst;

/* Sets `run->crashed` if the child died. */
Report *analyst_diagnose(TaskRun *run, const Build *build, GError **error);
void analyst_free(Analyst *analyst);

/* The child's side: `buildlens serve --analyst RULES`, where RULES may be empty. */
bool analyst_main(const char *rules_file, GError **error);
