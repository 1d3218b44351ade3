/* Which upload and which hook are about one job, where their names differ.
 *
 * A running job of GitHub's knows only its id ("build"), and its hook has only its name ("Linux
 * (gcc)"). Both know the round and the runner, and a runner has one job at a time. So an upload
 * belongs to the job that its runner had when the upload was made. */
#pragma once

#include "store/builds.h"

/* A job's time on a runner, by its hook. An upload has only the name. Any field may be blank. */
typedef struct {
	const char *name;
	int64_t started, ended;
} RunnerTurn;

void runners_put(Db *db, int64_t build, const RunnerTurn *turn);

/* The build that uploads have made of the job that `hooked` tells of, and that no hook has yet. */
Build *runners_find_uploaded(Db *db, const Build *hooked, const RunnerTurn *turn);
/* The build that a hook has made of the job that sent `upload`, which came late. */
Build *runners_find_hooked(Db *db, const Build *upload, const char *runner);
