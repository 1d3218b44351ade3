/* A record of the edits that --in-place has on disk, so that a run which is killed cannot leave
 * them there for good. It lies in the build folder, where the next run finds it. */
#pragma once

#include "base/lock.h"
#include "cmake/tree/build_tree.h"

typedef struct {
	const char *path; /* absolute */
	GBytes *original, *edited;
} JournalEntry;

/* Records the entries in place of all earlier ones. Call it before the files are written, and again
 * with `written` once they have their bytes and times. */
bool journal_write(const char *build_folder, const GArray *entries, bool written, GError **error);
/* No edit is on disk any more. */
void journal_clear(const char *build_folder);

/* The file whose time is that of the first edit ever made for this build folder. */
char *journal_first_edit_path(const char *build_folder);

/* Whoever edits in place holds this lock. The arguments are as for file_lock. */
FileLock journal_lock(const char *build_folder, int64_t deadline, GCancellable *cancellable,
                      GError **error);
bool journal_exists(const char *build_folder);

/* Undoes the edits that a killed run left, but not in a file that was saved or committed since.
 * Adds a line for the user about each file to `news`. The caller holds the lock. */
bool journal_recover(const BuildTree *tree, GPtrArray *news, GError **error);
