#include "git/library.h"

void libgit_start(void)
{
	static gsize started;
	if (g_once_init_enter(&started)) {
		git_libgit2_init();
		/* Hashing each blob again costs more than inflating it; a fetch has checked them. */
		git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
		git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, (size_t)8 << 20);
		git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, (size_t)48 << 20);
#if LIBGIT2_VER_MAJOR > 1 || LIBGIT2_VER_MINOR >= 3
		/* Sparse and partial checkouts have these, and neither changes how objects are read. */
		static const char *const extensions[] = { "worktreeconfig", "partialclone" };
		git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, G_N_ELEMENTS(extensions));
#endif
		g_once_init_leave(&started, 1);
	}
}

bool libgit_check(int result, GError **error, const char *what, ...)
{
	if (result >= 0)
		return true;
	va_list arguments;
	va_start(arguments, what);
	g_autofree char *doing = g_strdup_vprintf(what, arguments);
	va_end(arguments);
	const git_error *last = git_error_last();
	return fail(error, result == GIT_ENOTFOUND ? ERROR_NOT_FOUND : ERROR_SYSTEM, "%s: %s", doing,
	            last ? last->message : "libgit2 gave no reason");
}

/* libgit2 1.5 reports a foreign owner as a missing setting, and does not know the value '*'.
 * 1.1 has no GIT_EOWNER. */
static bool is_foreign(int result)
{
	const git_error *last = result < 0 ? git_error_last() : NULL;
	return last && (strstr(last->message, "not owned by current user") ||
	                strstr(last->message, "'safe.directory'"));
}

git_repository *libgit_open(const char *path, GError **error)
{
	libgit_start();
	git_repository *repository = NULL;
	int result = git_repository_open_ext(&repository, path, 0, NULL);
	if (is_foreign(result))
		fail(error, ERROR_INPUT,
		     "the git repository at %s belongs to another user; to trust it, give the full path of "
		     "its top to `git config --global --add safe.directory`",
		     path);
	else
		libgit_check(result, error, "cannot open a git repository at %s", path);
	return repository;
}

git_commit *libgit_find_commit(git_repository *repository, const char *revision, GError **error)
{
	g_autoptr(git_object) object = NULL;
	git_object *commit = NULL;
	int result = git_revparse_single(&object, repository, revision);
	if (result == 0)
		result = git_object_peel(&commit, object, GIT_OBJECT_COMMIT);
	libgit_check(result, error, "no commit %s", revision);
	return (git_commit *)commit;
}

GBytes *libgit_read_blob(git_repository *repository, const git_oid *id, size_t most_bytes)
{
	g_autoptr(git_odb) objects = NULL;
	g_autoptr(git_blob) blob = NULL;
	size_t size;
	git_object_t type;
	if (git_repository_odb(&objects, repository) != 0 ||
	    git_odb_read_header(&size, &type, objects, id) != 0 || size > most_bytes ||
	    git_blob_lookup(&blob, repository, id) != 0)
		return NULL;
	return g_string_free_to_bytes(
		g_string_new_len(git_blob_rawcontent(blob), (gssize)git_blob_rawsize(blob)));
}
