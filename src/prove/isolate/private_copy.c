/* Where no sandbox works, the proof builds a copy of the repository, kept in the cache folder so
 * that the next run is incremental. The copy's build folder starts from the user's CMakeCache.txt,
 * with its paths rewritten: "ZLIB_ROOT=/home/ann/app/deps" becomes "ZLIB_ROOT=.../source/deps". */
#include "prove/isolate/isolation.h"

#include "base/files.h"
#include "prove/isolate/fetched.h"
#include "prove/isolate/leftovers.h"
#include "prove/isolate/replica.h"
#include "prove/isolate/room.h"

#include <glib/gstdio.h>
#include <stdlib.h>

typedef struct {
	const BuildTree *home;
	const char *top, *source, *folder;
	const char *fetched; /* for FetchContent's folder if that lies outside both trees; or NULL */
} Copy;

static gboolean append_moved(const GMatchInfo *match, GString *text, void *new_places)
{
	g_autofree char *path = g_match_info_fetch(match, 0);
	g_string_append(text, g_hash_table_lookup(new_places, path));
	return false;
}

static int longest_first(const void *left, const void *right)
{
	return (int)strlen(*(char *const *)right) - (int)strlen(*(char *const *)left);
}

/* `text` with every path into the user's trees turned to the copy. */
static char *relocate(const void *data, const char *text)
{
	const Copy *copy = data;
	const BuildTree *home = copy->home;
	const char *const moves[][2] = {
		{ home->real_folder, copy->folder },
		{ home->folder, copy->folder },
		{ home->top, copy->top },
		{ home->real_source, copy->source },
		{ home->source, copy->source },
		{ build_tree_get(home, "FETCHCONTENT_BASE_DIR", ""), copy->fetched },
	};

	g_autoptr(GHashTable) new_places = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
		if (!moves[i][1])
			continue;
		g_hash_table_insert(new_places, (char *)moves[i][0], (char *)moves[i][1]);
		g_ptr_array_add(choices, g_regex_escape_string(moves[i][0], -1));
	}

	g_ptr_array_sort(choices, longest_first);
	g_autofree char *any = strings_join(choices, "|");
	g_autofree char *pattern = g_strdup_printf("(?:%s)(?=[/;:=)\\]\"'\\s]|$)", any);
	g_autoptr(GRegex) paths = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	return g_regex_replace_eval(paths, text, -1, 0, 0, append_moved, new_places, NULL);
}

static bool write_text(const char *path, const char *text, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_mkdir_with_parents(folder, 0700);
	return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

/* `name` is a path in the build folder. */
static bool carry_over(const Copy *copy, const char *name, GError **error)
{
	g_autofree char *from = g_build_filename(copy->home->real_folder, name, NULL);
	g_autofree char *to = g_build_filename(copy->folder, name, NULL);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(from, &text, NULL, error))
		return false;

	g_autofree char *moved = relocate(copy, text);
	return write_text(to, moved, error);
}

static bool carry_over_scripts(const Copy *copy, const char *folder, GError **error)
{
	g_autofree char *path = g_build_filename(copy->home->real_folder, folder, NULL);
	g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *script = g_build_filename(folder, name, NULL);
		if (g_str_has_suffix(name, ".cmake") && !carry_over(copy, script, error))
			return false;
	}
	return true;
}

/* Besides the cache: what CMake found out about the compilers, and the files that a package manager
 * such as Conan writes into the build folder beside its toolchain file. */
static bool seed_build_folder(const Copy *copy, GError **error)
{
	const BuildTree *home = copy->home;
	g_autofree char *platform = g_strdup_printf(
		"CMakeFiles/%s.%s.%s", build_tree_get(home, "CMAKE_CACHE_MAJOR_VERSION", ""),
		build_tree_get(home, "CMAKE_CACHE_MINOR_VERSION", ""),
		build_tree_get(home, "CMAKE_CACHE_PATCH_VERSION", ""));
	if (!carry_over_scripts(copy, platform, error))
		return false;

	const char *toolchain =
		path_below(home->folder, build_tree_get(home, "CMAKE_TOOLCHAIN_FILE", ""));
	bool in_source = g_str_equal(copy->folder, copy->source);
	if (toolchain && !in_source) {
		g_autofree char *generated = path_folder(toolchain);
		if (!carry_over_scripts(copy, generated, error))
			return false;
	}

	return carry_over(copy, "CMakeCache.txt", error);
}

/* The folder for the copies in `place`. Other users can write to /tmp, so there it must be ours. */
static char *copies_in(const char *place, const BuilderOptions *options)
{
	g_autofree char *cache = options->cache_folder ? realpath(options->cache_folder, NULL) : NULL;
	if (g_strcmp0(place, cache) == 0)
		return g_build_filename(place, "copies", NULL);

	g_autofree char *folder = g_strdup_printf("%s/buildlens-copies-%u", place, geteuid());
	GStatBuf status;
	bool is_ours =
		g_lstat(folder, &status) != 0 ||
		(S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 077));
	return is_ours ? g_steal_pointer(&folder) : NULL;
}

/* An earlier copy wherever there is one, or else a new folder in the best place. */
static char *kept_folder(const BuildTree *home, const BuilderOptions *options, GError **error)
{
	g_autofree char *identity =
		g_strjoin("\n", home->real_folder, home->real_source, home->top, home->generator,
	              build_tree_get(home, "CMAKE_C_COMPILER", ""),
	              build_tree_get(home, "CMAKE_CXX_COMPILER", ""), NULL);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);

	g_autoptr(GPtrArray) places = room_find(home, options->cache_folder, true, 0);
	for (int may_make = false; may_make <= true; may_make++) {
		FOR_EACH (const char *, place, places) {
			g_autofree char *copies = copies_in(place, options);
			g_autofree char *kept = copies ? g_strdup_printf("%s/%.16s", copies, hash) : NULL;
			if (kept && may_make)
				g_mkdir_with_parents(kept, 0700);

			/* Ask again, since another user may have been quicker. */
			g_autofree char *still_ours = copies_in(place, options);
			if (kept && still_ours && access(kept, W_OK) == 0)
				return g_steal_pointer(&kept);
		}
	}

	fail(error, ERROR_NO_SPACE,
	     "no writable folder has room for a copy; set TMPDIR or use --in-place");
	return NULL;
}

static bool seed_downloads(const Copy *copy, const BuilderOptions *options, GError **error)
{
	const char *theirs = build_tree_get(copy->home, "FETCHCONTENT_BASE_DIR", "");
	g_autofree char *ours = relocate(copy, theirs);
	return g_str_equal(ours, theirs) ||
	       fetched_copy(copy->home, ours, relocate, copy, options, error);
}

static bool fetches_outside(const BuildTree *home)
{
	g_autofree char *folder = fetched_folder(home);
	return folder && !path_below(home->top, folder) && !path_below(home->real_folder, folder);
}

BuildTree *private_copy_open(const BuildTree *home, const BuilderOptions *options, FileLock *lock,
                             GError **error)
{
	g_autofree char *kept = kept_folder(home, options, error);
	if (!kept)
		return NULL;

	g_autofree char *lock_file = g_build_filename(kept, "lock", NULL);
	*lock = file_lock(lock_file, options->deadline, options->cancellable, error);
	if (*lock < 0)
		return NULL;

	g_autofree char *top = g_build_filename(kept, "source", NULL);
	g_autofree char *source = g_build_filename(top, path_below(home->top, home->real_source), NULL);
	bool in_source = g_str_equal(home->real_folder, home->real_source);
	g_autofree char *folder = in_source ? g_strdup(source) : g_build_filename(kept, "build", NULL);

	/* Sources and outputs that lie together cannot be told apart, so such a build starts cold. */
	if (in_source)
		files_remove_tree(top);

	g_autofree char *fetched = g_build_filename(kept, "fetched", NULL);
	g_autofree char *stand_ins = g_build_filename(kept, "linked", NULL);
	Copy copy = { home, top, source, folder, fetches_outside(home) ? fetched : NULL };
	ReplicaOptions copying = { .relocated = true,
		                       .build = home->real_folder,
		                       .copied_build = folder,
		                       .stand_ins = stand_ins,
		                       .skipped = kept,
		                       .deadline = options->deadline,
		                       .cancellable = options->cancellable };
	if (!replica_update(home->top, top, &copying, error) || !seed_build_folder(&copy, error))
		return NULL;

	g_autoptr(BuildTree) tree = build_tree_open(folder, top, error);
	if (tree && !in_source)
		leftovers_drop(tree, home, options);
	if (!tree || !seed_downloads(&copy, options, error))
		return NULL;

	/* Through a link, the cache may still name the user's own clones. */
	g_autofree char *downloads = fetched_folder(tree);
	if (downloads && path_below(kept, downloads))
		fetched_allow_offline(tree, options);
	return g_steal_pointer(&tree);
}
