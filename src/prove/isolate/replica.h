/* Copies of the user's folders. */
#pragma once

#include "base/base.h"

typedef struct {
	/* The copy will be used at its own path: aim its links accordingly, share git's objects,
	 * and leave build trees out. */
	bool relocated;
	/* For `relocated`: the user's build folder, the copy's, and a folder for stand-ins of what
	 * links lead to outside both trees. */
	const char *build, *copied_build, *stand_ins;
	const char *skipped; /* a folder to leave out, or NULL */
	int64_t deadline;    /* as in ProcessOptions */
	GCancellable *cancellable;
} ReplicaOptions;

/* Makes `to` hold what `from` does. A first copy keeps the files' times. Later ones touch only what
 * differs, and date it now, so that a build sees the change. */
bool replica_update(const char *from, const char *to, const ReplicaOptions *options,
                    GError **error);

bool files_have_same_bytes(const char *left, const char *right);
