/* Puts a tree's edits on disk for the length of one step, and takes them off again.
 *
 * Ninja and Make go by modification times. A file therefore gets a time later than every output
 * whenever its bytes differ from those that the tools last saw, and its earlier time otherwise. */
#pragma once

#include "git/tree.h"

typedef struct StagedEdits StagedEdits;

/* `base` has no edits. `top` is the folder to write to: the tree's own top, or a copy of it.
 * `journal` is the build folder in which to keep a journal (see journal.h), or NULL for none. */
StagedEdits *staged_edits_new(SourceTree *base, const char *top, const char *journal);
void staged_edits_free(StagedEdits *staged);

/* Fails for a file that someone else has changed meanwhile. Call staged_edits_undo in either case.
 */
bool staged_edits_write(StagedEdits *staged, const SourceTree *tree, GError **error);
bool staged_edits_undo(StagedEdits *staged, GError **error);

/* Whether a tool has undone an edit of this file, by writing it anew. */
bool staged_edits_saw_regenerated(const StagedEdits *staged, const char *path);

/* Writes through a draft beside the file, so that a full disk cannot cut it short. Keeps links and
 * modes. */
#define DRAFT_SUFFIX ".buildlens"
bool replace_file(const char *path, GBytes *bytes, GError **error);

/* Each file that `tree` edits, with its old and new bytes, in a form that can leave a sandbox. */
#define CHANGES_TYPE G_VARIANT_TYPE("a(aymaymay)")
GVariant *staged_edits_changes(const StagedEdits *staged, const SourceTree *tree, GError **error);

/* Writes changes to the files below `top`: all, or none if a file no longer has its old bytes. */
bool changes_apply(GVariant *changes, const char *top, GError **error);

/* A file's contents are NULL where it does not exist, as after a patch that deletes it. */
bool same_contents(GBytes *one, GBytes *other);
GVariant *contents_to_variant(GBytes *bytes);
GBytes *contents_from_variant(GVariant *variant);
