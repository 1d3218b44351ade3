/* Stops a proof that takes too much memory or disk. */
#pragma once

#include "base/base.h"

typedef enum {
	LIMIT_NONE,
	LIMIT_MEMORY,
	LIMIT_WORKSPACE,
	LIMIT_FREE_SPACE,
} Limit;

typedef struct LimitWatch LimitWatch;

/* Watches all processes that we start, and the folder. A limit of 0 is the default one. */
LimitWatch *limit_watch_start(const char *workspace, int64_t memory_bytes, int64_t disk_bytes,
                              GCancellable *outer);
/* Is cancelled when a limit is passed, or when `outer` is. */
GCancellable *limit_watch_cancellable(const LimitWatch *watch);
/* Frees the watch. If a limit was passed, `*words` names it and is the caller's to free. */
Limit limit_watch_end(LimitWatch *watch, char **words);
