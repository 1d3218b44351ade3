/* Where no sandbox works, the proof builds a copy of the repository, kept in the cache folder so
 * that the next run is incremental. The copy's build folder starts from the user's CMakeCache.txt,
 * with its paths rewritten: "ZLIB_ROOT=/home/ann/app/deps" becomes "ZLIB_ROOT=.../source/deps". */
#include "prove/isolate/isolation.h"

#include "base/files.h"
#include "prove/isolate/leftovers.h"
#include "prove/isolate/replica.h"

#include <stdlib.h>

typedef struct {
	const BuildTree *home;
	const char *top, *source, *folder;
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
static char *relocate(const Copy *copy, const char *text)
{
	const BuildTree *home = copy->home;
	const char *const moves[][2] = {
		{ home->real_folder, copy->folder },
		{ home->folder, copy->folder },
		{ home->top, copy->top },
		{ home->real_source, copy->source },
		{ home->source, copy->source },
	};

	g_autoptr(GHashTable) new_places = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
		g_hash_table_insert(new_places, (char *)moves[i][0], (char *)moves[i][1]);
		g_ptr_array_add(choices, g_regex_escape_string(moves[i][0], -1));
	}

	g_ptr_array_sort(choices, longest_first);
	g_autofree char *any = strings_join(choices, "|");
	g_autofree char *pattern = g_strdup_printf("(?:%s)(?=[/;\"'\\s]|$)", any);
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

static char *kept_folder(const BuildTree *home, const BuilderOptions *options)
{
	g_autofree char *identity =
		g_strjoin("\n", home->real_folder, home->real_source, home->top, home->generator,
	              build_tree_get(home, "CMAKE_C_COMPILER", ""),
	              build_tree_get(home, "CMAKE_CXX_COMPILER", ""), NULL);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);

	g_autofree char *copies = g_build_filename(options->cache_folder, "copies", NULL);
	g_mkdir_with_parents(copies, 0700);
	g_autofree char *real = realpath(copies, NULL);
	return g_strdup_printf("%s/%.16s", real ? real : copies, hash);
}

BuildTree *private_copy_open(const BuildTree *home, const BuilderOptions *options, FileLock *lock,
                             GError **error)
{
	g_autofree char *kept = kept_folder(home, options);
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

	Copy copy = { home, top, source, folder };
	g_autofree char *copies = g_path_get_dirname(kept);
	ReplicaOptions copying = { .relocated = true,
		                       .skipped = copies,
		                       .deadline = options->deadline,
		                       .cancellable = options->cancellable };
	if (!replica_update(home->top, top, &copying, error) || !seed_build_folder(&copy, error))
		return NULL;

	BuildTree *tree = build_tree_open(folder, top, error);
	if (tree && !in_source)
		leftovers_drop(tree, home, options);
	return tree;
}
