/* Any line of a stored log, quickly.
 *
 * A stored log can only be read from its start. So on the first look its lines are masked and
 * packed in small blocks into a nameless file, and from then on a request unpacks only the blocks
 * it needs. Any thread may use an index. */
#pragma once

#include "base/json.h"

/* What is shown of a longer line. */
#define LOG_INDEX_MAX_LINE_BYTES 16384

typedef struct LogIndex LogIndex;
/* The indexes of the logs that were looked at lately. */
typedef struct LogIndexCache LogIndexCache;

typedef struct {
	int64_t build, version; /* which log this is: a build may get a new one */
	const char *path;
	const char *encoding; /* or NULL */
	const char *folder;   /* where the blocks take room */
	int64_t most_bytes;   /* of text, which a small packed log may have any amount of */
	GCancellable *cancellable;
} LogIndexOptions;

LogIndexCache *log_index_cache_new(void);
void log_index_cache_free(LogIndexCache *cache);

/* A reference to the log's index. The whole log is read unless the cache has it. */
LogIndex *log_index_get(LogIndexCache *cache, const LogIndexOptions *options, GError **error);
void log_index_unref(LogIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogIndex, log_index_unref)

int64_t log_index_last(const LogIndex *index);

/* [{"number", "text", "cut"}] for the lines that there are from `first` to `last`. */
cJSON *log_index_lines(const LogIndex *index, int64_t first, int64_t last, GError **error);

/* The first line from `first` to `last` that holds `text` in any letter case, or with `backwards`
 * the last one. 0 if there is none, and -1 on an error. */
int64_t log_index_find(const LogIndex *index, const char *text, int64_t first, int64_t last,
                       bool backwards, GError **error);
