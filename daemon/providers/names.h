/* How CI systems name a job's run. A job that describes itself to `buildlens run` and the hook that
 * tells of it must agree, so both use these. */
#pragma once

#include "store/builds.h"

/* The variant of a job in a GitLab child pipeline whose trigger job is not known. Such jobs of one
 * name are legs, in a round for each retry. */
#define UNNAMED_CHILD "child pipeline"
#define UNNAMED_CHILD_ROUND "gitlab:children:"

/* For the `event` of a run of GitHub's or Gitea's Actions. `name` may be NULL. */
BuildEvent names_actions_event(const char *name);

/* For a GitLab pipeline's `source`, or NULL, outside a merge request. */
BuildEvent names_gitlab_event(const char *source);

/* Fills in the event, pull request and base of a build on the branch of one of GitHub's merge
 * queues, which any CI may build. The base's name goes into `pool`. */
void names_read_queue_branch(Build *build, GStringChunk *pool);

/* For a Jenkins job's name, or a branch's: "PR-7" and "MR-7-merge" give 7, and others 0. */
int64_t names_jenkins_pull(const char *name);
BuildEvent names_jenkins_event(const char *name);

/* ISO 8601, or GitLab's "2026-01-02 03:04:05 UTC". 0 for NULL and for any other text. */
int64_t names_read_time(const char *text);
