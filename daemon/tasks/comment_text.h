#pragma once

#include "daemon/tasks/pipeline.h"

/* How a pull request's builds stand, as markdown that fits any forge's comment. NULL while none has
 * an outcome. `head` may be NULL. `failing` is set if a job of the newest commit failed. */
char *comment_text(Service *service, const char *project, int64_t pull, const char *head,
                   bool *failing);
