/* Which of several commits has to do with a cause, going by the files that each changed. */
#pragma once

#include "base/json.h"
#include "store/commit_graph.h"

typedef struct {
	Node *node;       /* NULL if none stands out */
	GPtrArray *files; /* those of its paths that the cause involves; the caller frees the array */
} Suspect;

/* `cause` is as in a report's JSON. A lone commit is the suspect whatever it changed. Of equals
 * none is, since to name the wrong person is worse than to name nobody. */
Suspect suspect_find(CommitGraph *graph, const GPtrArray *nodes, const cJSON *cause);
