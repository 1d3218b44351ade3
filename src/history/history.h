/* What the builds of other commits say about a cause: whether it is new, where it began, what
 * ended it, and which jobs it spares. docs/history.md has the rules.
 *
 * Only the commit graph is stored. Every answer is worked out from it when asked for, so the order
 * in which builds arrived cannot matter. */
#pragma once

#include "base/json.h"
#include "store/store.h"

/* The causes after these have no history. */
#define HISTORY_MAX_CAUSES 50

/* Reads a build's commit, its ancestors and the main branch into the graph. Call it for every
 * build, whatever its outcome, outside a transaction. `repository` is a path, or NULL; one that is
 * unreadable or lacks the commit is no error, and the commit stays ordered by arrival. A NULL
 * `main_branch` means the repository's default branch. */
bool history_record(Store *store, int64_t build, const char *repository, const char *main_branch,
                    GError **error);

/* A build's "history", as schema/openapi-web.json describes it:
 *
 *     { "main_branch", "commit": COMMIT,
 *       "causes": { FINGERPRINT: { "standing", "summary", "order", "last_good": COMMIT,
 *                                  "first_bad", "suspect", "first_good", "fixed_by",
 *                                  "jobs": { "failing", "passing", "only" }, "muted" } } }
 *
 * A COMMIT has "hash" and, where a repository told us, "subject", "author" and "files". "standing"
 * is new, ongoing, on-base, flaky, machine or unknown. "summary" says it all in plain sentences; it
 * quotes job and branch names, so it is users' text. */
cJSON *history_describe(Store *store, int64_t build, GError **error);

/* The result of history_describe as lines that are safe on a terminal; "" without causes. */
char *history_to_text(const cJSON *history);
