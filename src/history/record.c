#include "history/history.h"

#include "history/line.h"
#include "store/branches.h"
#include "store/commit_graph.h"
#include "store/commits.h"

#include <inttypes.h>

#define MOST_COMMITS_READ 1000

/* A checkout has the origin's branch, which may be ahead of its own or behind it. */
static const char *const branch_folders[] = { "refs/heads/", "refs/remotes/origin/" };

typedef struct {
	Store *store;
	const char *project, *repository;
	RepositoryState state;
} Source;

static bool was_read(const char *hash, void *data)
{
	const Source *source = data;
	g_autoptr(Db) db = store_read(source->store);
	return commits_was_read(db, source->project, hash);
}

/* Stores a commit and its new ancestors, and adds its whole hash to `hashes`, if git has it. */
static bool import(Source *source, const char *revision, GPtrArray *hashes, GError **error)
{
	g_autoptr(GPtrArray) commits =
		commit_read_ancestry(source->repository, revision, MOST_COMMITS_READ, was_read, source);
	if (!commits->len)
		return true;
	const Commit *first = commits->pdata[0];
	if (hashes)
		g_ptr_array_add(hashes, g_strdup(first->hash));
	g_autoptr(Db) db = store_write_lazily(source->store);
	for (guint i = commits->len; i-- > 0;)
		commits_put(db, source->project, commits->pdata[i]);
	return db_commit(db, error);
}

static bool has_branch(const char *repository, const char *name)
{
	for (size_t i = 0; name && i < G_N_ELEMENTS(branch_folders); i++) {
		g_autofree char *reference = g_strconcat(branch_folders[i], name, NULL);
		if (commit_exists(repository, reference))
			return true;
	}
	return false;
}

/* A CI checkout often has no branch at all, and then the names of the builds' branches decide. */
static char *find_main_branch(const Source *source, const Build *build)
{
	static const char *const usual[] = { "main", "master", "develop", "trunk", NULL };
	g_autofree char *name = commit_default_branch(source->repository);
	if (has_branch(source->repository, name))
		return g_steal_pointer(&name);
	g_autoptr(Db) db = store_read(source->store);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, source->project);
	const char *so_far = commit_graph_main_name(graph);
	if (commit_graph_top(graph) && g_strv_contains(usual, so_far))
		return g_strdup(so_far);
	for (const char *const *each = usual; *each; each++)
		if (has_branch(source->repository, *each) || g_strcmp0(build->branch, *each) == 0)
			return g_strdup(*each);
	return g_strdup(so_far);
}

static void place_build(Db *db, const Build *build, const char *hash, bool has_tips)
{
	commits_resolve(db, build->project, build->commit, hash);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, build->project);
	const char *lane = commit_graph_main_lane(graph);
	const Node *node = commit_graph_find(graph, hash);
	/* A build that names no branch says nothing against a repository that has one. */
	if (node && node_is_in_lane(graph, node, lane) && (*lane || !has_tips))
		commits_advance_main(db, build->project, hash, true);
	commits_settle_arrivals(db, build->project, hash, lane);
}

/* The names that the build's pull request or branch may have in a mirror, the surest first. */
static GPtrArray *list_references(const Build *build)
{
	GPtrArray *references = g_ptr_array_new_with_free_func(g_free);
	if (build->pull) {
		g_ptr_array_add(references, g_strdup_printf("refs/pull/%" PRId64 "/head", build->pull));
		g_ptr_array_add(references,
		                g_strdup_printf("refs/merge-requests/%" PRId64 "/head", build->pull));
	}
	if (build->branch && !build->fork)
		g_ptr_array_add(references, g_strconcat("refs/heads/", build->branch, NULL));
	return references;
}

static char *find_own_reference(const char *repository, const Build *build)
{
	g_autoptr(GPtrArray) references = list_references(build);
	FOR_EACH (const char *, reference, references)
		if (commit_exists(repository, reference))
			return g_strdup(reference);
	return NULL;
}

bool history_is_at_tip(const char *repository, const Build *build)
{
	g_autofree char *reference = find_own_reference(repository, build);
	g_autoptr(Commit) tip = reference ? commit_read(repository, reference, NULL) : NULL;
	return !reference || (tip && build_same_commit(tip->hash, build->commit));
}

/* Where a branch other than the main one is. A merge queue's build says nothing of that. */
static bool import_own_tip(Source *source, const Build *build, const char *main_branch,
                           GPtrArray *hashes, GError **error)
{
	if (source->state != REPOSITORY_CURRENT || build->event == EVENT_QUEUE)
		return true;

	g_autofree char *reference = find_own_reference(source->repository, build);
	g_autofree char *of_main = g_strconcat("refs/heads/", main_branch, NULL);
	return !reference || g_str_equal(reference, of_main) ||
	       import(source, reference, hashes, error);
}

static bool import_main_tips(Source *source, const char *main_branch, GPtrArray *tips,
                             GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(branch_folders); i++) {
		g_autofree char *reference = g_strconcat(branch_folders[i], main_branch, NULL);
		if (!import(source, reference, tips, error))
			return false;
	}
	return true;
}

/* A checkout that is merely behind has never seen the branch's top. */
static bool shows_push_back(const Source *source, const Build *build, const GPtrArray *tips)
{
	FOR_EACH (const char *, tip, tips)
		if (!build_same_commit(tip, build->commit))
			return false;

	g_autoptr(Db) db = store_read(source->store);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, source->project);
	const Node *top = commit_graph_top(graph);
	return top && commit_exists(source->repository, top->hash);
}

static bool settles_main(const Source *source, const Build *build, const char *main_branch,
                         const GPtrArray *tips)
{
	if (!tips->len || build->pull || build->fork || g_strcmp0(build->branch, main_branch) != 0)
		return false;
	if (source->state == REPOSITORY_CHECKOUT)
		return shows_push_back(source, build, tips);
	return source->state == REPOSITORY_CURRENT;
}

static void settle_main(Db *db, const Source *source, const char *name, const char *tip,
                        int64_t last_build)
{
	commits_cut_main(db, source->project, tip, last_build);
	branches_put_tip(db, source->project, name, tip, last_build);
}

static bool read_repository(Source *source, const Build *build, const char *main_branch,
                            GError **error)
{
	g_autoptr(GPtrArray) built = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) tips = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) own_tips = g_ptr_array_new_with_free_func(g_free);
	if (!import(source, build->commit, built, error) ||
	    (commit_is_hash(build->built_commit) &&
	     !import(source, build->built_commit, NULL, error)) ||
	    !import_main_tips(source, main_branch, tips, error) ||
	    !import_own_tip(source, build, main_branch, own_tips, error))
		return false;
	bool is_sure = settles_main(source, build, main_branch, tips);

	g_autoptr(Db) db = store_write_lazily(source->store);
	commits_name_main_branch(db, build->project, main_branch);
	FOR_EACH (const char *, hash, built)
		place_build(db, build, hash, tips->len > 0);
	FOR_EACH (const char *, tip, tips)
		commits_advance_main(db, build->project, tip, false);
	if (is_sure)
		settle_main(db, source, main_branch, tips->pdata[0], build->id);

	g_autofree char *lane = branch_name_to_lane((BranchName){ build->branch, build->pull });
	FOR_EACH (const char *, tip, own_tips)
		branches_put_tip(db, build->project, lane, tip, build->id);
	builds_touch(db, build->id);
	return db_commit(db, error);
}

static char *stored_main_branch(const Source *source)
{
	g_autoptr(Db) db = store_read(source->store);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, source->project);
	return g_strdup(commit_graph_main_name(graph));
}

bool history_follow_main(Store *store, const char *project, const char *mirror, int64_t last_build,
                         GError **error)
{
	Source source = { store, project, mirror, REPOSITORY_CURRENT };
	g_autofree char *name = stored_main_branch(&source);
	g_autoptr(GPtrArray) tips = g_ptr_array_new_with_free_func(g_free);
	if (!import_main_tips(&source, name, tips, error))
		return false;

	g_autoptr(Db) db = store_write_lazily(store);
	FOR_EACH (const char *, tip, tips) {
		commits_advance_main(db, project, tip, false);
		settle_main(db, &source, name, tip, last_build);
	}
	return db_commit(db, error);
}

/* NULL if the lane has no build, or is the main branch. */
static Build *find_newest_build(const Source *source, BranchName name)
{
	g_autoptr(Db) db = store_read(source->store);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, source->project);
	g_autoptr(BranchLine) line = branch_line_new(graph, name, NULL, LINE_MAX_COMMITS);
	if (line->is_main || !line->newest)
		return NULL;

	const Run *run = line->newest->runs->pdata[0];
	return builds_get(db, run->build);
}

bool history_follow_lane(Store *store, const char *project, const char *lane, const char *mirror,
                         int64_t last_build, GError **error)
{
	Source source = { store, project, mirror, REPOSITORY_CURRENT };
	BranchName name = branch_name_of_lane(lane);
	g_autoptr(Build) build = find_newest_build(&source, name);
	if (!build)
		return true;

	/* A branch's own reference counts, even where its builds name a pull request. */
	if (!name.pull)
		build->pull = 0;
	g_autofree char *main_branch = stored_main_branch(&source);
	g_autoptr(GPtrArray) tips = g_ptr_array_new_with_free_func(g_free);
	if (!import_own_tip(&source, build, main_branch, tips, error))
		return false;

	g_autoptr(Db) db = store_write_lazily(store);
	FOR_EACH (const char *, tip, tips)
		branches_put_tip(db, project, lane, tip, last_build);
	return db_commit(db, error);
}

bool history_record(Store *store, int64_t id, const char *repository, RepositoryState state,
                    const char *main_branch, GError **error)
{
	g_autoptr(Db) db = store_read(store);
	g_autoptr(Build) build = builds_get(db, id);
	if (!build || !repository)
		return db_check(db, error);
	g_clear_pointer(&db, db_end);

	/* This also keeps out a checkout of some other project. */
	if (!commit_is_hash(build->commit) || !commit_exists(repository, build->commit))
		return true;
	Source source = { store, build->project, repository, state };
	g_autofree char *name = main_branch ? g_strdup(main_branch) : find_main_branch(&source, build);
	return read_repository(&source, build, name, error);
}
