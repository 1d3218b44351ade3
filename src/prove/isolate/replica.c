#include "prove/isolate/replica.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>

typedef struct {
	const char *from, *to;
	const ReplicaOptions *options;
	bool first; /* the copy is new, so its files may keep their times */
} Replica;

static bool update_entry(const Replica *replica, const char *from, const char *to, GError **error);

static bool cannot_write(const char *path, GError **error)
{
	return fail(error, errno == ENOSPC ? ERROR_NO_SPACE : ERROR_SYSTEM, "cannot write %s: %s", path,
	            g_strerror(errno));
}

static bool has_entry(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	GStatBuf status;
	return g_lstat(path, &status) == 0;
}

bool files_have_same_bytes(const char *left, const char *right)
{
	g_autoptr(GMappedFile) a = g_mapped_file_new(left, false, NULL);
	g_autoptr(GMappedFile) b = g_mapped_file_new(right, false, NULL);
	if (!a || !b)
		return false;

	gsize length = g_mapped_file_get_length(a);
	if (length != g_mapped_file_get_length(b))
		return false;
	return !length ||
	       memcmp(g_mapped_file_get_contents(a), g_mapped_file_get_contents(b), length) == 0;
}

static bool update_file(const Replica *replica, const char *from, const char *to,
                        const GStatBuf *status, GError **error)
{
	GStatBuf old;
	if (g_lstat(to, &old) == 0 && old.st_mode == status->st_mode && files_have_same_bytes(from, to))
		return true;

	files_remove_tree(to);
	g_autoptr(GFile) source = g_vfs_get_file_for_path(g_vfs_get_local(), from);
	g_autoptr(GFile) copy = g_vfs_get_file_for_path(g_vfs_get_local(), to);
	if (!g_file_copy(source, copy, G_FILE_COPY_NONE, replica->options->cancellable, NULL, NULL,
	                 error))
		return false;

	/* GLib drops the nanoseconds, which Ninja compares. */
	const struct timespec times[] = { status->st_atim, status->st_mtim };
	if (utimensat(AT_FDCWD, to, replica->first ? times : NULL, 0) != 0)
		return cannot_write(to, error);
	return true;
}

static bool make_link(const char *target, const char *link, GError **error)
{
	g_autofree char *old = g_file_read_link(link, NULL);
	if (g_strcmp0(old, target) == 0)
		return true;

	files_remove_tree(link);
	if (symlink(target, link) != 0)
		return cannot_write(link, error);
	return true;
}

/* A link that led back into the original would let a build write there. */
static bool update_link(const Replica *replica, const char *from, const char *to, GError **error)
{
	g_autofree char *target = g_file_read_link(from, error);
	if (!target)
		return false;
	if (!replica->options->relocated)
		return make_link(target, to, error);

	g_autofree char *folder = g_path_get_dirname(from);
	g_autofree char *real = realpath(from, NULL);
	g_autofree char *full = g_canonicalize_filename(real ? real : target, folder);
	const char *inside = path_below(replica->from, full);

	g_autofree char *moved = NULL;
	if (inside)
		moved = g_build_filename(replica->to, inside, NULL);
	else
		moved = g_canonicalize_filename(target, folder);
	return make_link(moved, to, error);
}

static void remove_extras(const char *from, const char *to)
{
	g_autoptr(GDir) folder = g_dir_open(to, 0, NULL);
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *path = g_build_filename(to, name, NULL);
		if (!has_entry(from, name))
			files_remove_tree(path);
	}
}

static bool update_folder(const Replica *replica, const char *from, const char *to, GError **error)
{
	GStatBuf old;
	if (g_lstat(to, &old) == 0 && !S_ISDIR(old.st_mode))
		g_remove(to);
	if (g_mkdir_with_parents(to, 0700) != 0)
		return cannot_write(to, error);

	remove_extras(from, to);
	g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *child = g_build_filename(from, name, NULL);
		g_autofree char *copy = g_build_filename(to, name, NULL);
		if (!update_entry(replica, child, copy, error))
			return false;
	}
	return true;
}

static bool is_left_out(const Replica *replica, const char *path)
{
	const ReplicaOptions *options = replica->options;
	const char *name = path_name(path);
	if (g_access(path, R_OK) != 0 || (options->skipped && path_below(options->skipped, path)))
		return true;
	if (!options->relocated)
		return false;

	/* What an in-source build leaves beside the sources, and build folders among them. */
	if (g_str_equal(name, "CMakeCache.txt") || g_str_equal(name, "CMakeFiles"))
		return true;
	return has_entry(path, "CMakeCache.txt") && !has_entry(path, "CMakeLists.txt");
}

static bool update_entry(const Replica *replica, const char *from, const char *to, GError **error)
{
	const ReplicaOptions *options = replica->options;
	if (g_cancellable_is_cancelled(options->cancellable))
		return fail(error, ERROR_CANCELLED, "interrupted");
	if (options->deadline && g_get_monotonic_time() > options->deadline)
		return fail(error, ERROR_TIMEOUT, "the time limit ran out while %s was being copied",
		            replica->from);

	GStatBuf status;
	if (g_lstat(from, &status) != 0)
		return true;
	if (S_ISLNK(status.st_mode))
		return update_link(replica, from, to, error);
	if (is_left_out(replica, from))
		return true;
	if (S_ISREG(status.st_mode))
		return update_file(replica, from, to, &status, error);
	if (options->relocated && strstr(from, "/.git/") && g_str_equal(path_name(from), "objects"))
		return make_link(from, to, error);
	if (S_ISDIR(status.st_mode))
		return update_folder(replica, from, to, error);
	return true;
}

bool replica_update(const char *from, const char *to, const ReplicaOptions *options, GError **error)
{
	Replica replica = { from, to, options, !g_file_test(to, G_FILE_TEST_EXISTS) };
	return update_folder(&replica, from, to, error);
}
