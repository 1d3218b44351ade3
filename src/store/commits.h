/* Puts what a repository knows into the commit graph. */
#pragma once

#include "git/commit.h"
#include "store/store.h"

bool commits_was_read(Db *db, const char *project, const char *hash);
void commits_put(Db *db, const char *project, const Commit *commit);

/* Hands the builds that gave a short hash to the commit with the whole one. */
void commits_resolve(Db *db, const char *project, const char *short_hash, const char *hash);

/* A new name takes every commit's place away. */
void commits_name_main_branch(Db *db, const char *project, const char *name);

/* Makes the first parents of `hash` the main branch, unless it is on that already. When only a
 * build says so (`is_hearsay`), it must follow the branch's top or be younger. */
void commits_advance_main(Db *db, const char *project, const char *hash, bool is_hearsay);

/* Takes off the main branch what lies above `hash`, which is on it: commits that were pushed away
 * by force, and those that only builds up to `last_build` have told of. */
void commits_cut_main(Db *db, const char *project, const char *hash, int64_t last_build);

/* Notes that the repository had this commit, so the unread ones that reached `lane` before it are
 * no longer taken for the top of the main branch. */
void commits_settle_arrivals(Db *db, const char *project, const char *hash, const char *lane);

/* Deletes the commits that are older than any build. */
void commits_tidy(Db *db);
