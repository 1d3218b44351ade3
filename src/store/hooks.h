/* What the service remembers about hooks, rate limits and pull requests. */
#pragma once

#include "store/builds.h"

/* The build that was made of a CI's job, or NULL. */
Build *hooks_find_job(Db *db, const char *project, const char *job_id);
bool hooks_made_build(Db *db, int64_t build);
/* `run` is the CI's number for the run that the job was part of, or 0. */
void hooks_put_job(Db *db, int64_t build, const char *job_id, int64_t run);
/* A build of that run, with the project and commit of `sent`, whose variant is known; or NULL. */
Build *hooks_find_run(Db *db, const Build *sent, int64_t run);

/* True the first time that it is asked for this build and step. */
bool hooks_claim_step(Db *db, int64_t build, const char *step);

/* Seconds until `account` may be used again; 0 if it may now. */
double hooks_rate_limit(Db *db, const char *account);
void hooks_put_rate_limit(Db *db, const char *account, double seconds);

/* A recent build of the same commit and branch whose pull request is known, or NULL. */
Build *pulls_find_sibling(Db *db, const Build *build);
bool pulls_ever_failed(Db *db, const char *project, int64_t pull);

typedef struct {
	int64_t id; /* 0: we have posted none */
	char digest[65];
} PullComment;

PullComment pulls_get_comment(Db *db, const char *project, int64_t pull);
void pulls_put_comment(Db *db, const char *project, int64_t pull, const PullComment *comment);
