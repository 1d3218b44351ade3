/* A project's files, read from a folder or straight from a commit, with edits laid over them.
 *
 * Paths start at the top of the repository, or of the folder where there is no repository. Nothing
 * outside the top can be reached, through ".." or through a link. A link that stays inside is
 * followed, so an edit through one is an edit of the real file. A tree never changes: editing makes
 * another that shares its base. Several threads may read one tree. */
#pragma once

#include "base/base.h"

#define TREE_MAX_FILE_BYTES (32 << 20)

typedef struct SourceTree SourceTree;

/* Has uncommitted and untracked files too. Git's own folders and CMake build trees are left out. */
SourceTree *tree_open_folder(const char *folder, GError **error);
/* `folder` is a bare repository, a checkout or a folder in one. */
SourceTree *tree_open_commit(const char *folder, const char *revision, GError **error);

/* The nearest folder upwards that is a checkout's top; `folder` itself when there is none.
 * `folder` must be a real path. */
char *tree_find_top(const char *folder);

SourceTree *tree_ref(SourceTree *tree);
void tree_unref(SourceTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceTree, tree_unref)

/* The top's absolute path; NULL for a commit. */
const char *tree_top(const SourceTree *tree);
/* Where its history is, if it has one, and the commit that it was read from (NULL for a folder). */
const char *tree_repository(const SourceTree *tree);
const char *tree_revision(const SourceTree *tree);
/* The folder that was opened, from the top: "" or "llvm". */
const char *tree_opened_folder(const SourceTree *tree);

/* `path` with its links replaced by what they lead to. */
char *tree_real_path(const SourceTree *tree, const char *path);

/* Every file's path, sorted: links to files too, but nothing below a link to a folder. */
const GPtrArray *tree_files(const SourceTree *tree);
/* The index in tree_files() of the first path that is not before `prefix`. */
guint tree_seek(const SourceTree *tree, const char *prefix);
bool tree_has_file(const SourceTree *tree, const char *path);
bool tree_has_folder(const SourceTree *tree, const char *path);

/* The bytes, followed by a NUL that is not counted. NULL for a missing, unreadable or huge file. */
GBytes *tree_read(const SourceTree *tree, const char *path);

/* A key for caches, which differs when the file's bytes do, and costs no reading: the blob's id
 * in a commit. NULL for a missing file. */
char *tree_content_key(const SourceTree *tree, const char *path);

/* The same tree, but for the bytes of one file, which may be a new one; or without that file. */
SourceTree *tree_edit(const SourceTree *tree, const char *path, const char *bytes, size_t length);
SourceTree *tree_remove(const SourceTree *tree, const char *path);
/* The paths, sorted, whose bytes differ in two trees of one base. With `before` NULL: in `after`
 * and its base. The strings belong to the trees. */
GPtrArray *tree_changed_paths(const SourceTree *before, const SourceTree *after);
