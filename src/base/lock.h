/* A lock between threads and processes alike, which ends with its holder. */
#pragma once

#include "base/base.h"

#include <unistd.h>

typedef int FileLock;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(FileLock, close, -1)

/* Makes the file and its folder if need be, and waits for its turn. `deadline` is as for
 * process_run. Returns -1 on failure. */
FileLock file_lock(const char *path, int64_t deadline, GCancellable *cancellable, GError **error);
/* Keeps out file_lock, but not other callers of this function. */
FileLock file_lock_shared(const char *path, GCancellable *cancellable, GError **error);
