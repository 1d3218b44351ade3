/* The built commits of a branch or a pull request, newest first, each with the runs that speak for
 * it. A branch is where its repository says; the builds only stand in where none has spoken. */
#pragma once

#include "store/runs.h"

/* What lies further back has no say in how a branch stands. */
#define LINE_MAX_COMMITS 300

/* With neither, the main branch. */
typedef struct {
	const char *branch;
	int64_t pull;
} BranchName;

typedef struct {
	Node *node;
	GPtrArray *runs; /* of Run, the latest first; never empty */
	bool dropped;    /* a forced push has replaced it. It still tells which jobs to expect */
	bool in_queue;   /* a merge queue made it, so it is no commit of the pull request */
} LineCommit;

typedef struct {
	CommitGraph *graph;
	BranchName name; /* the main branch has its name here too */
	bool is_main;
	GPtrArray *commits; /* of LineCommit */
	/* The newest of those that is the branch's own, and the branch's head if that is a later
	 * commit, which no job has told of. Either may be NULL. */
	const LineCommit *newest;
	const char *unbuilt_head;
} BranchLine;

/* "#12" is a pull request, as a lane or a branch of the grid. */
BranchName branch_name_of_lane(const char *lane);
char *branch_name_to_lane(BranchName name);

/* `start`, if not NULL, is the commit to begin with in place of the head. */
BranchLine *branch_line_new(CommitGraph *graph, BranchName name, Node *start, guint most);
/* The commits of other pull requests, or other branches, that were built just before this one's. */
BranchLine *branch_line_of_peers(const BranchLine *line, guint most);
void branch_line_free(BranchLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BranchLine, branch_line_free)
