#pragma once

#include "daemon/tasks/pipeline.h"

/* How a pull request stands, as markdown that fits any forge's comment. NULL while it has no build.
 * `failing` is set if a job of the newest commit failed. */
char *comment_text(Service *service, const char *project, int64_t pull, bool *failing);
