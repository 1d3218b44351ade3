/* The threads that run the queue's tasks. */
#pragma once

#include "store/queue.h"

typedef struct Service Service;
typedef struct Workers Workers;

/* A task that is being run. */
typedef struct {
	Service *service;
	const Task *task;
	double retry_after; /* a handler that fails may set the seconds to wait, or TASK_GIVE_UP */
	bool crashed;       /* a handler that fails sets this if its child process was killed */
	bool finished;      /* a handler that succeeds sets this if its own commit removed the task */
} TaskRun;

#define TASK_GIVE_UP (-1.0)

typedef struct {
	const char *name; /* a row with NULL ends a table */
	/* After a failure the task runs again in 2, 4, 8... seconds (10 minutes at most), and after
	 * `most_tries` runs it is set aside. A full disk or a stopping service costs no try. */
	bool (*run)(TaskRun *run, GError **error);
	int most_tries;
} TaskKind;

Workers *workers_start(Service *service, GError **error);
/* Waits for the running tasks, which Service.stopping tells to end. */
void workers_stop(Workers *workers);
