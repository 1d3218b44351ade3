#include "prove/isolate/replica.h"

#include "base/files.h"
#include "prove/isolate/room.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>

#define MAX_LINK_DEPTH 40
#define LARGEST_STAND_IN (256 << 20)

/* Toolchains find their parts by their real paths, so these are never copied. */
static const char *const system_folders[] = { "/usr", "/opt",  "/etc", "/nix",
	                                          "/dev", "/proc", "/sys" };

typedef struct {
	const char *from, *to;
	const ReplicaOptions *options;
	bool first;            /* the copy is new, so its files may keep their times */
	GHashTable *stand_ins; /* the set of those that are made */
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

static void remove_extras(const char *from, const char *to)
{
	g_autoptr(GDir) folder = g_dir_open(to, 0, NULL);
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *path = g_build_filename(to, name, NULL);
		if (!has_entry(from, name))
			files_remove_tree(path);
	}
}

/* Like realpath, but also for a file that the build has yet to make. */
static char *resolve(const char *path, int links_left)
{
	g_autofree char *real = realpath(path, NULL);
	if (real)
		return g_strdup(real);

	g_autofree char *parent = g_path_get_dirname(path);
	if (g_str_equal(parent, path))
		return g_strdup(path);
	g_autofree char *folder = resolve(parent, links_left);
	g_autofree char *target = links_left ? g_file_read_link(path, NULL) : NULL;
	if (!target)
		return g_canonicalize_filename(path_name(path), folder);

	g_autofree char *next = g_canonicalize_filename(target, folder);
	return resolve(next, links_left - 1);
}

/* The copy's path for one in the user's trees, or NULL. Either tree may hold the other. */
static char *path_in_copy(const Replica *replica, const char *real)
{
	const char *in_source = path_below(replica->from, real);
	const char *in_build = path_below(replica->options->build, real);
	if (!in_build || (in_source && strlen(in_source) <= strlen(in_build)))
		return in_source ? g_build_filename(replica->to, in_source, NULL) : NULL;

	char *moved = g_build_filename(replica->options->copied_build, in_build, NULL);
	if (g_file_test(real, G_FILE_TEST_IS_DIR))
		g_mkdir_with_parents(moved, 0700);
	return moved;
}

/* A small folder or a file of the user's own, other than a program. */
static bool is_worth_copying(const char *real)
{
	for (size_t i = 0; i < G_N_ELEMENTS(system_folders); i++)
		if (path_below(system_folders[i], real))
			return false;

	GStatBuf status;
	if (g_lstat(real, &status) != 0 || g_access(real, W_OK) != 0)
		return false;
	bool is_document = S_ISREG(status.st_mode) && !(status.st_mode & S_IXUSR);
	return (is_document || S_ISDIR(status.st_mode)) &&
	       room_used(real, LARGEST_STAND_IN) <= LARGEST_STAND_IN;
}

static char *find_destination(const Replica *replica, const char *link, bool may_copy,
                              GError **error);

/* Fills `to` with a link for each entry of `from` but `spared`, which may be NULL. */
static bool link_entries(const Replica *replica, const char *from, const char *to,
                         const char *spared, GError **error)
{
	if (g_mkdir_with_parents(to, 0700) != 0)
		return cannot_write(to, error);
	remove_extras(from, to);

	g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		if (g_strcmp0(name, spared) == 0)
			continue;
		g_autofree char *entry = g_build_filename(from, name, NULL);
		g_autofree char *link = g_build_filename(to, name, NULL);
		g_autofree char *destination = find_destination(replica, entry, false, error);
		if (!destination || !make_link(destination, link, error))
			return false;
	}
	return true;
}

/* Where the copy of a link must lead, so that a build cannot write through it to the user's files.
 *
 * A folder above the trees gets a stand-in made of links, in which those to the trees lead to the
 * copy. Anything else of the user's is copied, amid links to its neighbours, so that ".." works. */
static char *find_destination(const Replica *replica, const char *link, bool may_copy,
                              GError **error)
{
	g_autofree char *real = resolve(link, MAX_LINK_DEPTH);
	char *inside = path_in_copy(replica, real);
	if (inside)
		return inside;

	bool is_above = path_below(real, replica->from) || path_below(real, replica->options->build);
	if (!is_above && !(may_copy && is_worth_copying(real)))
		return g_steal_pointer(&real);

	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, real, -1);
	g_autofree char *folder = g_strdup_printf("%s/%.16s", replica->options->stand_ins, hash);
	g_autofree char *stand_in = g_build_filename(folder, is_above ? NULL : path_name(real), NULL);
	if (!g_hash_table_add(replica->stand_ins, g_strdup(real)))
		return g_steal_pointer(&stand_in);

	g_autofree char *parent = g_path_get_dirname(real);
	bool made = is_above ? link_entries(replica, real, folder, NULL, error)
	                     : link_entries(replica, parent, folder, path_name(real), error) &&
	                           update_entry(replica, real, stand_in, error);
	return made ? g_steal_pointer(&stand_in) : NULL;
}

static bool update_link(const Replica *replica, const char *from, const char *to, GError **error)
{
	g_autofree char *target = replica->options->relocated
	                              ? find_destination(replica, from, true, error)
	                              : g_file_read_link(from, error);
	return target && make_link(target, to, error);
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
	if (!options->relocated || !path_below(replica->from, path))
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
	g_autoptr(GHashTable) stand_ins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Replica replica = { from, to, options, !g_file_test(to, G_FILE_TEST_EXISTS), stand_ins };
	return update_folder(&replica, from, to, error);
}
