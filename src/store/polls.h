/* How far the service has come in asking a project's CI for finished jobs. */
#pragma once

#include "store/store.h"

typedef struct {
	int64_t first_look;    /* 0 if there has been none */
	int64_t last_look;     /* when the last look that missed nothing began */
	int64_t backfill_days; /* how far before `first_look` that look had come */
} PollState;

PollState polls_get(Db *db, const char *project);
void polls_put(Db *db, const char *project, const PollState *state);

/* Whether all the jobs of a run have been taken, as it was when it had this mark. */
bool polls_has_run(Db *db, const char *project, int64_t run, const char *mark);
void polls_put_run(Db *db, const char *project, int64_t run, const char *mark, int64_t time);
void polls_forget_runs(Db *db, const char *project, int64_t before);

/* Whether the build is of a job that had ended before the first look. Nobody is waiting for such a
 * build, so it must lead to no comment, message, push or proof. */
bool polls_is_backfill(Db *db, int64_t build);
/* For a build that hooks_put_job has been told of. */
void polls_mark_backfill(Db *db, int64_t build);
