/* Turns the signals that end a program into a cancellation, so that it can tidy up first. */
#pragma once

#include "base/base.h"

typedef struct {
	GMainContext *context; /* runs in a thread of its own */
	GThread *thread;
	GCancellable *cancellable;
	int signal, finished;
} SignalWatch;

void signal_watch_start(SignalWatch *watch);
/* Returns the signal that came, or 0. */
int signal_watch_end(SignalWatch *watch);
