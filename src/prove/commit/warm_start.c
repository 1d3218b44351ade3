/* CMake always configures into an empty folder, as it does in CI. Then each file of the last build
 * is looked at:
 *
 *   CMake has written it again      The new one stays. With the same bytes it gets the old time.
 *   An output that is still built   It comes back, and Ninja judges whether it is up to date.
 *   An earlier configure made it    It is dropped, and so is an output that is no longer built.
 *   Anything else                   A side product; see below.
 *
 * Say that a commit renames the output of configure_file from config.h to p_config.h. The objects
 * come back and config.h does not, so Ninja compiles again those that read it, and they fail.
 *
 * A side product is what a custom command writes without declaring it, as ExternalProject does with
 * all that it installs. Nothing says which command made it, and that command will not run again
 * while its stamp is there. So side products come back all together, if the commands and their
 * inputs are as they were and no patch has added one. If not, only objects come back, and every
 * command runs again. */
#include "prove/commit/warm_start.h"

#include "base/files.h"
#include "prove/build/journal.h"
#include "prove/commit/manifest.h"
#include "prove/isolate/replica.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>

/* In the workspace, where the build cannot write. */
#define PREVIOUS "previous"
#define SETTINGS "settings"
#define RECORD "configured" /* the digest of the commands, then a line for each file of CMake's */

#define DOWNLOADS "_deps"
/* Holds a build tree for each other configuration, which `fix` configures later. */
#define OTHER_TREES ".buildlens/"

typedef struct {
	const char *build, *previous;
	Manifest *manifest;
	GHashTable *needed;         /* the Statements behind the proof's targets */
	GHashTable *configured;     /* the names of what CMake has just written */
	GHashTable *was_configured; /* likewise for the last proof */
	GHashTable *was_built;      /* the outputs in Ninja's log */
	GHashTable *taken;          /* the names that have come back */
} WarmStart;

static GHashTable *new_name_set(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool is_folder(const char *path)
{
	GStatBuf status;
	return g_lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Whether the folders on the way to `name` are there. A link, which a build could aim at any file
 * of the service's, does not count. */
static bool reach(const char *top, const char *name, bool make)
{
	g_autofree char *path = g_build_filename(top, name, NULL);
	for (char *slash = path + strlen(top); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (!is_folder(path) && !(make && g_mkdir(path, 0755) == 0))
			return false;
		*slash = '/';
	}
	return true;
}

static bool move(const char *from_top, const char *to_top, const char *name)
{
	g_autofree char *from = g_build_filename(from_top, name, NULL);
	g_autofree char *to = g_build_filename(to_top, name, NULL);
	GStatBuf status;
	if (!reach(from_top, name, false) || g_lstat(from, &status) != 0)
		return false;
	return reach(to_top, name, true) && rename(from, to) == 0;
}

static bool is_download(const char *name)
{
	const char *below = path_below(DOWNLOADS, name);
	if (below && !strchr(below, '/'))
		return g_str_has_suffix(below, "-src") || g_str_has_suffix(below, "-subbuild");
	return g_str_equal(name, "CMakeFiles/fc-stamp") || g_str_equal(name, "CMakeFiles/fc-tmp");
}

/* Adds the names of all below `folder`, a download as one. Returns whether there are any. */
static bool list_files(const char *top, const char *folder, GPtrArray *names, bool full_folders)
{
	g_autofree char *path = g_build_filename(top, folder, NULL);
	g_autoptr(GDir) listing = is_folder(path) ? g_dir_open(path, 0, NULL) : NULL;
	bool any = false;
	for (const char *entry; listing && (entry = g_dir_read_name(listing)); any = true) {
		g_autofree char *name = g_build_filename(folder, entry, NULL);
		bool is_full = !is_download(name) && list_files(top, name, names, full_folders);
		if (!is_full || full_folders)
			g_ptr_array_add(names, g_steal_pointer(&name));
	}
	return any;
}

static void move_downloads(const char *from, const char *to)
{
	const char *const parents[] = { DOWNLOADS, "CMakeFiles" };
	for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
		g_autofree char *path = g_build_filename(from, parents[i], NULL);
		g_autoptr(GDir) listing = is_folder(path) ? g_dir_open(path, 0, NULL) : NULL;
		for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
			g_autofree char *name = g_build_filename(parents[i], entry, NULL);
			if (is_download(name))
				move(from, to, name);
		}
	}
}

static void remove_below(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	if (reach(folder, name, false))
		files_remove_tree(path);
}

void warm_start_forget(const CommitProof *proof, const Workspace *workspace)
{
	remove_below(proof->workspace, RECORD);
	remove_below(proof->workspace, PREVIOUS);
	files_remove_tree(workspace->build);
	files_remove_tree(workspace->home);
	files_remove_tree(workspace->temporary);
}

static bool keep_settings(const CommitProof *proof, const Workspace *workspace, GError **error)
{
	g_autofree char *arguments =
		proof->configure ? g_strjoinv("\n", proof->configure) : g_strdup("");
	g_autofree char *settings = g_strconcat(arguments, "\n", proof->source_dir, NULL);
	g_autofree char *earlier = read_plain_file(proof->workspace, SETTINGS);
	if (g_strcmp0(earlier, settings) == 0)
		return true;

	warm_start_forget(proof, workspace);
	g_autofree char *path = g_build_filename(proof->workspace, SETTINGS, NULL);
	return g_file_set_contents(path, settings, -1, error);
}

bool warm_start_prepare(const CommitProof *proof, const Workspace *workspace, GError **error)
{
	if (!keep_settings(proof, workspace, error))
		return false;

	/* After a configure that failed, the last build is aside already. */
	g_autofree char *previous = g_build_filename(proof->workspace, PREVIOUS, NULL);
	if (is_folder(previous))
		move_downloads(workspace->build, previous);
	else
		rename(workspace->build, previous);

	files_remove_tree(workspace->build);
	if (g_mkdir(workspace->build, 0700) != 0)
		return fail(error, ERROR_SYSTEM, "cannot empty %s: %s", workspace->build,
		            g_strerror(errno));
	move_downloads(previous, workspace->build);

	/* find_package looks here for what any earlier configure has exported. */
	remove_below(workspace->home, ".cmake");
	g_mkdir_with_parents(workspace->home, 0700);
	return true;
}

/* A dependency that this commit asks for has a cache entry, or at least a build folder. */
static void drop_unused_downloads(const WarmStart *start, const GPtrArray *names)
{
	g_autofree char *cache = read_plain_file(start->build, "CMakeCache.txt");
	FOR_EACH (const char *, name, names) {
		if (!cache || !is_download(name) || !g_str_has_suffix(name, "-src"))
			continue;

		const char *file = path_name(name);
		g_autofree char *dependency = g_strndup(file, strlen(file) - strlen("-src"));
		g_autofree char *upper = g_ascii_strup(dependency, -1);
		g_autofree char *entry = g_strdup_printf("FETCHCONTENT_SOURCE_DIR_%s:", upper);
		g_autofree char *build = g_strdup_printf(DOWNLOADS "/%s-build", dependency);
		if (strstr(cache, entry) || g_hash_table_contains(start->configured, build))
			continue;

		g_autofree char *subbuild = g_strdup_printf(DOWNLOADS "/%s-subbuild", dependency);
		g_autofree char *stamps = g_strconcat("CMakeFiles/fc-stamp/", dependency, NULL);
		remove_below(start->build, subbuild);
		remove_below(start->build, stamps);
		remove_below(start->build, name);
	}
}

static bool is_goal(const CommitProof *proof, const char *name)
{
	for (char **pattern = proof->reference; pattern && *pattern; pattern++)
		if (g_pattern_match_simple(*pattern, name))
			return true;
	if (proof->targets && *proof->targets)
		return g_strv_contains((const char *const *)proof->targets, name);
	return g_str_equal(name, "all");
}

static GHashTable *find_needed(const CommitProof *proof, const Manifest *manifest)
{
	g_autoptr(GPtrArray) goals = g_ptr_array_new();
	GHashTableIter outputs;
	void *name, *statement;
	g_hash_table_iter_init(&outputs, manifest->by_output);
	while (g_hash_table_iter_next(&outputs, &name, &statement))
		if (is_goal(proof, name))
			g_ptr_array_add(goals, statement);
	return manifest_needs(manifest, goals, true);
}

/* The checkout changes a file's time only with its bytes. */
static void digest_source(GChecksum *digest, const char *source, const char *path)
{
	GStatBuf status;
	if (path_below(source, path) && g_lstat(path, &status) == 0 && S_ISREG(status.st_mode))
		g_checksum_update(digest, (const guchar *)&status.st_mtim, sizeof status.st_mtim);
}

/* Changes with the project's own commands, the sources that they name, and those of their tools. */
static char *digest_commands(const WarmStart *start, const char *source)
{
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
	g_autoptr(GPtrArray) custom = g_ptr_array_new();
	FOR_EACH (Statement *, statement, start->manifest->statements) {
		if (!statement->commands || !g_hash_table_contains(start->needed, statement))
			continue;

		g_checksum_update(digest, (const guchar *)statement->commands, -1);
		g_auto(GStrv) words = g_strsplit_set(statement->commands, " \"'=;\n", -1);
		for (char **word = words; *word; word++)
			digest_source(digest, source, *word);
		if (statement->custom)
			g_ptr_array_add(custom, statement);
	}

	g_autoptr(GHashTable) behind = manifest_needs(start->manifest, custom, false);
	FOR_EACH (const Statement *, statement, start->manifest->statements) {
		if (!g_hash_table_contains(behind, statement))
			continue;
		FOR_EACH (const char *, input, statement->inputs)
			digest_source(digest, source, input);
	}
	return g_strdup(g_checksum_get_string(digest));
}

/* A line of Ninja's log is "START\tEND\tTIME\tOUTPUT\tHASH". NULL for any other line. */
static char *logged_output(const WarmStart *start, const char *line)
{
	g_auto(GStrv) fields = g_strsplit(line, "\t", 5);
	if (g_strv_length(fields) != 5)
		return NULL;
	const char *below = path_below(start->build, fields[3]);
	return g_strdup(below ? below : fields[3]);
}

static bool is_object(const char *name)
{
	return g_str_has_suffix(name, ".o") || g_str_has_suffix(name, ".obj");
}

/* Whether the last proof ran a command that this one's targets do not call for. */
static bool ran_other_commands(const WarmStart *start)
{
	GHashTableIter outputs;
	void *name;
	g_hash_table_iter_init(&outputs, start->was_built);
	while (g_hash_table_iter_next(&outputs, &name, NULL)) {
		const Statement *statement = manifest_find(start->manifest, name);
		if (statement && statement->commands && !g_hash_table_contains(start->needed, statement))
			return true;
		if (!statement && !is_object(name))
			return true;
	}
	return false;
}

/* The files that CMake, Ninja and the prover keep for themselves. A build tree within ours, such as
 * an ExternalProject's, has folders named CMakeFiles too, but our CMake has not made those. */
static bool is_bookkeeping(const WarmStart *start, const char *name)
{
	if (g_str_has_prefix(name, ".cmake/") || g_str_has_prefix(name, ".ninja_") ||
	    g_str_has_prefix(name, "buildlens-") || g_str_has_prefix(name, OTHER_TREES))
		return true;

	const char *found = strstr(name, "CMakeFiles/");
	g_autofree char *folder = found ? g_strndup(name, found - name + strlen("CMakeFiles")) : NULL;
	return folder && g_hash_table_contains(start->configured, folder);
}

static bool is_side_product(const WarmStart *start, const char *name)
{
	const Statement *statement = manifest_find(start->manifest, name);
	if ((statement && !statement->phony) || is_bookkeeping(start, name))
		return false;
	return !g_hash_table_contains(start->configured, name) &&
	       !g_hash_table_contains(start->was_configured, name) &&
	       !g_hash_table_contains(start->was_built, name);
}

/* In microseconds, or `otherwise`. A file system that keeps no such time gives a later one. */
static int64_t creation_time(const char *path, int64_t otherwise)
{
	struct statx status;
	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME | STATX_CTIME, &status) != 0)
		return otherwise;
	struct statx_timestamp time =
		status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_ctime;
	return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static bool any_came_with_a_patch(const WarmStart *start, const GPtrArray *names)
{
	g_autofree char *marker = journal_first_edit_path(start->previous);
	int64_t first_edit = creation_time(marker, G_MAXINT64);
	FOR_EACH (const char *, name, names) {
		g_autofree char *path = g_build_filename(start->previous, name, NULL);
		if (creation_time(path, 0) >= first_edit)
			return true;
	}
	return false;
}

static void keep_time_if_same(const WarmStart *start, const char *name)
{
	g_autofree char *old = g_build_filename(start->previous, name, NULL);
	g_autofree char *new = g_build_filename(start->build, name, NULL);
	GStatBuf before, after;
	if (g_lstat(old, &before) != 0 || g_lstat(new, &after) != 0)
		return;
	if (S_ISREG(before.st_mode) && S_ISREG(after.st_mode) && files_have_same_bytes(old, new))
		utimensat(AT_FDCWD, new, (struct timespec[]){ before.st_atim, before.st_mtim }, 0);
}

static void take(const WarmStart *start, const char *name)
{
	if (move(start->previous, start->build, name))
		g_hash_table_add(start->taken, g_strdup(name));
}

/* The rules of those trees are not known yet, so only their objects stay, with Ninja's records. */
static void take_other_trees(const WarmStart *start, const GPtrArray *names)
{
	FOR_EACH (const char *, name, names) {
		bool is_record = g_str_has_prefix(path_name(name), ".ninja_");
		if (g_str_has_prefix(name, OTHER_TREES) && (is_object(name) || is_record))
			take(start, name);
	}
}

static void take_outputs(const WarmStart *start, const GPtrArray *names, bool only_objects)
{
	FOR_EACH (const char *, name, names) {
		const Statement *statement = manifest_find(start->manifest, name);
		bool is_output = statement && !statement->phony;
		bool is_wanted = !only_objects && g_hash_table_contains(start->needed, statement);
		bool lists_inputs =
			g_str_equal(name, ".ninja_deps") || g_str_has_prefix(name, "CMakeFiles/d/");

		if (g_hash_table_contains(start->configured, name))
			keep_time_if_same(start, name);
		else if (lists_inputs || (is_output && (statement->compiles || is_wanted)))
			take(start, name);
	}
}

/* Without its line in the log, an output is made again even if CMake has put a stand-in there. */
static bool write_log(const WarmStart *start, char **lines, GError **error)
{
	g_autoptr(GString) log = g_string_new(NULL);
	for (char **line = lines; *line; line++) {
		g_autofree char *output = logged_output(start, *line);
		if (**line == '#' || (output && g_hash_table_contains(start->taken, output)))
			g_string_append_printf(log, "%s\n", *line);
	}

	g_autofree char *path = g_build_filename(start->build, ".ninja_log", NULL);
	files_remove_tree(path);
	return !log->len || g_file_set_contents(path, log->str, -1, error);
}

static bool take_back(const WarmStart *start, bool same_commands, GError **error)
{
	g_autofree char *log = read_plain_file(start->previous, ".ninja_log");
	g_auto(GStrv) lines = g_strsplit(log ? log : "", "\n", -1);
	for (char **line = lines; *line; line++) {
		char *output = logged_output(start, *line);
		if (output)
			g_hash_table_add(start->was_built, output);
	}

	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	list_files(start->previous, "", names, false);
	g_autoptr(GPtrArray) side_products = g_ptr_array_new();
	FOR_EACH (char *, name, names)
		if (is_side_product(start, name))
			g_ptr_array_add(side_products, name);

	bool trusted =
		same_commands && !ran_other_commands(start) && !any_came_with_a_patch(start, side_products);
	take_outputs(start, names, side_products->len && !trusted);
	take_other_trees(start, names);
	if (trusted) {
		FOR_EACH (const char *, name, side_products)
			take(start, name);
	}
	return write_log(start, lines, error);
}

static void warm_start_clear(WarmStart *start)
{
	manifest_free(start->manifest);
	g_hash_table_unref(start->needed);
	g_hash_table_unref(start->configured);
	g_hash_table_unref(start->was_configured);
	g_hash_table_unref(start->was_built);
	g_hash_table_unref(start->taken);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WarmStart, warm_start_clear)

bool warm_start_finish(const CommitProof *proof, const Workspace *workspace, GError **error)
{
	g_autofree char *previous = g_build_filename(proof->workspace, PREVIOUS, NULL);
	Manifest *manifest = manifest_read(workspace->build);
	g_auto(WarmStart) start = { .build = workspace->build,
		                        .previous = previous,
		                        .manifest = manifest,
		                        .needed = find_needed(proof, manifest),
		                        .configured = new_name_set(),
		                        .was_configured = new_name_set(),
		                        .was_built = new_name_set(),
		                        .taken = new_name_set() };

	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	list_files(start.build, "", names, true);
	FOR_EACH (const char *, name, names)
		g_hash_table_add(start.configured, g_strdup(name));
	drop_unused_downloads(&start, names);

	/* The record is gone while files move, so that half a move is never trusted. */
	g_autofree char *record = read_plain_file(proof->workspace, RECORD);
	remove_below(proof->workspace, RECORD);
	char *rest = record;
	const char *earlier_digest = strsep(&rest, "\n");
	for (const char *name; (name = strsep(&rest, "\n"));)
		g_hash_table_add(start.was_configured, g_strdup(name));

	g_autofree char *digest = digest_commands(&start, workspace->source);
	if (!take_back(&start, g_strcmp0(digest, earlier_digest) == 0, error))
		return false;
	files_remove_tree(previous);

	g_ptr_array_insert(names, 0, g_steal_pointer(&digest));
	g_autofree char *text = strings_join(names, "\n");
	g_autofree char *path = g_build_filename(proof->workspace, RECORD, NULL);
	return g_file_set_contents(path, text, -1, error);
}
