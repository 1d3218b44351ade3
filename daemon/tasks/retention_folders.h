/* Retention of what can be made again: mirrors, caches and workspaces. None goes while in use. */
#pragma once

#include "daemon/service.h"

/* Moves a file or folder into `bin`. That is quick, so it can be done under a lock; deleting a
 * large tree is not. */
void retention_discard(const char *path, const char *bin);

/* Discards the workspaces that no proof has used since the time `before`. */
void retention_discard_idle_workspaces(Service *service, int64_t before, const char *bin);

/* Discards folders until the rest fit into `room` bytes, and returns the size of those that do. */
int64_t retention_fit_folders(Service *service, int64_t room, const char *bin);
