#include "prove/search.h"

#include "git/patch.h"
#include "finding/cause_match.h"
#include "prove/verdict.h"

#define MAX_TRIALS 200

typedef struct {
	Prover *prover;
	SourceTree *given;
	guint trials;
} Search;

static Stage *mend(Search *search, Stage *stage);

static bool may_go_on(Search *search)
{
	Prover *prover = search->prover;
	if (!prover->stop && search->trials >= MAX_TRIALS)
		fail(&prover->stop, ERROR_LIMIT, "the limit of %d tried patches was reached", MAX_TRIALS);
	return !prover->stop && workshop_may_go_on(prover->workshop, &prover->stop);
}

/* Where the fixers have the same patch, theirs moves to the front: it comes with its evidence. */
static void put_given_first(Search *search, const Stage *stage, GPtrArray *candidates)
{
	SourceTree *given = g_steal_pointer(&search->given);
	Report *report = search->prover->report;
	g_autofree char *patch = patch_between(stage->version.tree, given);
	for (guint i = 0; i < candidates->len; i++) {
		const Candidate *candidate = candidates->pdata[i];
		if (g_strcmp0(candidate->fix->patch, patch) == 0) {
			g_ptr_array_insert(candidates, 0, g_ptr_array_steal_index(candidates, i));
			return;
		}
	}
	Candidate *candidate = g_new0(Candidate, 1);
	candidate->fix = report_new_fix(report);
	candidate->fix->summary = "apply the patch that was given";
	candidate->fix->patch = report_keep(report, patch);
	candidate->edited = tree_ref(given);
	candidate->targets = g_ptr_array_new();
	g_ptr_array_insert(candidates, 0, candidate);
}

static GPtrArray *propose(Search *search, Stage *stage, Cause *cause)
{
	Prover *prover = search->prover;
	GPtrArray *candidates = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free);
	const Workbench *bench = workshop_bench(prover->workshop, stage->version.tree, &prover->stop);
	if (bench && fix_may_help(cause)) {
		workshop_say(prover->workshop, "looking into: %s", cause->title);
		g_ptr_array_extend_and_steal(candidates, fix_propose(bench, prover->report, cause));
	}
	if (search->given)
		put_given_first(search, stage, candidates);
	g_ptr_array_add(stage->examined, cause);
	FOR_EACH (const Candidate *, candidate, candidates) {
		Fix *fix = candidate->fix;
		fix->verdict = VERDICT_UNPROVEN;
		fix->why = "not built";
		g_ptr_array_add(cause->fixes, fix);
	}
	return candidates;
}

/* Builds the stage again, if a failure could have gone away by itself and so make any patch seem to
 * work: it may be flaky, or other builds may have made a header or library that was missing. How a
 * declaration parses depends on neither. */
static bool still_fails(Search *search, Stage *stage, const Cause *cause)
{
	Prover *prover = search->prover;
	if (cause->kind == KIND_VEXING_PARSE ||
	    stage->repeated_at == workshop_build_count(prover->workshop) ||
	    (stage->repeated_at && cause->symbols->len))
		return true;
	g_autoptr(Outcome) again = stage_build(prover, stage);
	stage->repeated_at = workshop_build_count(prover->workshop);
	if (again && !outcome_fails_alike(again, stage->outcome))
		fail(&prover->stop, ERROR_SYSTEM,
		     "a failure changed or went away without a patch: it is flaky, or depends on the order "
		     "of the build");
	return !prover->stop;
}

/* Whether `step` brought a cause to light that is still there in the end. */
static bool is_dead_end(const Search *search, const Stage *step, const Stage *end)
{
	if (!verdict_doubt(search->prover, step, end))
		return false;
	FOR_EACH (const Cause *, cause, step->open)
		if (!likeness_covered(cause, step->parent->open) && likeness_covered(cause, end->open))
			return true;
	return false;
}

static void explain_untried(const Search *search, const Cause *cause, guint tried)
{
	const Prover *prover = search->prover;
	for (guint i = tried; i < cause->fixes->len; i++) {
		Fix *fix = cause->fixes->pdata[i];
		fix->why = prover->stop ? report_keep(prover->report, prover->stop->message)
		                        : "not built, since a better candidate was";
	}
}

/* Returns the last stage that the best candidate leads to; NULL if none helps. One that leads to a
 * dead end is kept only if no other does better. */
static Stage *try_candidates(Search *search, Stage *stage, Cause *cause)
{
	g_autoptr(GPtrArray) candidates = propose(search, stage, cause);
	g_autoptr(GPtrArray) dead_ends = g_ptr_array_new();
	Stage *best = NULL, *fallback = NULL;
	guint tried = 0;
	while (!best && tried < candidates->len && may_go_on(search) &&
	       still_fails(search, stage, cause)) {
		search->trials++;
		Stage *step = trial_run(search->prover, stage, cause, candidates->pdata[tried++]);
		Stage *end = step ? mend(search, step) : NULL;
		if (end && is_dead_end(search, step, end)) {
			step->fix->why = verdict_doubt(search->prover, step, end);
			g_ptr_array_add(dead_ends, step->fix);
			fallback = fallback ? fallback : end;
		} else {
			best = end;
		}
	}
	explain_untried(search, cause, tried);
	if (best)
		FOR_EACH (Fix *, fix, dead_ends)
			fix->verdict = VERDICT_REFUTED;
	return best ? best : fallback;
}

static bool was_hopeless(const Stage *stage, const Cause *cause)
{
	for (const Stage *earlier = stage->parent; earlier; earlier = earlier->parent)
		if (likeness_find(cause, earlier->hopeless))
			return true;
	return false;
}

static Stage *mend(Search *search, Stage *stage)
{
	FOR_EACH (Cause *, cause, stage->open) {
		if ((!fix_may_help(cause) && !search->given) || was_hopeless(stage, cause))
			continue;
		if (!may_go_on(search) ||
		    (search_repeats_first(cause) && !still_fails(search, stage, cause)))
			break;
		Stage *end = try_candidates(search, stage, cause);
		if (end)
			return end;
		g_ptr_array_add(stage->hopeless, cause);
	}
	return stage;
}

bool search_repeats_first(const Cause *cause)
{
	return fix_may_help(cause) && cause->kind != KIND_COMPILE_ERROR &&
	       cause->kind != KIND_VEXING_PARSE;
}

Stage *search_patches(Prover *prover, SourceTree *given)
{
	Search search = { prover, given, 0 };
	return mend(&search, prover->stages->pdata[0]);
}
