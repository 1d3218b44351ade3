/* Runs a command as if we were not there, and keeps a copy of what it prints. */
#pragma once

#include "cli/output_copy.h"

typedef struct {
	int wait_status;
	int interrupted; /* the signal for us that was handed on to it, or 0 */
} Relayed;

/* A command that cannot start gets a message and the shell's status for that, 126 or 127. */
Relayed relay_command(char **argv, OutputCopy *copy);

/* Likewise, but its standard output goes to `output` alone, and there is no copy. */
Relayed relay_into(char **argv, FILE *output);

/* Calls `work` in a process of its own, whose crash is not ours. */
Relayed relay_aside(void (*work)(void *data), void *data);

/* The status with which we should exit; if a signal killed the command, it kills us here. */
int relay_finish(const Relayed *relayed);
