#include "git/range.h"

#include "git/library.h"

/* An empty side of a range is HEAD. */
static bool find_side(git_repository *repository, const char *revision, git_oid *id, GError **error)
{
	g_autoptr(git_commit) commit =
		libgit_find_commit(repository, *revision ? revision : "HEAD", error);
	if (commit)
		*id = *git_commit_id(commit);
	return commit;
}

static void add_both_sides(git_revwalk *walk, const git_oid *left, const git_oid *right)
{
	git_oidarray bases = { 0 };
	git_revwalk_push(walk, left);
	git_merge_bases(&bases, git_revwalk_repository(walk), left, right);
	for (size_t i = 0; i < bases.count; i++)
		git_revwalk_hide(walk, &bases.ids[i]);
	git_oidarray_free(&bases); /* libgit2 1.1 has no git_oidarray_dispose */
}

static bool add_range(git_repository *repository, const char *notation, guint most,
                      GPtrArray *hashes, GError **error)
{
	const char *dots = strstr(notation, "..");
	bool both_sides = dots[2] == '.';
	g_autofree char *first = g_strndup(notation, dots - notation);
	git_oid left, right, id;
	g_autoptr(git_revwalk) walk = NULL;
	if (!find_side(repository, first, &left, error) ||
	    !find_side(repository, dots + 2 + both_sides, &right, error) ||
	    !libgit_check(git_revwalk_new(&walk, repository), error, "%s", notation))
		return false;
	git_revwalk_push(walk, &right);
	if (both_sides)
		add_both_sides(walk, &left, &right);
	else
		git_revwalk_hide(walk, &left);
	int result;
	while ((result = git_revwalk_next(&id, walk)) == 0) {
		if (hashes->len == most)
			return fail(error, ERROR_LIMIT, "%s has more than %u commits", notation, most);
		g_ptr_array_add(hashes, g_strdup(git_oid_tostr_s(&id)));
	}
	return result == GIT_ITEROVER || libgit_check(result, error, "cannot walk %s", notation);
}

GPtrArray *range_resolve(const char *folder, const char *notation, guint most, GError **error)
{
	g_autoptr(git_repository) repository = libgit_open(folder, error);
	if (!repository)
		return NULL;
	g_autoptr(GPtrArray) hashes = g_ptr_array_new_with_free_func(g_free);
	if (strstr(notation, ".."))
		return add_range(repository, notation, most, hashes, error) ? g_steal_pointer(&hashes)
		                                                            : NULL;
	git_oid id;
	if (!find_side(repository, notation, &id, error))
		return NULL;
	g_ptr_array_add(hashes, g_strdup(git_oid_tostr_s(&id)));
	return g_steal_pointer(&hashes);
}
