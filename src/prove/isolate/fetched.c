/* For a dependency `fmt`, FetchContent keeps the files in _deps/fmt-src, and in _deps/fmt-subbuild
 * a small build tree that downloads them. That one is built at each configure.
 *
 * FETCHCONTENT_FULLY_DISCONNECTED and its kin are of no use here: with them CMake would ignore a
 * patch that asks for another version, and the patch would be proven against the old one. So CMake
 * keeps its say, and we only see to it that it finds nothing to download for the same version. */
#include "prove/isolate/fetched.h"

#include "base/files.h"
#include "base/process.h"
#include "prove/isolate/replica.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>

#define SERVER_PATIENCE (10 * G_TIME_SPAN_SECOND)
/* A larger file of a sub-build is an archive. */
#define LARGEST_SCRIPT (1 << 20)

typedef struct {
	Relocate relocate;
	const void *data;
	char *download_script; /* the one that was found last */
} Relocation;

char *fetched_folder(const BuildTree *tree)
{
	g_autofree char *real = realpath(build_tree_get(tree, "FETCHCONTENT_BASE_DIR", ""), NULL);
	if (!real || path_below(real, tree->top) || path_below(real, tree->real_folder))
		return NULL;
	return g_steal_pointer(&real);
}

static bool is_real_folder(const char *path)
{
	GStatBuf status;
	return g_lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static GPtrArray *list_dependencies(const char *folder)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) listing = folder ? g_dir_open(folder, 0, NULL) : NULL;
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		if (g_str_has_suffix(name, "-src") && is_real_folder(path))
			g_ptr_array_add(names, g_strndup(name, strlen(name) - strlen("-src")));
	}
	return names;
}

/* Returns its exit status. `output` may be NULL. */
static int git(const char *clone, const char *const *words, GString *output,
               const BuilderOptions *options)
{
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();
	g_strv_builder_add_many(command, "git", "--git-dir=.git", NULL);
	g_strv_builder_addv(command, (const char **)words);
	g_auto(GStrv) argv = g_strv_builder_end(command);
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "GIT_TERMINAL_PROMPT", "0", true);

	ProcessOptions running = { .directory = clone,
		                       .environment = (const char *const *)environment,
		                       .deadline = g_get_monotonic_time() + SERVER_PATIENCE,
		                       .cancellable = options->cancellable,
		                       .output = output };
	return process_run((const char *const *)argv, &running, NULL);
}

/* Where GIT_TAG names a branch, CMake fetches at each configure. From an empty repository that
 * succeeds and changes nothing. */
static void allow_offline(const char *clone, bool *network_is_silent, const BuilderOptions *options)
{
	g_autofree char *git_folder = g_build_filename(clone, ".git", NULL);
	g_autoptr(GString) origin = g_string_new(NULL);
	const char *const ask[] = { "config", "remote.origin.url", NULL };
	if (!is_real_folder(git_folder) || git(clone, ask, origin, options) != 0)
		return;

	g_autofree char *empty = g_build_filename(git_folder, "buildlens-offline", NULL);
	g_autofree char *key = g_strdup_printf("url.%s.insteadOf", empty);
	git(clone, (const char *const[]){ "config", "--unset", key, NULL }, NULL, options);

	const char *const reach[] = { "ls-remote", "origin", "HEAD", NULL };
	int status = *network_is_silent ? -1 : git(clone, reach, NULL, options);
	*network_is_silent = status < 0;
	if (status == 0)
		return;

	const char *const settings[][4] = { { "init", "--bare", empty },
		                                { "config", "remote.origin.prune", "false" },
		                                { "config", key, g_strchomp(origin->str) } };
	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
		git(clone, settings[i], NULL, options);
}

void fetched_allow_offline(const BuildTree *tree, const BuilderOptions *options)
{
	g_autofree char *folder = fetched_folder(tree);
	g_autoptr(GPtrArray) names = list_dependencies(folder);
	bool network_is_silent = false;
	FOR_EACH (const char *, name, names) {
		g_autofree char *clone = g_strdup_printf("%s/%s-src", folder, name);
		allow_offline(clone, &network_is_silent, options);
	}
}

/* NULL for what is not a small text file. */
static char *read_script(const char *path)
{
	GStatBuf status;
	g_autofree char *text = NULL;
	if (g_lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_SCRIPT)
		return NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL) || strlen(text) != (size_t)status.st_size)
		return NULL;
	return g_steal_pointer(&text);
}

/* With a new time, the script would look like a change of the dependency. */
static bool rewrite_script(const char *path, const char *text, GError **error)
{
	GStatBuf status;
	if (g_lstat(path, &status) != 0)
		return true;
	if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error))
		return false;
	utimensat(AT_FDCWD, path, (struct timespec[]){ status.st_atim, status.st_mtim }, 0);
	return true;
}

static bool relocate_scripts(Relocation *relocation, const char *path, GError **error)
{
	g_autoptr(GDir) listing = is_real_folder(path) ? g_dir_open(path, 0, NULL) : NULL;
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *child = g_build_filename(path, name, NULL);
		if (!relocate_scripts(relocation, child, error))
			return false;
	}

	g_autofree char *text = read_script(path);
	if (!text)
		return true;
	if (g_pattern_match_simple("download-*.cmake", path_name(path))) {
		g_free(relocation->download_script);
		relocation->download_script = g_strdup(path);
	}

	g_autofree char *moved = relocation->relocate(relocation->data, text);
	return g_str_equal(moved, text) || rewrite_script(path, moved, error);
}

/* Ninja runs a command again whose paths have changed, and without a URL_HASH the script downloads
 * an archive that it already has. So the sub-build runs once with an empty script. */
static bool unpack_without_download(const BuildTree *home, const char *subbuild, const char *script,
                                    const BuilderOptions *options, GError **error)
{
	g_autofree char *text = read_script(script);
	if (!text || !rewrite_script(script, "", error))
		return !text;

	const char *const argv[] = { build_tree_get(home, "CMAKE_COMMAND", "cmake"), "--build",
		                         subbuild, NULL };
	ProcessOptions running = { .deadline = options->deadline, .cancellable = options->cancellable };
	process_run(argv, &running, NULL);
	return rewrite_script(script, text, error);
}

static bool copy_folder(const char *from, const char *to, const BuilderOptions *options,
                        GError **error)
{
	ReplicaOptions copying = { .deadline = options->deadline, .cancellable = options->cancellable };
	files_remove_tree(to);
	return !is_real_folder(from) || replica_update(from, to, &copying, error);
}

/* The sub-build's CMakeLists.txt holds the dependency's declaration. */
static char *read_declaration(const char *subbuild)
{
	g_autofree char *path = g_build_filename(subbuild, "CMakeLists.txt", NULL);
	return read_script(path);
}

/* `from` and `to` are the dependency's folders without their "-src" or "-subbuild". */
static bool copy_dependency(const BuildTree *home, const char *from, const char *to,
                            Relocation *relocation, const BuilderOptions *options, GError **error)
{
	g_autofree char *their_subbuild = g_strconcat(from, "-subbuild", NULL);
	g_autofree char *our_subbuild = g_strconcat(to, "-subbuild", NULL);
	g_autofree char *theirs = read_declaration(their_subbuild);
	g_autofree char *ours = read_declaration(our_subbuild);
	g_autofree char *wanted = theirs ? relocation->relocate(relocation->data, theirs) : NULL;
	if (!wanted || g_strcmp0(ours, wanted) == 0)
		return true;

	g_autofree char *their_source = g_strconcat(from, "-src", NULL);
	g_autofree char *our_source = g_strconcat(to, "-src", NULL);
	g_autofree char *our_build = g_strconcat(to, "-build", NULL);
	g_mkdir_with_parents(our_build, 0700);
	g_clear_pointer(&relocation->download_script, g_free);
	bool copied = copy_folder(their_source, our_source, options, error) &&
	              copy_folder(their_subbuild, our_subbuild, options, error) &&
	              relocate_scripts(relocation, our_subbuild, error);

	/* With Makefiles, CMake would delete the stamp of each command whose paths have changed. */
	g_autofree char *hashes =
		g_build_filename(our_subbuild, "CMakeFiles/CMakeRuleHashes.txt", NULL);
	g_remove(hashes);

	const char *script = relocation->download_script;
	if (copied && script)
		copied = unpack_without_download(home, our_subbuild, script, options, error);

	/* Half of it would still name the user's folders. */
	if (!copied)
		files_remove_tree(our_subbuild);
	return copied;
}

bool fetched_copy(const BuildTree *home, const char *to, Relocate relocate, const void *data,
                  const BuilderOptions *options, GError **error)
{
	g_autofree char *folder = fetched_folder(home);
	g_autoptr(GPtrArray) names = list_dependencies(folder);
	Relocation relocation = { relocate, data, NULL };
	bool copied = true;
	for (guint i = 0; copied && i < names->len; i++) {
		g_autofree char *theirs = g_build_filename(folder, names->pdata[i], NULL);
		g_autofree char *ours = g_build_filename(to, names->pdata[i], NULL);
		copied = copy_dependency(home, theirs, ours, &relocation, options, error);
	}
	g_free(relocation.download_script);
	return copied;
}
