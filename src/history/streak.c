/* A walk looks at each commit through the jobs that had the cause where it was last seen, since a
 * Release job that passes says nothing of a Debug failure. Commits that those jobs did not build,
 * or where they ended with no outcome or a failure of the machine, are stepped over:
 *
 *     commit   a       b     c      d      e
 *     debug    passed  -     CAUSE  other  passed
 *     release  passed  ok    ok     ok     ok
 *
 * From c: a is the last good one, b or c brought the cause, it is gone at d, and d or e mended it.
 * If b or c is a merge, and a build on its other side has the cause, the walk goes on there.
 */
#include "history/streak.h"

#include "history/ancestry.h"
#include "history/refutation.h"

/* After this many commits that fail for other causes only, a walk stops expecting the cause. */
#define MOST_HIDING_COMMITS 25
/* How many commits back a matrix's number of legs is looked up. */
#define COMMITS_FOR_LEGS 4
/* How many merges a walk follows to their other sides. */
#define MOST_DETOURS 32

int sighting_rank(CommitGraph *graph, const Sighting *sighting)
{
	/* Another job's untried suggestion is most likely the very patch that a proof has refuted. */
	static const int verdict_ranks[] = {
		[VERDICT_UNPROVEN] = 1, [VERDICT_REFUTED] = 2, [VERDICT_PROVEN] = 3
	};
	Verdict verdict = sighting->hit->verdict;
	if (verdict == VERDICT_PROVEN && refutation_of_hit(graph, sighting->node, sighting->hit))
		verdict = VERDICT_UNPROVEN;
	return verdict_ranks[verdict] + 4 * run_is_on_main(sighting->node, sighting->run) +
	       8 * !sighting->run->flaky;
}

Sighting sighting_at(CommitGraph *graph, Node *node, const char *fingerprint)
{
	Sighting best = { .node = node };
	const GPtrArray *runs = node_runs(graph, node);
	FOR_EACH (const Run *, run, runs) {
		Sighting sighting = { node, run, run_find_hit(run, fingerprint) };
		if (sighting.hit &&
		    (!best.run || sighting_rank(graph, &sighting) > sighting_rank(graph, &best)))
			best = sighting;
	}
	return best;
}

Sighting sighting_in_build(CommitGraph *graph, int64_t build, const char *fingerprint)
{
	Node *node = commit_graph_of_build(graph, build);
	const Run *run = node ? node_find_run(graph, node, build) : NULL;
	const Hit *hit = run ? run_find_hit(run, commit_graph_intern(graph, fingerprint)) : NULL;
	return hit ? (Sighting){ node, run, hit } : (Sighting){ 0 };
}

static const Hit *find_sought(const Search *search, const Run *run)
{
	const GPtrArray *hits = run_hits(run);
	FOR_EACH (const Hit *, hit, hits) {
		if (hit->fingerprint == search->hit->fingerprint)
			return hit;
		if (!search->symbol || hit->kind != search->hit->kind)
			continue;

		const HitSymbols *symbols = hit_symbols(search->graph, hit);
		g_hash_table_add(search->consulted, (HitSymbols *)symbols);
		if (g_hash_table_contains(symbols->known, search->symbol))
			return hit;
	}
	return NULL;
}

/* A linker names all that a link lacks at once. */
static bool is_same_link(CommitGraph *graph, const Hit *hit, const Hit *other)
{
	if (hit->kind != other->kind)
		return false;

	const HitSymbols *ours = hit_symbols(graph, hit), *theirs = hit_symbols(graph, other);
	if (!ours->keys->len || theirs->may_be_cut)
		return false;
	FOR_EACH (const char *, key, theirs->keys)
		if (g_hash_table_contains(ours->known, key))
			return true;
	return ours->target && ours->target == theirs->target;
}

/* Whether `run` fails for something that was not there when `failure` showed the cause. */
static bool may_hide(const Search *search, const Run *run, const Run *failure)
{
	const GPtrArray *hits = run_hits(run);
	FOR_EACH (const Hit *, hit, hits)
		if (!run_find_hit(failure, hit->fingerprint) &&
		    !is_same_link(search->graph, search->last.hit, hit))
			return true;

	/* Of legs that cannot be told apart, this may be another. */
	FOR_EACH (const Run *, leg, run->try->runs)
		if (leg->status != STATUS_PASSED && !run_blames_code(leg))
			return true;
	return run->try->steps->len < failure->try->steps->len || run->try->legs < failure->try->legs ||
	       run->step != failure->step;
}

/* A merge run says nothing of a commit as it is, nor a push run of a pull request's merge. And what
 * a pull request's builds say is never held for or against the main branch. */
static bool speaks(const Search *search, const Run *run, bool is_of_pull)
{
	const Run *last = search->last.run;
	if (is_of_pull && last->kind != RUN_COMMIT)
		return run->pull == last->pull && run->kind != RUN_COMMIT;
	return run->kind == RUN_COMMIT && (!run->pull || last->pull);
}

static bool has_runs_of_pull(const GPtrArray *runs, const Run *last)
{
	FOR_EACH (const Run *, run, runs)
		if (run->pull == last->pull && run->lane == last->lane)
			return true;
	return false;
}

/* Whether fewer legs of a matrix have reported than in other tries, here or at the commits
 * before. The one that is missing may have the cause. */
static bool lacks_a_leg(CommitGraph *graph, Node *node, const Run *run)
{
	if (!run->round || !run->try->legs)
		return false;

	for (int i = 0; node && i <= COMMITS_FOR_LEGS; i++, node = node_older(graph, node)) {
		const GPtrArray *runs = node_runs(graph, node);
		FOR_EACH (const Run *, other, runs)
			if (other->job == run->job && other->try->legs > run->try->legs)
				return true;
	}
	return false;
}

/* What `run`, which does not have the cause, says of the failures where it was seen last. */
static Sight compare(const Search *search, const Run *run)
{
	Sight sight = SIGHT_NOTHING;
	const GPtrArray *earlier = node_runs(search->graph, search->last.node);
	FOR_EACH (const Run *, failure, earlier) {
		if (failure->job != run->job || failure->kind != search->last.run->kind ||
		    !find_sought(search, failure))
			continue;

		if (job_try_covers(run->try, failure))
			return SIGHT_GOOD;
		if (run_blames_code(run))
			sight = may_hide(search, run, failure) ? MAX(sight, SIGHT_OTHER_CAUSES) : SIGHT_ABSENT;
	}
	return sight;
}

Sight search_look(Search *search, Node *node)
{
	const GPtrArray *runs = node_runs(search->graph, node);
	bool is_of_pull = has_runs_of_pull(runs, search->last.run);
	Sight best = SIGHT_NOTHING;
	FOR_EACH (const Run *, run, runs) {
		if (!speaks(search, run, is_of_pull))
			continue;

		const Hit *hit = find_sought(search, run);
		if (hit && !run->flaky) {
			search->last = (Sighting){ node, run, hit };
			return SIGHT_BAD;
		}

		Sight sight = hit ? SIGHT_NOTHING : compare(search, run);
		if (sight >= SIGHT_ABSENT && lacks_a_leg(search->graph, node, run))
			sight = SIGHT_NOTHING;
		if (sight == SIGHT_GOOD || (sight == SIGHT_ABSENT && best < sight))
			search->pass = run;
		best = MAX(best, sight);
	}
	return best;
}

void trail_clear(Trail *trail)
{
	g_clear_pointer(&trail->suspects, g_ptr_array_unref);
	g_clear_pointer(&trail->merged, g_ptr_array_unref);
}

typedef struct {
	Trail trail; /* its suspects are all commits from `bad` up to where the walk has come */
	guint suspects_at_unseen, hiding;
	bool met_bounds;
} Walk;

static void take_sight(Walk *walk, const Search *search, Node *node, Sight sight)
{
	Trail *trail = &walk->trail;
	if (sight == SIGHT_BAD) {
		g_ptr_array_set_size(trail->suspects, 0);
		trail->bad = node;
		trail->bad_run = search->last.run;
		trail->unseen = NULL;
		trail->failures++;
		walk->suspects_at_unseen = walk->hiding = 0;
	} else if (sight >= SIGHT_ABSENT) {
		*(sight == SIGHT_GOOD ? &trail->good : &trail->unseen) = node;
		trail->pass = search->pass;
		trail->is_certain = true;
	} else if (sight == SIGHT_OTHER_CAUSES && walk->hiding++ == 0) {
		trail->unseen = node;
		walk->suspects_at_unseen = trail->suspects->len;
	}
}

static Walk walk_from(Search *search, const Bounds *bounds, Node *(*step)(CommitGraph *, Node *))
{
	Node *from = search->last.node;
	bool guessed = !from->was_read;
	Walk walk = { .trail = { .bad = from,
		                     .bad_run = search->last.run,
		                     .by_arrival = guessed,
		                     .suspects = g_ptr_array_new(),
		                     .merged = g_ptr_array_new() } };

	for (int i = 0; i < STREAK_MAX_COMMITS && walk.hiding < MOST_HIDING_COMMITS; i++) {
		Node *node = step(search->graph, from);
		g_ptr_array_add(walk.trail.suspects, from);
		walk.met_bounds = bounds && (!node || !bounds->has(node, bounds->data));
		if (!node || walk.met_bounds)
			break;

		Sight sight = search_look(search, node);
		take_sight(&walk, search, node, sight);
		guessed |= !node_is_parent(node, from) && !node_is_parent(from, node);
		walk.trail.by_arrival |= guessed && sight != SIGHT_NOTHING;
		if (walk.trail.is_certain)
			break;
		from = node;
	}
	return walk;
}

/* With no commit that is known to be without it, only what is past a hiding one can be told. */
static void narrow_suspects(Walk *walk)
{
	if (walk->trail.is_certain || walk->met_bounds)
		return;

	g_ptr_array_set_size(walk->trail.suspects, (int)walk->suspects_at_unseen);
	if (!walk->suspects_at_unseen)
		g_ptr_array_set_size(walk->trail.merged, 0);
}

/* What a walk back knows, on whichever side of a merge it is. */
typedef struct {
	const Bounds *bounds;
	Ancestry *cleared; /* the commits that lead to one without the cause */
	GHashTable *seen;
	int detours;
} Descent;

static void queue_parents(CommitGraph *graph, GPtrArray *queue, const Node *node, guint first)
{
	for (guint i = first; i < node->parents->len; i++) {
		Node *parent = node_parent(graph, node, i);
		if (parent)
			g_ptr_array_add(queue, parent);
	}
}

/* Looks through what the suspects merged. Adds the Sightings that it finds there to `leads`. */
static void search_sides(const Search *search, Descent *descent, Trail *trail, GArray *leads)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	FOR_EACH (Node *, node, trail->suspects) {
		g_hash_table_add(descent->seen, node);
		queue_parents(search->graph, queue, node, 1);
	}

	const Bounds *bounds = descent->bounds;
	FOR_EACH (Node *, node, queue) {
		if (node_at == STREAK_MAX_COMMITS)
			break;
		if (!g_hash_table_add(descent->seen, node) ||
		    (bounds && !bounds->has(node, bounds->data)) || ancestry_has(descent->cleared, node))
			continue;

		Search side = *search;
		Sight sight = search_look(&side, node);
		if (sight == SIGHT_BAD) {
			g_array_append_val(leads, side.last);
		} else if (sight >= SIGHT_ABSENT) {
			ancestry_add(descent->cleared, node);
		} else {
			g_ptr_array_add(trail->merged, node);
			queue_parents(search->graph, queue, node, 0);
		}
	}
}

static void drop_cleared(GPtrArray *nodes, Ancestry *cleared)
{
	for (guint i = nodes->len; i-- > 0;)
		if (ancestry_has(cleared, nodes->pdata[i]))
			g_ptr_array_remove_index(nodes, i);
}

static Trail descend(Search search, Descent *descent)
{
	Walk walk = walk_from(&search, descent->bounds, node_older);
	Trail *trail = &walk.trail;
	if (trail->is_certain)
		ancestry_add(descent->cleared, trail->good ? trail->good : trail->unseen);

	g_autoptr(GArray) leads = g_array_new(false, false, sizeof(Sighting));
	search_sides(&search, descent, trail, leads);

	/* The side of an older merge comes first, since a newer one may only have inherited from it. */
	for (guint i = leads->len; i-- > 0 && descent->detours++ < MOST_DETOURS;) {
		Search side = search;
		side.last = g_array_index(leads, Sighting, i);
		Trail earlier = descend(side, descent);

		/* That side may only be behind, with a break that has since been mended on this one. */
		if (ancestry_has(descent->cleared, earlier.bad)) {
			trail_clear(&earlier);
			continue;
		}

		earlier.failures += trail->failures + 1;
		earlier.by_arrival |= trail->by_arrival;
		trail_clear(trail);
		return earlier;
	}

	narrow_suspects(&walk);
	if (descent->detours || g_hash_table_size(descent->seen) > trail->suspects->len) {
		drop_cleared(trail->suspects, descent->cleared);
		drop_cleared(trail->merged, descent->cleared);
	}
	return *trail;
}

Trail streak_trace_back(Search search, const Bounds *bounds)
{
	g_autoptr(Ancestry) cleared = ancestry_new(search.graph, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	return descend(search, &(Descent){ bounds, cleared, seen, 0 });
}

Trail streak_trace_on(Search search)
{
	Walk walk = walk_from(&search, NULL, node_newer);
	narrow_suspects(&walk);

	/* Going forwards, it is the commit that each step leads to that may have made the change. */
	g_autoptr(GPtrArray) left = walk.trail.suspects;
	walk.trail.suspects = g_ptr_array_new();
	for (guint i = left->len; i-- > 0;)
		g_ptr_array_add(walk.trail.suspects, node_newer(search.graph, left->pdata[i]));
	return walk.trail;
}
