/* Puts a tree's edits on disk for the length of one step, and takes them off again.
 *
 * Ninja and Make go by modification times. A file therefore gets a time later than every output
 * whenever its bytes differ from those that the tools last saw, and its earlier time otherwise. */
#pragma once

#include "git/tree.h"

typedef struct Desk Desk;

/* `base` has no edits. `top` is the folder to write to: the tree's own top, or a copy of it. */
Desk *desk_new(SourceTree *base, const char *top);
void desk_free(Desk *desk);

/* Fails for a file that someone else has changed meanwhile. Call desk_clear in either case. */
bool desk_lay(Desk *desk, const SourceTree *tree, GError **error);
bool desk_clear(Desk *desk, GError **error);

/* Whether a tool has undone an edit of this file, by writing it anew. */
bool desk_saw_regenerated(const Desk *desk, const char *path);

/* Each file that `tree` edits, with its old and new bytes, in a form that can leave a sandbox. */
#define CHANGES_TYPE G_VARIANT_TYPE("a(ayayay)")
GVariant *desk_changes(const Desk *desk, const SourceTree *tree, GError **error);

/* Writes changes to the files below `top`: all, or none if a file no longer has its old bytes. */
bool changes_apply(GVariant *changes, const char *top, GError **error);
