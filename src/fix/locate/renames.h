/* What the uncommitted change, or a recent commit, has renamed or moved. */
#pragma once

#include "fix/locate/name_words.h"
#include "fix/locate/recent_changes.h"

typedef struct {
	char *from, *to; /* two unqualified identifiers, or two paths of the tree */
	char *file;      /* where the declaration of `to` is now; for a move, `to` itself */
	unsigned line;
	char *change; /* for a sentence: "the uncommitted change" or "commit 9f3c2ab" */
} Rename;

void rename_free(Rename *rename);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rename, rename_free)

/* The declaration of `name` got another name, and stayed the same thing. It is looked for in
 * `files` (of paths), or with NULL in all. NULL without history, and if two names would fit. */
Rename *renames_find_name(const SourceTree *tree, const char *name, const GPtrArray *files);

/* A file that is gone, and whose path was `path` or ended in "/" and `path`, lives on under another
 * path with most of its lines. NULL without history, and if two files would fit. */
Rename *renames_find_file(const SourceTree *tree, const char *path);
