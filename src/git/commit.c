#include "git/commit.h"

#include "git/difference.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference_iterator, git_reference_iterator_free)

static char *as_utf8(const git_commit *commit, const char *text)
{
	const char *encoding = git_commit_message_encoding(commit);
	char *converted = encoding ? g_convert(text, -1, "UTF-8", encoding, NULL, NULL, NULL) : NULL;
	return converted ? converted : g_utf8_make_valid(text, -1);
}

static void read_files(Commit *commit, const git_commit *object)
{
	g_autoptr(git_commit) parent = NULL;
	g_autoptr(git_tree) before = NULL;
	g_autoptr(git_tree) after = NULL;
	bool has_parent = commit->parents->len > 0;
	if (git_commit_tree(&after, object) != 0 ||
	    (has_parent &&
	     (git_commit_parent(&parent, object, 0) != 0 || git_commit_tree(&before, parent) != 0))) {
		commit->files_truncated = true; /* the edge of a shallow clone */
		return;
	}
	commit->files_truncated = !difference_list(before, after, COMMIT_MAX_FILES, commit->files);
	strings_sort(commit->files);
}

/* From the header's text: libgit2 1.7 and later hide the parents at the edge of a shallow clone. */
static void read_parents(Commit *commit, const git_commit *object)
{
	g_auto(GStrv) lines = g_strsplit(git_commit_raw_header(object), "\n", -1);
	for (char **line = lines + 1; *line && g_str_has_prefix(*line, "parent "); line++)
		g_ptr_array_add(commit->parents, g_strdup(*line + strlen("parent ")));
}

static Commit *describe(git_commit *object)
{
	Commit *commit = g_new0(Commit, 1);
	const char *subject = git_commit_summary(object);
	commit->hash = g_strdup(git_oid_tostr_s(git_commit_id(object)));
	commit->subject = as_utf8(object, subject ? subject : "");
	commit->author = as_utf8(object, git_commit_author(object)->name);
	commit->time = git_commit_time(object);
	commit->parents = g_ptr_array_new_with_free_func(g_free);
	commit->files = g_ptr_array_new_with_free_func(g_free);
	read_parents(commit, object);
	read_files(commit, object);
	return commit;
}

Commit *commit_read(const char *repository, const char *revision, GError **error)
{
	g_autoptr(git_repository) opened = libgit_open(repository, error);
	g_autoptr(git_commit) object = opened ? libgit_find_commit(opened, revision, error) : NULL;
	return object ? describe(object) : NULL;
}

GPtrArray *commit_read_ancestry(const char *repository, const char *revision, guint most,
                                bool (*is_known)(const char *hash, void *data), void *data)
{
	GPtrArray *commits = g_ptr_array_new_with_free_func((GDestroyNotify)commit_free);
	g_autoptr(git_repository) opened = libgit_open(repository, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) stack = g_ptr_array_new();
	g_ptr_array_add(stack, (char *)revision);
	while (opened && stack->len && commits->len < most) {
		const char *next = g_ptr_array_steal_index(stack, stack->len - 1);
		g_autoptr(git_commit) object = libgit_find_commit(opened, next, NULL);
		if (!object)
			continue;
		Commit *commit = describe(object);
		g_ptr_array_add(commits, commit);
		for (guint i = commit->parents->len; i-- > 0;) {
			char *parent = commit->parents->pdata[i];
			if (g_hash_table_add(seen, parent) && !is_known(parent, data))
				g_ptr_array_add(stack, parent);
		}
	}
	return commits;
}

static char *branch_behind(git_repository *repository, const char *link, const char *prefix)
{
	g_autoptr(git_reference) reference = NULL;
	if (git_reference_lookup(&reference, repository, link) != 0)
		return NULL;
	const char *target = git_reference_symbolic_target(reference);
	return target && g_str_has_prefix(target, prefix) ? g_strdup(target + strlen(prefix)) : NULL;
}

char *commit_default_branch(const char *repository)
{
	g_autoptr(git_repository) opened = libgit_open(repository, NULL);
	if (!opened)
		return NULL;
	if (git_repository_is_bare(opened))
		return branch_behind(opened, "HEAD", "refs/heads/");
	return branch_behind(opened, "refs/remotes/origin/HEAD", "refs/remotes/origin/");
}

void commit_free(Commit *commit)
{
	g_ptr_array_unref(commit->parents);
	g_ptr_array_unref(commit->files);
	g_free(commit->hash);
	g_free(commit->subject);
	g_free(commit->author);
	g_free(commit);
}

bool commit_is_hash(const char *text)
{
	size_t digits = text ? strspn(text, "0123456789abcdefABCDEF") : 0;
	return digits >= 7 && digits <= 64 && !text[digits];
}

bool commit_exists(const char *repository, const char *revision)
{
	g_autoptr(git_repository) opened = libgit_open(repository, NULL);
	g_autoptr(git_commit) commit = opened ? libgit_find_commit(opened, revision, NULL) : NULL;
	return commit != NULL;
}

static GArray *find_tips(git_repository *repository, const char *glob)
{
	GArray *tips = g_array_new(false, false, sizeof(git_oid));
	g_autoptr(git_reference_iterator) references = NULL;
	if (git_reference_iterator_glob_new(&references, repository, glob) != 0)
		return tips;
	for (const char *name; git_reference_next_name(&name, references) == 0;) {
		g_autoptr(git_commit) tip = libgit_find_commit(repository, name, NULL);
		if (tip)
			g_array_append_vals(tips, git_commit_id(tip), 1);
	}
	return tips;
}

bool commit_is_reachable(const char *repository, const char *revision, const char *reference_glob)
{
	g_autoptr(git_repository) opened = libgit_open(repository, NULL);
	g_autoptr(git_commit) commit = opened ? libgit_find_commit(opened, revision, NULL) : NULL;
	if (!commit)
		return false;

	/* If any tip leads to the commit, it is its own merge base with them. */
	g_autoptr(GArray) ids = find_tips(opened, reference_glob);
	g_array_prepend_vals(ids, git_commit_id(commit), 1);
	git_oid base;
	return git_merge_base_many(&base, opened, ids->len, (void *)ids->data) == 0 &&
	       git_oid_equal(&base, git_commit_id(commit));
}

bool commit_is_plain_merge(const char *repository, const char *revision)
{
	g_autoptr(git_repository) opened = libgit_open(repository, NULL);
	g_autoptr(git_commit) merge = opened ? libgit_find_commit(opened, revision, NULL) : NULL;
	g_autoptr(git_commit) ours = NULL;
	g_autoptr(git_commit) theirs = NULL;
	g_autoptr(git_index) merged = NULL;
	git_oid tree;
	return merge && git_commit_parentcount(merge) == 2 && git_commit_parent(&ours, merge, 0) == 0 &&
	       git_commit_parent(&theirs, merge, 1) == 0 &&
	       git_merge_commits(&merged, opened, ours, theirs, NULL) == 0 &&
	       git_index_write_tree_to(&tree, merged, opened) == 0 &&
	       git_oid_equal(&tree, git_commit_tree_id(merge));
}
