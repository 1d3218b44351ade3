/* What the builds of other commits say about a cause: whether it is new, where it began, what
 * ended it, and which jobs it spares. docs/history.md has the rules.
 *
 * Only the commit graph is stored. Every answer is worked out from it when asked for, so the order
 * in which builds arrived cannot matter. */
#pragma once

#include "base/json.h"
#include "store/builds.h"

/* The causes after these have no history. */
#define HISTORY_MAX_CAUSES 50

/* How far a repository's word on its branches can be trusted. */
typedef enum {
	REPOSITORY_CHECKOUT, /* it may be behind, or have only one commit */
	REPOSITORY_STALE,    /* a mirror that could not catch up with its origin */
	REPOSITORY_CURRENT,
} RepositoryState;

/* Reads a build's commit, its ancestors, its branch and the main branch into the graph. Call it for
 * every build, whatever its outcome, outside a transaction. `repository` is a path, or NULL; one
 * that is unreadable or lacks the commit is no error, and the commit stays ordered by arrival. A
 * NULL `main_branch` means the repository's default branch. */
bool history_record(Store *store, int64_t build, const char *repository, RepositoryState state,
                    const char *main_branch, GError **error);

/* Whether the build is of the very commit that its branch or pull request has in `repository`. If
 * it is not, the build is late, or the branch has been pushed back. True if it names neither. */
bool history_is_at_tip(const char *repository, const Build *build);

/* Moves the main branch to where it is in a mirror that was current after `last_build` arrived. */
bool history_follow_main(Store *store, const char *project, const char *mirror, int64_t last_build,
                         GError **error);

/* The same for another branch or a pull request, named by its lane. One without builds, or that the
 * mirror lacks, stays as it is. */
bool history_follow_lane(Store *store, const char *project, const char *lane, const char *mirror,
                         int64_t last_build, GError **error);

/* A build's "history", as schema/openapi-web.json describes it:
 *
 *     { "main_branch", "commit": COMMIT,
 *       "causes": { FINGERPRINT: { "standing", "blame", "summary", "order", "last_good": COMMIT,
 *                                  "first_bad", "suspect", "first_good", "fixed_by",
 *                                  "jobs": { "failing", "passing", "only" }, "muted", "parts" } } }
 *
 * A COMMIT has "hash" and, where a repository told us, "subject", "author" and "files". "standing"
 * is new, ongoing, on-base, flaky, machine or unknown. "summary" says it all in plain sentences; it
 * quotes job and branch names, so it is users' text. */
cJSON *history_describe(Store *store, int64_t build, GError **error);

/* The result of history_describe as lines that are safe on a terminal; "" without causes. */
char *history_to_text(const cJSON *history);
