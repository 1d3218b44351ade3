/* The little of bubblewrap that a sandbox for `fix` needs, for machines that have none, or one from
 * before 0.11, which cannot mount an overlay. */
#pragma once

#include "base/base.h"

/* `buildlens NAMESPACE_COMMAND` takes the command lines that isolate/sandbox.c makes for bwrap. */
#define NAMESPACE_COMMAND "--in-namespace"

/* Ends the process, with the status of the program. Call it before any thread is started. */
G_GNUC_NORETURN void namespace_run(char **words);
