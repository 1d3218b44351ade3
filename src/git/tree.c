#include "git/tree.h"

#include "base/files.h"
#include "git/library.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAX_LINKS 10000 /* further ones are left out */
#define MAX_LINKS_IN_PATH 8
#define IMAGINED_TOP "/buildlens-top" /* a commit has no folder for ".." to leave */

/* What the trees that come from one another share. */
typedef struct {
	char *top, *opened_folder, *revision;
	GPtrArray *files;
	guint entries;     /* met while listing, folders and links included */
	GHashTable *links; /* the path of each that stays inside, to the path that it leads to */
	bool link_lengths[UINT8_MAX + 1]; /* of those paths, modulo 256: spares most look-ups */
	GMutex lock;                      /* a repository is for one thread at a time */
	git_repository *repository;
	GHashTable *blobs; /* path to git_oid */
} Base;

struct SourceTree {
	Base *base;
	GHashTable *edits; /* path to GBytes; to NULL for a file that is removed */
	GPtrArray *files;  /* the base's, unless an edit adds or removes one */
};

static void clear_base(void *data)
{
	Base *base = data;
	g_hash_table_unref(base->blobs);
	g_hash_table_unref(base->links);
	g_ptr_array_unref(base->files);
	git_repository_free(base->repository);
	g_mutex_clear(&base->lock);
	g_free(base->top);
	g_free(base->opened_folder);
	g_free(base->revision);
}

static void clear_tree(void *data)
{
	SourceTree *tree = data;
	g_hash_table_unref(tree->edits);
	g_ptr_array_unref(tree->files);
	g_atomic_rc_box_release_full(tree->base, clear_base);
}

static SourceTree *new_tree(Base *base, GPtrArray *files)
{
	SourceTree *tree = g_atomic_rc_box_new0(SourceTree);
	tree->base = base;
	tree->files = g_ptr_array_ref(files);
	tree->edits =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
	return tree;
}

static SourceTree *new_empty_tree(void)
{
	Base *base = g_atomic_rc_box_new0(Base);
	base->files = g_ptr_array_new_with_free_func(g_free);
	base->blobs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	base->links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_mutex_init(&base->lock);
	return new_tree(base, base->files);
}

SourceTree *tree_ref(SourceTree *tree)
{
	return g_atomic_rc_box_acquire(tree);
}

void tree_unref(SourceTree *tree)
{
	g_atomic_rc_box_release_full(tree, clear_tree);
}

static bool folder_has(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	return g_file_test(path, G_FILE_TEST_EXISTS);
}

char *tree_find_top(const char *folder)
{
	g_autofree char *top = g_strdup(folder);
	while (!folder_has(top, ".git")) {
		char *slash = strrchr(top, '/');
		if (!slash || slash == top)
			return g_strdup(folder);
		*slash = '\0';
	}
	return g_steal_pointer(&top);
}

static char *real_folder(const char *folder, GError **error)
{
	char *real = g_file_test(folder, G_FILE_TEST_IS_DIR) ? realpath(folder, NULL) : NULL;
	if (!real)
		fail(error, ERROR_NOT_FOUND, "%s is not a folder", folder);
	return real;
}

/* `destination` is absolute, or NULL for a link that leads nowhere. */
static void add_link(Base *base, const char *path, const char *top, const char *destination)
{
	const char *inside = destination ? path_below(top, destination) : NULL;
	if (!inside || g_hash_table_size(base->links) == MAX_LINKS)
		return;
	g_hash_table_insert(base->links, g_strdup(path), g_strdup(inside));
	base->link_lengths[(uint8_t)strlen(path)] = true;
}

/* `path` with its first link replaced; NULL if it has none. */
static char *follow_first_link(const Base *base, const char *path)
{
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		if (!base->link_lengths[(uint8_t)(end - path)])
			continue;
		g_autofree char *start = g_strndup(path, end - path);
		const char *destination = g_hash_table_lookup(base->links, start);
		if (destination)
			return g_strconcat(destination, end + (*end && !*destination), NULL);
	}
	return NULL;
}

char *tree_real_path(const SourceTree *tree, const char *path)
{
	char *real = g_strdup(path), *next;
	int left = g_hash_table_size(tree->base->links) ? MAX_LINKS_IN_PATH : 0;
	while (left-- > 0 && (next = follow_first_link(tree->base, real))) {
		g_free(real);
		real = next;
	}
	return real;
}

static void list_folder(Base *base, const char *folder)
{
	DIR *listing = opendir(folder);
	if (!listing)
		return;
	for (struct dirent *entry; ++base->entries <= WALK_MAX_ENTRIES && (entry = readdir(listing));) {
		const char *name = entry->d_name;
		if (g_str_equal(name, ".") || g_str_equal(name, "..") || g_str_equal(name, ".git"))
			continue;
		g_autofree char *path = g_build_filename(folder, name, NULL);
		struct stat status = { .st_mode = DTTOIF(entry->d_type) };
		if (entry->d_type == DT_UNKNOWN && lstat(path, &status) != 0)
			continue;
		if (S_ISDIR(status.st_mode)) {
			if (!folder_has(path, "CMakeCache.txt") || folder_has(path, "CMakeLists.txt"))
				list_folder(base, path);
		} else if (S_ISREG(status.st_mode)) {
			g_ptr_array_add(base->files, g_strdup(path_below(base->top, path)));
		} else if (S_ISLNK(status.st_mode)) {
			g_autofree char *real = realpath(path, NULL);
			add_link(base, path_below(base->top, path), base->top, real);
		}
	}
	closedir(listing);
}

static void list_links_to_files(SourceTree *tree)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	GHashTableIter links;
	void *path;
	g_hash_table_iter_init(&links, tree->base->links);
	while (g_hash_table_iter_next(&links, &path, NULL))
		if (tree_has_file(tree, path))
			g_ptr_array_add(found, g_strdup(path));
	g_ptr_array_extend(tree->base->files, found, NULL, NULL);
	if (found->len)
		strings_sort(tree->base->files);
}

static SourceTree *finish_opening(SourceTree *tree, const char *folder, GError **error)
{
	if (tree->base->entries > WALK_MAX_ENTRIES) {
		fail(error, ERROR_LIMIT, "%s has more than %d files and folders", folder, WALK_MAX_ENTRIES);
		return NULL;
	}
	strings_sort(tree->base->files);
	list_links_to_files(tree);
	return tree_ref(tree);
}

SourceTree *tree_open_folder(const char *folder, GError **error)
{
	g_autofree char *real = real_folder(folder, error);
	if (!real)
		return NULL;
	g_autoptr(SourceTree) tree = new_empty_tree();
	Base *base = tree->base;
	base->top = tree_find_top(real);
	base->opened_folder = g_strdup(path_below(base->top, real));
	list_folder(base, base->top);
	return finish_opening(tree, folder, error);
}

static void list_link(Base *base, const char *folder, const git_tree_entry *entry)
{
	g_autoptr(GBytes) text =
		libgit_read_blob(base->repository, git_tree_entry_id(entry), WALK_MAX_PATH_BYTES);
	const char *written = text ? g_bytes_get_data(text, NULL) : "/";
	g_autofree char *path = g_strconcat(folder, git_tree_entry_name(entry), NULL);
	g_autofree char *from = g_strconcat(IMAGINED_TOP "/", folder, NULL);
	g_autofree char *destination = g_canonicalize_filename(written, from);
	add_link(base, path, IMAGINED_TOP, destination);
}

/* Returns 1 to keep the walk out of a folder. */
static int list_entry(const char *folder, const git_tree_entry *entry, void *data)
{
	Base *base = data;
	if (++base->entries > WALK_MAX_ENTRIES ||
	    strlen(folder) + strlen(git_tree_entry_name(entry)) > WALK_MAX_PATH_BYTES)
		return 1;
	if (git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK) {
		list_link(base, folder, entry);
	} else if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB) {
		char *path = g_strconcat(folder, git_tree_entry_name(entry), NULL);
		g_ptr_array_add(base->files, path);
		g_hash_table_insert(base->blobs, path,
		                    g_memdup2(git_tree_entry_id(entry), sizeof(git_oid)));
	}
	return 0;
}

SourceTree *tree_open_commit(const char *folder, const char *revision, GError **error)
{
	g_autofree char *real = real_folder(folder, error);
	g_autoptr(SourceTree) tree = new_empty_tree();
	Base *base = tree->base;
	if (!real || !(base->repository = libgit_open(real, error)))
		return NULL;
	g_autoptr(git_commit) commit = libgit_find_commit(base->repository, revision, error);
	g_autoptr(git_tree) root = NULL;
	if (!commit || !libgit_check(git_commit_tree(&root, commit), error, "commit %s", revision) ||
	    !libgit_check(git_tree_walk(root, GIT_TREEWALK_PRE, list_entry, base), error, "commit %s",
	                  revision))
		return NULL;
	base->revision = g_strdup(git_oid_tostr_s(git_commit_id(commit)));
	const char *checkout = git_repository_workdir(base->repository);
	const char *below = checkout ? path_below(checkout, real) : NULL;
	base->opened_folder = g_strdup(below ? below : "");
	return finish_opening(tree, folder, error);
}

const char *tree_top(const SourceTree *tree)
{
	return tree->base->top;
}

const char *tree_repository(const SourceTree *tree)
{
	return tree->base->repository ? git_repository_path(tree->base->repository) : tree->base->top;
}

const char *tree_revision(const SourceTree *tree)
{
	return tree->base->revision;
}

const char *tree_opened_folder(const SourceTree *tree)
{
	return tree->base->opened_folder;
}

const GPtrArray *tree_files(const SourceTree *tree)
{
	return tree->files;
}

static guint seek(const GPtrArray *files, const char *prefix)
{
	guint low = 0, high = files->len;
	while (low < high) {
		guint middle = low + (high - low) / 2;
		if (strcmp(files->pdata[middle], prefix) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

guint tree_seek(const SourceTree *tree, const char *prefix)
{
	return seek(tree->files, prefix);
}

static const char *first_from(const GPtrArray *files, const char *prefix)
{
	guint at = seek(files, prefix);
	return at < files->len ? files->pdata[at] : NULL;
}

static bool is_listed(const SourceTree *tree, const char *real)
{
	return g_strcmp0(first_from(tree->files, real), real) == 0 &&
	       !g_hash_table_contains(tree->base->links, real);
}

bool tree_has_file(const SourceTree *tree, const char *path)
{
	g_autofree char *real = tree_real_path(tree, path);
	return is_listed(tree, real);
}

bool tree_has_folder(const SourceTree *tree, const char *path)
{
	g_autofree char *real = tree_real_path(tree, path);
	g_autofree char *prefix = g_strconcat(real, "/", NULL);
	const char *first = first_from(tree->files, prefix);
	return !*real || (first && g_str_has_prefix(first, prefix));
}

static GBytes *read_blob(Base *base, const char *path)
{
	g_mutex_lock(&base->lock);
	GBytes *bytes = libgit_read_blob(base->repository, g_hash_table_lookup(base->blobs, path),
	                                 TREE_MAX_FILE_BYTES);
	g_mutex_unlock(&base->lock);
	return bytes;
}

static GBytes *read_file(const Base *base, const char *path)
{
	g_autofree char *full = g_build_filename(base->top, path, NULL);
	struct stat status;
	char *bytes;
	gsize length;
	if (stat(full, &status) != 0 || status.st_size > TREE_MAX_FILE_BYTES ||
	    !g_file_get_contents(full, &bytes, &length, NULL))
		return NULL;
	return g_bytes_new_take(bytes, length);
}

static GBytes *read_base(const SourceTree *tree, const char *path)
{
	if (g_strcmp0(first_from(tree->base->files, path), path) != 0 ||
	    g_hash_table_contains(tree->base->links, path))
		return NULL;
	return tree->base->repository ? read_blob(tree->base, path) : read_file(tree->base, path);
}

GBytes *tree_read(const SourceTree *tree, const char *given)
{
	g_autofree char *path = tree_real_path(tree, given);
	GBytes *edited = g_hash_table_lookup(tree->edits, path);
	if (edited)
		return g_bytes_ref(edited);
	return g_hash_table_contains(tree->edits, path) ? NULL : read_base(tree, path);
}

char *tree_content_key(const SourceTree *tree, const char *given)
{
	g_autofree char *path = tree_real_path(tree, given);
	GBytes *edited = g_hash_table_lookup(tree->edits, path);
	if (edited)
		return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, edited);
	if (!is_listed(tree, path))
		return NULL;
	if (tree->base->repository)
		return g_strdup(git_oid_tostr_s(g_hash_table_lookup(tree->base->blobs, path)));
	g_autofree char *full = g_build_filename(tree->base->top, path, NULL);
	struct stat status;
	if (stat(full, &status) != 0)
		return NULL;
	return g_strdup_printf("%jx-%jx-%jx-%jx.%lx", (uintmax_t)status.st_dev,
	                       (uintmax_t)status.st_ino, (uintmax_t)status.st_size,
	                       (uintmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/* A new list, with `path` if `files` lacks it and without it otherwise. */
static GPtrArray *toggle_listed(const SourceTree *tree, const char *path)
{
	GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const char *, file, tree->files)
		if (!g_str_equal(file, path))
			g_ptr_array_add(files, g_strdup(file));

	if (files->len == tree->files->len)
		g_ptr_array_insert(files, (int)seek(files, path), g_strdup(path));
	return files;
}

/* Takes over `bytes`, which is NULL to remove the file. */
static SourceTree *with_file(const SourceTree *tree, const char *path, GBytes *bytes)
{
	char *real = tree_real_path(tree, path);
	bool list_holds = is_listed(tree, real) == (bytes != NULL);
	g_autoptr(GPtrArray) files =
		list_holds ? g_ptr_array_ref(tree->files) : toggle_listed(tree, real);
	SourceTree *edited = new_tree(g_atomic_rc_box_acquire(tree->base), files);

	GHashTableIter edits;
	void *earlier_path, *earlier_bytes;
	g_hash_table_iter_init(&edits, tree->edits);
	while (g_hash_table_iter_next(&edits, &earlier_path, &earlier_bytes))
		g_hash_table_insert(edited->edits, g_strdup(earlier_path),
		                    earlier_bytes ? g_bytes_ref(earlier_bytes) : NULL);
	g_hash_table_insert(edited->edits, real, bytes);
	return edited;
}

SourceTree *tree_edit(const SourceTree *tree, const char *path, const char *bytes, size_t length)
{
	return with_file(tree, path, g_string_free_to_bytes(g_string_new_len(bytes, (gssize)length)));
}

SourceTree *tree_remove(const SourceTree *tree, const char *path)
{
	return with_file(tree, path, NULL);
}

static void add_changed_paths(GPtrArray *paths, GHashTable *edits, const SourceTree *before,
                              const SourceTree *after)
{
	GHashTableIter iterator;
	void *path;
	g_hash_table_iter_init(&iterator, edits);
	while (g_hash_table_iter_next(&iterator, &path, NULL)) {
		g_autoptr(GBytes) old = before ? tree_read(before, path) : read_base(after, path);
		g_autoptr(GBytes) new = tree_read(after, path);
		bool same = old && new ? g_bytes_equal(old, new) : old == new;
		if (!same)
			strings_add_once(paths, path);
	}
}

GPtrArray *tree_changed_paths(const SourceTree *before, const SourceTree *after)
{
	GPtrArray *paths = g_ptr_array_new();
	if (before)
		add_changed_paths(paths, before->edits, before, after);
	add_changed_paths(paths, after->edits, before, after);
	strings_sort(paths);
	return paths;
}
