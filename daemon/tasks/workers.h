/* The threads that run the queue's tasks. */
#pragma once

#include "store/queue.h"

struct Service;
typedef struct Workers Workers;

/* A task that is being run. */
typedef struct {
	struct Service *service;
	const Task *task;
	bool give_up;       /* a handler that fails sets this if another try is of no use */
	double retry_after; /* or it may set the seconds to wait */
	bool crashed;       /* a handler that fails sets this if its child process was killed */
	bool finished;      /* a handler that succeeds sets this if its own commit removed the task */
} TaskRun;

typedef enum {
	OUTCOME_DONE,
	OUTCOME_PUT_BACK, /* the disk is full or the service is stopping, which costs no try */
	OUTCOME_CRASHED,
	OUTCOME_RETRIED,
	OUTCOME_SET_ASIDE, /* it will not run again */
} TaskOutcome;

/* What becomes of a task that ends now with `error`, which is NULL for success. */
TaskOutcome task_outcome(const TaskRun *run, int most_tries, const GError *error);

typedef struct {
	const char *name; /* a row with NULL ends a table */
	/* After a failure the task runs again in 2, 4, 8... seconds (10 minutes at most), and after
	 * `most_tries` runs it is set aside. A full disk or a stopping service costs no try. */
	bool (*run)(TaskRun *run, GError **error);
	int most_tries;
} TaskKind;

Workers *workers_start(struct Service *service, GError **error);
/* Waits for the running tasks, which Service.stopping tells to end. */
void workers_stop(Workers *workers);
