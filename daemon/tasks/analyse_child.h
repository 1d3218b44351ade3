/* Logs are read in child processes, so one that crashes or hangs the reader costs only itself.
 * A child lasts for many logs. It takes a line of JSON for each, and answers with another. */
#pragma once

#include "daemon/service.h"

typedef struct AnalyseChild AnalyseChild;

/* Sets `run->crashed` if the child died. */
Report *analyse_in_child(TaskRun *run, const Build *build, GError **error);
void analyse_child_free(AnalyseChild *child);

/* The child's side: `buildlens serve --analyst RULES`, where RULES may be empty. */
bool analyse_child_main(const char *rules_file, GError **error);
