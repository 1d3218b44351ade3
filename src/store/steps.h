/* The steps of a build, for the files of this folder. builds.h has an example. */
#pragma once

#include "store/builds.h"

typedef struct {
	int64_t id, build; /* 0 for a step that was never heard of */
	bool has_ended;
} StoredStep;

/* The step of which `sent` is the start or the end. */
StoredStep steps_find(Db *db, const Build *sent);
/* Records that start or end. An end takes its step along to `build`. */
void steps_put(Db *db, int64_t build, const Build *sent);
bool steps_are_running(Db *db, int64_t build);
