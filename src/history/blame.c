/* A change is blamed only if the base that it was built on is known to be without the cause:
 *
 *     main     a ok --- b CAUSE --- c ok --- d not built
 *     change    \ p      \ q         \ r      \ s
 *
 * If all four fail with it, it is p's and r's own, and q has it from a base that is fixed since.
 * For s nobody knows, unless s touched the files that the cause involves and d did not. */
#include "history/blame.h"

#include "history/ancestry.h"
#include "history/suspect.h"
#include "store/causes.h"
#include "store/times.h"

/* A cause is known to be flaky if it was so on the main branch, this long before or after. */
#define FLAKY_SECONDS (30 * DAY_SECONDS)
#define OCCURRENCES_FOR_FLAKY 200
/* How many of the main branch's earlier heads are read, for what a `git pull` or a forced push has
 * taken off its first-parent line. */
#define EARLIER_HEADS 20
/* How many commits a forced push is taken to drop at most. */
#define MOST_DROPPED_COMMITS 60
/* A test that fails this often in a row is broken, whatever its past. */
#define FAILURES_PAST_CHANCE 3

const char *blame_name(Blame blame)
{
	static const char *const names[] = {
		NULL, "unknown", "this-change", "base", "flaky", "machine"
	};
	return names[blame];
}

/* A run on a branch or a pull request. */
typedef struct {
	CommitGraph *graph;
	const Run *run;
	const char *base_name;
	bool targets_main;
	Ancestry *on_main; /* what the main branch has held up to the time of the run */
} Change;

/* The latest first. None holds `own`, as one would if that was built again after it had landed. */
static GPtrArray *list_earlier_heads(CommitGraph *graph, const Node *own, const Run *run, int most)
{
	GPtrArray *heads = g_ptr_array_new();
	const GPtrArray *arrivals =
		commit_graph_lane_at(graph, commit_graph_main_lane(graph), run->job_time, most);
	FOR_EACH (const Arrival *, arrival, arrivals) {
		Node *head = commit_graph_get(graph, arrival->node);
		if (head && head->was_read && !ancestry_leads_to(graph, own, head))
			g_ptr_array_add(heads, head);
	}
	return heads;
}

static bool is_of_base(const Change *change, const Node *node)
{
	CommitGraph *graph = change->graph;
	bool is_shared = node_is_on_main(graph, node) || ancestry_has(change->on_main, node) ||
	                 (!change->targets_main && node_is_in_lane(graph, node, change->base_name));

	/* A pull request's commits stay its own when they have landed. */
	return is_shared && !(change->run->pull && node_is_in_lane(graph, node, change->run->lane));
}

static bool is_own(const Node *node, void *change)
{
	return !is_of_base(change, node);
}

/* The newest commit of the base among the ancestors, through merges too. */
static Node *find_fork_point(const Change *change, Node *start)
{
	Node *best = NULL;
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	g_ptr_array_add(queue, start);
	FOR_EACH (Node *, node, queue) {
		if (is_of_base(change, node)) {
			bool both_placed = best && best->has_place && node->has_place;
			if (!best || (both_placed ? node->place > best->place : node->time > best->time))
				best = node;
			continue;
		}

		for (guint i = 0; i < MAX(node->parents->len, 1) && queue->len < STREAK_MAX_COMMITS; i++) {
			Node *parent =
				i ? node_parent(change->graph, node, i) : node_older(change->graph, node);
			if (parent)
				array_add_once(queue, parent);
		}
	}
	return best;
}

/* The other parent of the merge that CI built, if a repository had that merge. */
static Node *find_merged_base(CommitGraph *graph, Node *node, const Run *run)
{
	Node *merge = run->test_merge ? commit_graph_find(graph, run->test_merge) : NULL;
	if (!run->test_merge && run->kind == RUN_QUEUE)
		merge = node;
	if (!merge || !merge->was_read)
		return NULL;

	Node *first = node_parent(graph, merge, 0);
	return first == node ? node_parent(graph, merge, 1) : first;
}

static bool was_there_for(CommitGraph *graph, Node *node, const Run *run)
{
	if (node->was_read && node->time != run->job_time)
		return node->time < run->job_time;

	const GPtrArray *runs = node_runs(graph, node);
	return runs->len && run_is_before(runs->pdata[runs->len - 1], run);
}

/* CI builds a pull request merged into the main branch as it was then. Where that merge is not
 * known, it is taken to be the last commit before the build that does not hold the request. */
static Node *guess_merged_base(CommitGraph *graph, Node *node, const Run *run, Node *fork_point)
{
	/* Without a repository, the order of arrival is all that there is to walk along. */
	const char *main_lane = commit_graph_main_lane(graph);
	if (!fork_point->was_read) {
		const GPtrArray *last = commit_graph_lane_at(graph, main_lane, run->job_time, 1);
		Node *head = last->len ? commit_graph_get(graph, ((Arrival *)last->pdata[0])->node) : NULL;
		if (head && head != node && was_there_for(graph, head, run))
			return head;
	}

	Node *landing = node;
	for (int i = 0; landing && !landing->has_place && i < STREAK_MAX_COMMITS; i++)
		landing = node_newer(graph, landing);

	/* A forced push may have taken the fork point off the main branch. */
	Node *base = fork_point;
	while (!node_is_on_main(graph, base) && node_older(graph, base))
		base = node_older(graph, base);

	for (int i = 0; i < STREAK_MAX_COMMITS; i++) {
		Node *next = node_newer(graph, base);
		if (!next || next == landing || !was_there_for(graph, next, run))
			break;
		base = next;
	}
	return base;
}

/* The commits of the base that a run may have been built on. */
typedef struct {
	Node *likely; /* NULL if it has none */
	Node *newest, *oldest;
	bool is_guessed;  /* CI built a merge with the main branch, and we do not know which */
	Node *last_built; /* the main branch's head by its builds, where the merge is only guessed */
} BaseRange;

static BaseRange find_base(const Change *change, Node *node, const Run *run)
{
	Node *merged = find_merged_base(change->graph, node, run);
	Node *fork_point = merged ? merged : find_fork_point(change, node);
	BaseRange range = { .likely = fork_point, .newest = fork_point, .oldest = fork_point };

	bool may_be_merge = run->kind != RUN_COMMIT || (run->pull && run->event == EVENT_UNKNOWN);
	if (!merged && fork_point && may_be_merge && change->targets_main) {
		range.is_guessed = true;
		range.newest = guess_merged_base(change->graph, node, run, fork_point);
		g_autoptr(GPtrArray) heads = list_earlier_heads(change->graph, node, run, 1);
		if (heads->len && !ancestry_leads_to(change->graph, heads->pdata[0], range.newest))
			range.last_built = heads->pdata[0];
	}
	if (run->kind != RUN_COMMIT)
		range.likely = range.newest;
	return range;
}

/* What the base says of the cause. */
typedef struct {
	Sighting bad; /* its `run` is NULL unless the base has it */
	Node *good, *unseen;
	bool is_certain;
	GPtrArray *unbuilt; /* of Node: those that may have brought it, for all that the builds say */
} BaseView;

/* Where the merge is only guessed, the base may have been mended while the job ran. So only a pass
 * from before the job's end shows that an earlier break had no part in it. */
static Sighting find_bad_in_range(Search search, BaseRange range)
{
	const Run *run = search.last.run;
	Node *node = range.newest;
	for (int i = 0; node && node != range.oldest && i < STREAK_MAX_COMMITS; i++) {
		Sight sight = search_look(&search, node);
		if (sight == SIGHT_BAD)
			return search.last;
		if (sight >= SIGHT_ABSENT && run_is_before(search.pass, run))
			return (Sighting){ 0 };
		node = node_older(search.graph, node);
	}

	bool is_bad = node && search_look(&search, node) == SIGHT_BAD;
	return is_bad ? search.last : (Sighting){ 0 };
}

/* `cleared` is a commit of the base on which the change itself has passed, or NULL. */
static void look_at_base(Search search, BaseRange range, const Node *cleared, BaseView *view)
{
	if (range.likely == cleared && range.newest == cleared && !range.last_built)
		return;
	view->bad = find_bad_in_range(search, range);
	if (!view->bad.run && range.last_built)
		view->bad = find_bad_in_range(search, (BaseRange){ .newest = range.last_built });

	Node *node = range.likely;
	for (int i = 0; node && !view->bad.run && i < STREAK_MAX_COMMITS; i++) {
		Sight sight = node == cleared ? SIGHT_ABSENT : search_look(&search, node);
		if (sight == SIGHT_BAD) {
			view->bad = search.last;
		} else if (sight >= SIGHT_ABSENT) {
			*(sight == SIGHT_GOOD ? &view->good : &view->unseen) = node;
			view->is_certain = true;
			return;
		} else if (sight == SIGHT_OTHER_CAUSES && !view->unseen) {
			view->unseen = node;
		}

		g_ptr_array_add(view->unbuilt, node);
		node = node_older(search.graph, node);
	}
}

static Standing standing_of(const Trail *back, const Node *node)
{
	if (back->bad != node)
		return STANDING_ONGOING;
	return back->good || back->unseen ? STANDING_NEW : STANDING_UNKNOWN;
}

static void follow_main(Search search, Streak *streak)
{
	streak->back = streak_trace_back(search, NULL);
	streak->on = streak_trace_on(search);
	streak->standing = standing_of(&streak->back, search.last.node);
}

/* Whether the change touched the cause's files, and no commit of the base in question did. */
static bool files_point_at_change(const Search *search, const Trail *own, const GPtrArray *unbuilt)
{
	g_autoptr(cJSON) cause = causes_get_json(commit_graph_db(search->graph), search->hit->failure);
	Suspect ours = suspect_find(search->graph, own->suspects, cause);
	g_autoptr(GPtrArray) our_files = ours.files;
	if (!our_files->len)
		return false;

	Suspect theirs = suspect_find(search->graph, unbuilt, cause);
	g_autoptr(GPtrArray) their_files = theirs.files;
	return !their_files->len;
}

static void leave_unblamed(Streak *streak)
{
	streak->blame = BLAME_UNKNOWN;
	g_ptr_array_set_size(streak->back.suspects, 0);
}

static void blame_own_commits(const Search *search, const BaseView *base, Streak *streak)
{
	Trail *back = &streak->back;
	if (!back->is_certain) {
		back->good = base->good;
		back->unseen = back->unseen && !base->is_certain ? back->unseen : base->unseen;
		back->is_certain = base->is_certain;
	}
	streak->standing = standing_of(back, search->last.node);

	/* What an unknown queue had ahead of the request may be at fault as well. */
	const Run *run = search->last.run;
	bool base_is_known =
		run->kind != RUN_QUEUE || find_merged_base(search->graph, search->last.node, run);
	bool is_bounded = back->good || back->unseen;
	if (base_is_known && is_bounded &&
	    (!base->unbuilt->len || files_point_at_change(search, back, base->unbuilt))) {
		streak->blame = BLAME_THIS_CHANGE;
		return;
	}

	leave_unblamed(streak);
}

/* The base is without the cause now. But a forced push may have taken the commit that brought it
 * off the base, and left it in the change. */
static bool came_with_earlier_base(const Change *change, Search search, const Trail *back)
{
	if (back->bad == search.last.node)
		return false;

	search.last = (Sighting){ back->bad, back->bad_run, search.hit };
	g_autoptr(GPtrArray) unbuilt = g_ptr_array_new();
	BaseView base = { .unbuilt = unbuilt };
	look_at_base(search, find_base(change, back->bad, back->bad_run), NULL, &base);
	return base.bad.run;
}

/* The change may also have been forked from a commit that had the cause, and was then dropped. */
static bool came_with_fork_point(const Change *change, Search search, Node *base)
{
	Node *fork_point = find_fork_point(change, search.last.node);
	if (!fork_point || !base || fork_point == base || !fork_point->was_read ||
	    ancestry_leads_to(change->graph, fork_point, base))
		return false;

	g_autoptr(GPtrArray) unbuilt = g_ptr_array_new();
	BaseView view = { .unbuilt = unbuilt };
	BaseRange range = { .likely = fork_point, .newest = fork_point, .oldest = fork_point };
	look_at_base(search, range, NULL, &view);
	return view.bad.run;
}

/* A forced push may have taken the main branch back to any commit that it has held, unseen by us.
 * So a merge that we do not know may have been made with any of them since the fork point. */
static bool main_had_it(Search search, BaseRange range, const GPtrArray *heads)
{
	g_autoptr(Ancestry) before_fork = ancestry_new(search.graph, range.oldest);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) starts = g_ptr_array_copy((GPtrArray *)heads, NULL, NULL);
	g_ptr_array_insert(starts, 0, range.newest);

	FOR_EACH (Node *, start, starts) {
		Node *node = start;
		while (node && node != range.oldest && !ancestry_has(before_fork, node) &&
		       g_hash_table_size(seen) < MOST_DROPPED_COMMITS && g_hash_table_add(seen, node)) {
			if (search_look(&search, node) == SIGHT_BAD)
				return true;
			node = node_older(search.graph, node);
		}
	}
	return search_look(&search, range.oldest) == SIGHT_BAD;
}

static void follow_change(Search search, Streak *streak)
{
	const Sighting *start = &search.last;
	const char *main_name = commit_graph_main_name(search.graph);
	const char *base_name = start->run->base_branch ? start->run->base_branch : main_name;
	g_autoptr(Ancestry) on_main = ancestry_new(search.graph, NULL);
	g_autoptr(GPtrArray) heads =
		list_earlier_heads(search.graph, start->node, start->run, EARLIER_HEADS);
	FOR_EACH (Node *, head, heads)
		ancestry_add(on_main, head);

	Change change = { search.graph, start->run, base_name, g_str_equal(base_name, main_name),
		              on_main };
	Trail back = streak_trace_back(search, &(Bounds){ is_own, &change });

	const Node *cleared = NULL;
	if (back.is_certain)
		cleared = find_base(&change, back.good ? back.good : back.unseen, back.pass).likely;

	g_autoptr(GPtrArray) unbuilt = g_ptr_array_new();
	BaseView base = { .unbuilt = unbuilt };
	BaseRange range = find_base(&change, start->node, start->run);
	look_at_base(search, range, cleared, &base);
	if (!base.bad.run) {
		streak->back = back;
		streak->on = streak_trace_on(search);
		blame_own_commits(&search, &base, streak);
		if (came_with_earlier_base(&change, search, &streak->back) ||
		    came_with_fork_point(&change, search, range.likely) ||
		    (range.is_guessed && main_had_it(search, range, heads)))
			leave_unblamed(streak);
		return;
	}

	trail_clear(&back);
	bool by_arrival = !start->node->was_read;
	search.last = base.bad;
	follow_main(search, streak);
	streak->back.by_arrival |= by_arrival;
	streak->standing = STANDING_ON_BASE;
	streak->blame = BLAME_BASE;
	streak->base = base_name;
}

/* A compiler or a linker that fails on the same code by chance is too rare to excuse a change. */
static bool may_be_chance(const Hit *hit)
{
	KindGroup group = kind_group(hit->kind);
	bool is_steady = group == GROUP_LINK || group == GROUP_COMPILE || group == GROUP_CONFIGURE;
	return (!is_steady || hit->kind == KIND_COMPILER_CRASH) &&
	       !g_str_equal(hit->fingerprint, BUILD_NO_LOG_FINGERPRINT);
}

static bool is_flaky_on_main(CommitGraph *graph, const Sighting *sighting)
{
	CauseKey key = { commit_graph_project(graph), sighting->hit->fingerprint };
	g_autoptr(GArray) builds = causes_list_branch_builds(
		commit_graph_db(graph), key, commit_graph_main_lane(graph), OCCURRENCES_FOR_FLAKY);
	for (guint i = 0; i < builds->len; i++) {
		Sighting other =
			sighting_in_build(graph, g_array_index(builds, int64_t, i), key.fingerprint);
		if (other.run && other.run->flaky &&
		    ABS(other.run->job_time - sighting->run->job_time) <= FLAKY_SECONDS)
			return true;
	}
	return false;
}

static guint count_failures(CommitGraph *graph, const Sighting *sighting, const Streak *streak)
{
	guint count = streak->back.failures + streak->on.failures;
	const GPtrArray *runs = node_runs(graph, sighting->node);
	FOR_EACH (const Run *, run, runs)
		count += run->job == sighting->run->job && run_find_hit(run, sighting->hit->fingerprint);
	return count;
}

static void blame_nobody(Streak *streak, Standing standing, Blame blame, const char *base)
{
	trail_clear(&streak->back);
	trail_clear(&streak->on);
	*streak =
		(Streak){ .symbols = streak->symbols, .standing = standing, .blame = blame, .base = base };
}

static void judge(Search search, Streak *streak)
{
	const Sighting *sighting = &search.last;
	const Run *run = sighting->run;
	if (hit_is_machine(sighting->hit)) {
		blame_nobody(streak, STANDING_MACHINE, BLAME_MACHINE, NULL);
		return;
	}

	/* Two tries on merges that we do not know may have had different bases. */
	bool base_may_differ = run->pull && !run->test_merge && run->event != EVENT_PUSH;
	if (run->flaky && !base_may_differ) {
		blame_nobody(streak, STANDING_FLAKY, BLAME_FLAKY, NULL);
		return;
	}

	if (run_is_on_main(sighting->node, run))
		follow_main(search, streak);
	else
		follow_change(search, streak);

	if (run->flaky && streak->blame != BLAME_BASE)
		blame_nobody(streak, STANDING_FLAKY, BLAME_FLAKY, NULL);
	else if (may_be_chance(sighting->hit) &&
	         count_failures(search.graph, sighting, streak) < FAILURES_PAST_CHANCE &&
	         is_flaky_on_main(search.graph, sighting))
		blame_nobody(streak, STANDING_FLAKY, BLAME_FLAKY, commit_graph_main_name(search.graph));
}

static void streak_free(void *data)
{
	Streak *streak = data;
	trail_clear(&streak->back);
	trail_clear(&streak->on);
	g_ptr_array_unref(streak->symbols);
	g_free(streak);
}

/* The streak of this symbol: a new one, or one of `parts` that tells the same. */
static Streak *add_part(GPtrArray *parts, Search search)
{
	Streak *streak = g_new0(Streak, 1);
	streak->symbols = g_ptr_array_new();
	judge(search, streak);

	FOR_EACH (Streak *, known, parts) {
		if (known->blame == streak->blame && known->back.bad == streak->back.bad) {
			/* A part has ended only when its last symbol has. */
			if (streak->on.failures > known->on.failures) {
				Trail shorter = known->on;
				known->on = streak->on;
				streak->on = shorter;
			}
			streak_free(streak);
			return known;
		}
	}
	g_ptr_array_add(parts, streak);
	return streak;
}

/* Symbols that came and went together need only one walk. */
static bool went_together(GHashTable *consulted, const char *key, const char *other)
{
	GHashTableIter sets;
	g_hash_table_iter_init(&sets, consulted);
	for (void *set; g_hash_table_iter_next(&sets, &set, NULL);) {
		GHashTable *known = ((const HitSymbols *)set)->known;
		if (g_hash_table_contains(known, key) != g_hash_table_contains(known, other))
			return false;
	}
	return true;
}

static int compare_parts(const void *left, const void *right)
{
	const Streak *a = *(Streak *const *)left, *b = *(Streak *const *)right;
	if (a->blame != b->blame)
		return (b->blame == BLAME_THIS_CHANGE) - (a->blame == BLAME_THIS_CHANGE);
	return (int)b->back.failures - (int)a->back.failures;
}

GPtrArray *blame_parts(CommitGraph *graph, const Sighting *sighting)
{
	GPtrArray *parts = g_ptr_array_new_with_free_func(streak_free);
	const HitSymbols *symbols = hit_symbols(graph, sighting->hit);
	Search search = { .graph = graph, .hit = sighting->hit, .last = *sighting };
	if (!symbols->keys->len)
		add_part(parts, search);

	g_autofree Streak **part_of = g_new0(Streak *, symbols->keys->len);
	FOR_EACH (const char *, key, symbols->keys) {
		if (!part_of[key_at]) {
			g_autoptr(GHashTable) consulted = g_hash_table_new(NULL, NULL);
			search.symbol = key;
			search.consulted = consulted;
			Streak *part = add_part(parts, search);

			for (guint at = key_at; at < symbols->keys->len; at++)
				if (!part_of[at] && went_together(consulted, key, symbols->keys->pdata[at]))
					part_of[at] = part;
		}
		g_ptr_array_add(part_of[key_at]->symbols, symbols->names->pdata[key_at]);
	}

	g_ptr_array_sort(parts, compare_parts);
	return parts;
}
