/* Patches are looked for in a child process. A repository that crashes or hangs the search then
 * costs only its own suggestion, and a large one leaves no memory behind. */
#pragma once

#include "daemon/tasks/pipeline.h"
#include "fix/suggest.h"

/* A copy of `report`, with what fix_suggest adds for the commit. */
Report *suggest_in_child(Service *service, const Report *report, const char *mirror,
                         const char *commit, const SuggestOptions *options, GError **error);

/* The child's side: `buildlens serve --suggest FILE`. It prints the report. */
bool suggest_child_main(const char *question_file, GError **error);
