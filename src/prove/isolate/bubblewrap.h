/* Command lines for bubblewrap. Later mounts cover earlier ones, so add outer folders first. */
#pragma once

#include "base/base.h"

/* The start of a command line, as an array that owns its strings: no network, no sight of other
 * processes, and death with its parent. It has no mounts yet. */
GPtrArray *bubblewrap_new(void);

/* Appends any words, up to a NULL. */
void bubblewrap_add(GPtrArray *command, ...) G_GNUC_NULL_TERMINATED;

/* The whole file system, read-only, with a /dev and a /proc of its own. */
void bubblewrap_show_host(GPtrArray *command);

/* Shows `folder` at its own path, and sends what is written there into the new folder `layer`. */
void bubblewrap_overlay(GPtrArray *command, const char *folder, const char *layer);

/* Ends the options with the program to run. The result belongs to `command`. */
const char *const *bubblewrap_finish(GPtrArray *command, const char *const *argv);
