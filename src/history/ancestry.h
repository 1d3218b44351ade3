/* Which commits lead to a commit, along every parent and by git's word alone. */
#pragma once

#include "store/commit_graph.h"

/* A commit and its ancestors. They are read only as far as the questions need. */
typedef struct Ancestry Ancestry;

/* Empty for a NULL `node`. */
Ancestry *ancestry_new(CommitGraph *graph, Node *node);
void ancestry_free(Ancestry *ancestry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ancestry, ancestry_free)

/* Adds another commit, or NULL, with its ancestors. */
void ancestry_add(Ancestry *ancestry, Node *node);
bool ancestry_has(Ancestry *ancestry, const Node *node);
/* 0 for the commit itself, and more for those further back; -1 for any other, or past the limit. */
int ancestry_distance(Ancestry *ancestry, const Node *node);

bool ancestry_leads_to(CommitGraph *graph, const Node *ancestor, Node *node);
