#include "history/line.h"

#include "history/ancestry.h"
#include "store/branches.h"

#include <inttypes.h>

/* How far peers are looked for among the project's latest arrivals. */
#define ARRIVALS_FOR_PEERS 200
#define LAST_RANK (1 << 20)

BranchName branch_name_of_lane(const char *lane)
{
	int64_t pull = lane && *lane == '#' ? build_id_parse(lane + 1) : 0;
	return (BranchName){ pull ? NULL : lane, pull };
}

char *branch_name_to_lane(BranchName name)
{
	return name.pull ? g_strdup_printf("#%" PRId64, name.pull) : g_strdup(name.branch);
}

static void line_commit_free(void *commit)
{
	g_ptr_array_unref(((LineCommit *)commit)->runs);
	g_free(commit);
}

static BranchLine *new_empty(CommitGraph *graph, BranchName name)
{
	BranchLine *line = g_new0(BranchLine, 1);
	line->graph = graph;
	line->name = name;
	line->commits = g_ptr_array_new_with_free_func(line_commit_free);
	return line;
}

void branch_line_free(BranchLine *line)
{
	g_ptr_array_unref(line->commits);
	g_free(line);
}

/* Takes `runs`. */
static LineCommit *add_commit(BranchLine *line, Node *node, GPtrArray *runs)
{
	if (!runs->len) {
		g_ptr_array_unref(runs);
		return NULL;
	}

	LineCommit *commit = g_new0(LineCommit, 1);
	*commit = (LineCommit){ .node = node, .runs = runs, .in_queue = true };
	FOR_EACH (const Run *, run, runs)
		commit->in_queue &= run->kind == RUN_QUEUE;
	g_ptr_array_add(line->commits, commit);
	return commit;
}

static GPtrArray *runs_on_main(CommitGraph *graph, Node *node)
{
	GPtrArray *chosen = g_ptr_array_new();
	const GPtrArray *runs = node_runs(graph, node);
	FOR_EACH (Run *, run, runs)
		if (run_is_on_main(node, run))
			g_ptr_array_add(chosen, run);
	return chosen;
}

/* The second parent of a merge may lead to commits that were the main branch once: `git pull` makes
 * such a merge, and a pull request may bring back what a forced push has dropped. Their builds are
 * the branch's too. */
static void add_side_commits(BranchLine *line, Node *merge, GHashTable *seen, guint most)
{
	CommitGraph *graph = line->graph;
	Node *node = node_parent(graph, merge, 1);
	for (; node && !node->has_place; node = node_older(graph, node)) {
		if (g_hash_table_size(seen) >= most || !g_hash_table_add(seen, node))
			break;
		if (node_is_in_lane(graph, node, commit_graph_main_lane(graph)))
			add_commit(line, node, runs_on_main(graph, node));
		add_side_commits(line, node, seen, most);
	}
}

static int64_t first_build(const LineCommit *commit)
{
	int64_t first = INT64_MAX;
	FOR_EACH (const Run *, run, commit->runs)
		first = MIN(first, run->build);
	return first;
}

/* A commit of a side may be far older than its merge, so it moves down past those built later. */
static void put_sides_in_place(BranchLine *line, GHashTable *sides)
{
	LineCommit **commits = (LineCommit **)line->commits->pdata;
	for (guint from = line->commits->len; from-- > 0;) {
		LineCommit *commit = commits[from];
		if (!g_hash_table_contains(sides, commit->node))
			continue;

		guint to = from;
		for (; to + 1 < line->commits->len && first_build(commits[to + 1]) > first_build(commit);
		     to++)
			commits[to] = commits[to + 1];
		commits[to] = commit;
	}
}

static void fill_main(BranchLine *line, Node *start, guint most)
{
	CommitGraph *graph = line->graph;
	Node *head = start ? start : commit_graph_head(graph);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) sides = g_hash_table_new(NULL, NULL);
	for (Node *node = head; node && g_hash_table_size(seen) < most;
	     node = node_older(graph, node)) {
		if (!g_hash_table_add(seen, node))
			break;
		if (!g_hash_table_contains(sides, node))
			add_commit(line, node, runs_on_main(graph, node));
		add_side_commits(line, node, sides, most);
	}
	put_sides_in_place(line, sides);

	line->newest = line->commits->len ? line->commits->pdata[0] : NULL;
	if (head && line->newest && line->newest->node != head)
		line->unbuilt_head = head->hash;
}

/* A branch's pushes go to its pull request's lane once that is known. The request's merges speak
 * for the branch only at a commit where nothing else does. */
static GPtrArray *runs_in_lanes(BranchLine *line, Node *node, const char *lane, int64_t pull)
{
	g_autoptr(GPtrArray) merges = g_ptr_array_new();
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	const GPtrArray *runs = node_runs(line->graph, node);
	FOR_EACH (Run *, run, runs) {
		bool of_pull = pull && run->pull == pull;
		if (run->lane == lane || (of_pull && run->kind == RUN_COMMIT))
			g_ptr_array_add(chosen, run);
		else if (of_pull && run->kind == RUN_MERGE)
			g_ptr_array_add(merges, run);
	}
	return chosen->len ? g_steal_pointer(&chosen) : g_steal_pointer(&merges);
}

static int compare_turns(const void *left, const void *right)
{
	int64_t a = (*(Arrival *const *)left)->turn, b = (*(Arrival *const *)right)->turn;
	return (a < b) - (a > b);
}

static void add_lane_commits(BranchLine *line, const char *lane, guint most)
{
	CommitGraph *graph = line->graph;
	int64_t pull = line->name.pull ? 0
	                               : branches_find_pull(commit_graph_db(graph),
	                                                    commit_graph_project(graph), lane);
	g_autoptr(GPtrArray) arrivals = g_ptr_array_new();
	g_ptr_array_extend(arrivals, (GPtrArray *)commit_graph_lane(graph, lane, (int)most), NULL,
	                   NULL);
	if (pull) {
		g_autofree char *other = branch_name_to_lane((BranchName){ .pull = pull });
		g_ptr_array_extend(arrivals, (GPtrArray *)commit_graph_lane(graph, other, (int)most), NULL,
		                   NULL);
		g_ptr_array_sort(arrivals, compare_turns);
	}

	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	FOR_EACH (const Arrival *, arrival, arrivals) {
		Node *node = commit_graph_get(graph, arrival->node);
		if (node && g_hash_table_add(seen, node))
			add_commit(line, node, runs_in_lanes(line, node, lane, pull));
	}
}

static LineCommit *find_commit(const BranchLine *line, const char *hash)
{
	FOR_EACH (LineCommit *, commit, line->commits)
		if (build_same_commit(commit->node->hash, hash))
			return commit;
	return NULL;
}

/* The commit that was built last, unless it is an ancestor of another. Those that were built before
 * the repository or the forge named `tip`, or lead to it, cannot be later than that. */
static LineCommit *find_latest(const BranchLine *line, BranchTip tip)
{
	Node *tip_node = commit_graph_find(line->graph, tip.hash);
	g_autoptr(Ancestry) passed = ancestry_new(line->graph, tip_node);
	LineCommit *latest = NULL;
	FOR_EACH (LineCommit *, commit, line->commits) {
		if (commit->in_queue || first_build(commit) <= tip.last_build ||
		    ancestry_has(passed, commit->node))
			continue;
		if (!latest || ancestry_leads_to(line->graph, latest->node, commit->node))
			latest = commit;
	}
	return latest;
}

/* Sets `newest` and `unbuilt_head`. Returns the head, if it is a stored commit. */
static Node *find_head(BranchLine *line, BranchTip tip)
{
	line->newest = find_latest(line, tip);
	if (!line->newest)
		line->newest = find_commit(line, tip.hash);
	if (line->newest || !tip.hash)
		return line->newest ? line->newest->node : NULL;

	line->unbuilt_head = tip.hash;
	line->newest = find_latest(line, (BranchTip){ 0 });
	return commit_graph_find(line->graph, tip.hash);
}

static int compare_ranks(const void *left, const void *right, void *ranks)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(ranks, *(void *const *)left)) -
	       GPOINTER_TO_INT(g_hash_table_lookup(ranks, *(void *const *)right));
}

/* First come the queue's commits that were made of the newest one, then that one and its ancestors
 * from near to far, and then the rest as they were built. */
static void put_in_order(BranchLine *line, Node *head)
{
	g_autoptr(Ancestry) kept = ancestry_new(line->graph, head);
	g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
	bool newest_was_passed = false;
	FOR_EACH (LineCommit *, commit, line->commits) {
		int distance = ancestry_distance(kept, commit->node);
		int rank = distance >= 0 ? distance + 1 : LAST_RANK;

		if (commit == line->newest) {
			rank = 0;
			newest_was_passed = true;
		} else if (commit->in_queue) {
			commit->dropped = newest_was_passed;
			rank = commit->dropped ? LAST_RANK : -1;
		} else if (head && head->was_read && commit->node->was_read) {
			commit->dropped = !ancestry_has(kept, commit->node);
		} else {
			commit->dropped = !newest_was_passed;
		}
		g_hash_table_insert(ranks, commit, GINT_TO_POINTER(rank));
	}
	g_ptr_array_sort_with_data(line->commits, compare_ranks, ranks);
}

static void fill_lane(BranchLine *line, Node *start, guint most)
{
	g_autofree char *name = branch_name_to_lane(line->name);
	const char *lane = commit_graph_intern(line->graph, name);
	add_lane_commits(line, lane, most);

	BranchTip tip = start ? (BranchTip){ .hash = start->hash, .last_build = INT64_MAX }
	                      : branches_get_tip(line->graph, lane);
	put_in_order(line, find_head(line, tip));
	if (!line->newest && line->commits->len)
		line->newest = line->commits->pdata[0]; /* only a merge queue has built it */
}

BranchLine *branch_line_new(CommitGraph *graph, BranchName name, Node *start, guint most)
{
	const char *main_name = commit_graph_main_name(graph);
	const char *branch = name.pull ? NULL : build_normal_branch(name.branch);
	BranchLine *line =
		new_empty(graph, (BranchName){ commit_graph_intern(graph, branch), name.pull });
	line->is_main = !name.pull && (!branch || !*branch || g_str_equal(branch, main_name));

	if (line->is_main) {
		line->name.branch = main_name;
		fill_main(line, start, most);
	} else {
		fill_lane(line, start, most);
	}
	return line;
}

static GPtrArray *runs_of_peer(const BranchLine *line, Node *node, const char *lane)
{
	GPtrArray *chosen = g_ptr_array_new();
	const GPtrArray *runs = node_runs(line->graph, node);
	FOR_EACH (Run *, run, runs) {
		bool is_alike = line->name.pull ? run->pull && run->kind != RUN_QUEUE
		                                : run->kind == RUN_COMMIT && !run_is_on_main(node, run);
		if (run->lane == lane && is_alike)
			g_ptr_array_add(chosen, run);
	}
	return chosen;
}

BranchLine *branch_line_of_peers(const BranchLine *line, guint most)
{
	CommitGraph *graph = line->graph;
	BranchLine *peers = new_empty(graph, (BranchName){ 0 });
	const Run *own = line->newest->runs->pdata[0];
	const GPtrArray *latest = commit_graph_lane(graph, own->lane, 1);
	int64_t before = latest->len ? ((const Arrival *)latest->pdata[0])->id : INT64_MAX;

	const GPtrArray *arrivals = commit_graph_arrivals(graph, before, ARRIVALS_FOR_PEERS);
	FOR_EACH (const Arrival *, arrival, arrivals) {
		const char *lane = arrival->lane;
		if (lane == own->lane || lane == commit_graph_main_lane(graph) || !*lane)
			continue;

		Node *node = commit_graph_get(graph, arrival->node);
		if (node && add_commit(peers, node, runs_of_peer(line, node, lane)) &&
		    peers->commits->len == most)
			break;
	}
	return peers;
}
