/* Work that has been promised. A task is added in the transaction that makes it necessary, and
 * runs at least once, so running it twice must do no harm. daemon/tasks/workers.h runs them. */
#pragma once

#include "base/json.h"
#include "store/store.h"

#define TASK_ANALYSE "analyse"
#define TASK_FOLLOW_UP "follow-up"
#define TASK_MAX_CRASHES 3

/* Each lane has threads of its own, so that none waits for another. Where tasks wait for other
 * machines, so has each project: see lane_tasks_per_project. */
typedef enum {
	LANE_ANALYSIS,
	LANE_NETWORK, /* logs and comments */
	LANE_SOURCE,  /* mirrors, suggestions and history */
	LANE_PROOF,
	LANE_COUNT,
} Lane;

typedef struct {
	Lane lane;
	const char *kind;
	/* Or NULL. Nothing is added while a task of the same kind and key waits, and two such tasks
	 * never run at once. */
	const char *key;
	int64_t build;       /* or 0; the task goes when the build does */
	const char *project; /* for a task without a build; queue_claim leaves it NULL */
	const char *payload; /* or NULL */
	double delay;        /* seconds before it may start */

	/* What the queue adds. */
	int64_t id;
	int tries; /* earlier runs that ended in a retry */
} Task;

void queue_add(Db *db, const Task *task);
/* Adds a task that has the build's id as its key. */
void queue_for_build(Db *db, Lane lane, const char *kind, int64_t build);

const char *lane_name(Lane lane);
/* How many of one project's tasks run at once in the lane; 0 if projects share its threads. */
int lane_tasks_per_project(Lane lane);
/* Tasks that wait or run. */
int64_t queue_length(Db *db, Lane lane);
int64_t queue_count_set_aside(Db *db);
/* The newest 1000, as an array of {"id", "kind", "build", "time", "error"}. */
cJSON *queue_list_set_aside(Db *db);
/* Whether a task of this kind waits or runs for the build. */
bool queue_has(Db *db, const char *kind, int64_t build);
bool queue_has_key(Db *db, const char *kind, const char *key);
/* Whether a task is running that may use the project's mirror or cache. */
bool queue_works_on_project(Db *db, const char *project);

/* Removes the build's tasks of this kind, whose work is done. */
void queue_drop(Db *db, const char *kind, int64_t build);

/* The rest is for the workers. */

/* Seconds until the lane's next task is due: 0 if one is, and `most` at most. */
double queue_time_to_next(Db *db, Lane lane, double most);
/* Marks the next task that is due as running. NULL if there is none. */
Task *queue_claim(Db *db, Lane lane);
void task_free(Task *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)

void queue_finish(Db *db, const Task *task);
void queue_retry(Db *db, const Task *task, double delay, const char *why);
/* Lets it wait again, with no try counted. */
void queue_put_back(Db *db, const Task *task, double delay);
void queue_set_aside(Db *db, const Task *task, const char *why);
/* Lets it wait again, or sets it aside at its TASK_MAX_CRASHES-th crash. */
void queue_note_crash(Db *db, int64_t task, const char *why);
/* Counts a crash for each task that an earlier service left running. */
void queue_recover(Db *db);
/* Gives the tasks that were set aside a fresh start. Returns their number. */
int64_t queue_revive(Db *db);

/* Has `wake` called after each commit that added to a lane. */
void store_on_task(Store *store, void (*wake)(Lane lane, void *data), void *data);
