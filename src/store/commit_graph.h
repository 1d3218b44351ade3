/* A project's commits with their builds, loaded one by one as a walk reaches them.
 *
 * The graph owns all that it gives, and lasts no longer than its transaction. It keeps each text
 * once, so two jobs or fingerprints from one graph are equal if their pointers are. */
#pragma once

#include "store/store.h"

typedef struct Node {
	int64_t id, time;
	const char *hash;
	/* These are NULL, or empty, for a commit that no repository had. */
	const char *subject, *author;
	GPtrArray *parents; /* of hashes */
	bool was_read;
	bool has_place; /* git puts it on the main branch's first-parent line */
	int64_t place;

	/* What the functions below remember. */
	GPtrArray *runs; /* see runs.h */
	struct Node *older, *newer;
	bool knows_older, knows_newer;
} Node;

typedef struct CommitGraph CommitGraph;

CommitGraph *commit_graph_open(Db *db, const char *project);
void commit_graph_free(CommitGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommitGraph, commit_graph_free)

Db *commit_graph_db(const CommitGraph *graph);
const char *commit_graph_project(const CommitGraph *graph);
/* The graph's own copy of a text, or NULL for NULL. */
const char *commit_graph_intern(CommitGraph *graph, const char *text);
/* The lane (see schema/003-history.sql) whose builds count as the main branch's, and its name. */
const char *commit_graph_main_lane(const CommitGraph *graph);
const char *commit_graph_main_name(const CommitGraph *graph);

/* These give NULL where there is no such commit. */
Node *commit_graph_get(CommitGraph *graph, int64_t id);
Node *commit_graph_find(CommitGraph *graph, const char *hash);
Node *commit_graph_find_prefix(CommitGraph *graph, const char *prefix);
Node *commit_graph_of_build(CommitGraph *graph, int64_t build);
/* The newest commit that has a place, and the newest of the main branch, which may have none. */
Node *commit_graph_top(CommitGraph *graph);
Node *commit_graph_head(CommitGraph *graph);

/* The first parent. Where that is unknown, what came before by arrival. */
Node *node_older(CommitGraph *graph, Node *node);
/* The parent at this index, or NULL if it is not stored. */
Node *node_parent(CommitGraph *graph, const Node *node, guint at);
/* A child, the one on the main branch if there is a choice; or what came next by arrival. */
Node *node_newer(CommitGraph *graph, Node *node);
/* Whether git says so, and not just the order of arrival. */
bool node_is_parent(const Node *parent, const Node *child);

bool node_is_on_main(CommitGraph *graph, const Node *node);
bool node_is_in_lane(CommitGraph *graph, const Node *node, const char *lane);
/* The paths that the commit changed. The caller frees them. */
GStrv node_files(CommitGraph *graph, const Node *node);

typedef struct {
	int64_t id;
	const char *lane;
	int64_t node;
	int64_t turn; /* orders a lane's commits by when their first jobs ran */
} Arrival;

/* Up to `most` Arrivals in any lane with ids below `before`, newest first. */
const GPtrArray *commit_graph_arrivals(CommitGraph *graph, int64_t before, int most);
/* The last `most` Arrivals in one lane, the latest turn first. */
const GPtrArray *commit_graph_lane(CommitGraph *graph, const char *lane, int most);
/* The same, as the lane was at that time. */
const GPtrArray *commit_graph_lane_at(CommitGraph *graph, const char *lane, int64_t time, int most);
