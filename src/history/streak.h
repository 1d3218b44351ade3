/* Follows one cause, or one symbol of a link error, through the commit graph: back to where it
 * began and on to where it ended. blame.h says whose it is. */
#pragma once

#include "store/runs.h"

/* How far a walk goes in each direction. It bounds the cost of every answer. */
#define STREAK_MAX_COMMITS 500

/* A cause in a build of a commit. */
typedef struct {
	Node *node;
	const Run *run;
	const Hit *hit;
} Sighting;

/* Of the commit's builds that have the cause, the one of the highest rank. These give a NULL `run`
 * if there is none. */
Sighting sighting_at(CommitGraph *graph, Node *node, const char *fingerprint);
Sighting sighting_in_build(CommitGraph *graph, int64_t build, const char *fingerprint);
/* Highest for one that is not flaky, is the main branch's, and whose fix was tried. */
int sighting_rank(CommitGraph *graph, const Sighting *sighting);

/* What the builds of one commit say about the cause. Of two, the greater holds. */
typedef enum {
	SIGHT_NOTHING,
	SIGHT_OTHER_CAUSES, /* they fail, in a way that may hide it */
	SIGHT_ABSENT,       /* they fail, but would have shown it */
	SIGHT_GOOD,
	SIGHT_BAD,
} Sight;

/* What a walk looks for. It is a plain value: a copy goes its own way. */
typedef struct {
	CommitGraph *graph;
	const Hit *hit;
	const char *symbol;    /* a key of the hit's symbols, or NULL for the cause as a whole */
	GHashTable *consulted; /* gets each HitSymbols that `symbol` was looked up in */
	Sighting last;         /* where it was seen last */
	const Run *pass;       /* what made the last look SIGHT_GOOD */
} Search;

/* On SIGHT_BAD, the search goes on from there. */
Sight search_look(Search *search, Node *node);

/* One direction of a walk. The commits are in the order in which it met them; any may be NULL. */
typedef struct {
	Node *bad; /* the farthest that has the cause */
	const Run *bad_run;
	Node *unseen; /* past it, the first that fails without it */
	Node *good;   /* and the one that passes */
	const Run *pass;
	bool is_certain; /* `good` or `unseen` is known not to have it */
	bool by_arrival; /* some step was not from a commit to its parent */
	guint failures;  /* how often in a row it was seen */
	/* Of Node: those that may have made the change, newest first, and what their merges brought. */
	GPtrArray *suspects, *merged;
} Trail;

void trail_clear(Trail *trail);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trail, trail_clear)

/* Tells a walk which commits to keep to. */
typedef struct {
	bool (*has)(const Node *node, void *data);
	void *data;
} Bounds;

/* From `search.last`, along every parent. `bounds` may be NULL. Where the walk ends at them without
 * an answer, all commits since `bad` are suspects. */
Trail streak_trace_back(Search search, const Bounds *bounds);
Trail streak_trace_on(Search search);
