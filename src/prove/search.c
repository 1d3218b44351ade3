/* A depth-first search for a chain of patches. At each step it takes an open cause, asks the fixers
 * for candidates, and builds them in order. The first that helps is the next step, whose own open
 * causes are treated in the same way.
 *
 * Say that `server` lacks `frame_decode`, which both `codec_old` and `codec` define. Linking
 * `codec_old` helps, but brings a duplicate symbol that no patch removes: a dead end. So `codec` is
 * tried too. If it gets further, `codec_old` is refuted; if not, the dead end is the result.
 *
 * Where several causes are open, group.c first takes those that can be fixed in one build. */
#include "prove/search.h"

#include "finding/cause_match.h"
#include "git/patch.h"
#include "prove/attempt.h"
#include "prove/group.h"
#include "prove/verdict.h"

#define MAX_TRIALS 200

typedef struct {
	Prover *prover;
	SourceTree *given; /* the tree with the given patch, until that has been proposed */
	guint trials;
	GPtrArray *loners; /* of Cause: those that no group will take */
} Search;

static PatchStep *fix_open_causes(Search *search, PatchStep *step);

static bool may_go_on(Search *search)
{
	Prover *prover = search->prover;
	if (prover->stop)
		return false;
	if (search->trials >= MAX_TRIALS)
		return fail(&prover->stop, ERROR_LIMIT, "the limit of %d tried patches was reached",
		            MAX_TRIALS);
	return builder_may_go_on(prover->builder, &prover->stop);
}

/* Where the fixers have the same patch, theirs moves to the front: it comes with its evidence. */
static void put_given_first(Search *search, const PatchStep *step, const ProjectView *view,
                            Cause *cause, GPtrArray *candidates)
{
	SourceTree *given = g_steal_pointer(&search->given);
	g_autofree char *patch = patch_between(step->version.tree, given);

	for (guint i = 0; i < candidates->len; i++) {
		const Candidate *candidate = candidates->pdata[i];
		if (g_strcmp0(candidate->fix->patch, patch) == 0) {
			g_ptr_array_insert(candidates, 0, g_ptr_array_steal_index(candidates, i));
			return;
		}
	}

	ProjectView unconfigured = { .tree = step->version.tree };
	if (!view)
		view = &unconfigured;
	Candidate *candidate = fix_adopt_patch(view, search->prover->report, cause, given, NULL);
	if (candidate)
		g_ptr_array_insert(candidates, 0, candidate);
}

static GPtrArray *propose(Search *search, PatchStep *step, Cause *cause)
{
	Prover *prover = search->prover;
	GPtrArray *candidates = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free);
	const ProjectView *view = step_view(prover, step);
	if (view && fix_may_help(cause)) {
		builder_say(prover->builder, "looking into: %s", cause->title);
		g_ptr_array_extend_and_steal(candidates, fix_propose(view, prover->report, cause));
	}
	if (search->given)
		put_given_first(search, step, view, cause, candidates);

	g_ptr_array_add(step->examined, cause);
	FOR_EACH (const Candidate *, candidate, candidates) {
		Fix *fix = candidate->fix;
		fix->verdict = VERDICT_UNPROVEN;
		fix->why = "not built";
		g_ptr_array_add(cause->fixes, fix);
	}
	return candidates;
}

/* Builds the step again, if a failure could have gone away by itself and so make any patch seem to
 * work: it may be flaky, or other builds may have made a header or library that was missing. */
static bool still_fails(Search *search, PatchStep *step, const Cause *cause)
{
	Prover *prover = search->prover;

	/* CMake's refusal is no matter of chance, or no build has run since it last failed again. */
	if (step->version.refused || step->repeated_at == builder_build_count(prover->builder))
		return true;
	/* Other builds cannot supply a symbol, so one repeat is enough. */
	if (step->repeated_at && cause->symbols->len)
		return true;

	g_autoptr(BuildResult) again = step_build(prover, step);
	step->repeated_at = builder_build_count(prover->builder);
	if (again && !build_result_fails_alike(again, step->result))
		fail(&prover->stop, ERROR_SYSTEM,
		     "a failure changed or went away without a patch: it is flaky, or depends on the order "
		     "of the build");
	return !prover->stop;
}

/* Whether a fixer has shown that the failure follows from the source text alone. */
static bool cannot_be_flaky(const GPtrArray *candidates)
{
	FOR_EACH (const Candidate *, candidate, candidates)
		if (candidate->fixer && candidate->fixer->cannot_be_flaky)
			return true;
	return false;
}

/* Whether the patch of `step` brought a cause to light that is still there at `last`. */
static bool is_dead_end(const Search *search, const PatchStep *step, const PatchStep *last)
{
	if (!verdict_doubt(search->prover, step, last))
		return false;

	FOR_EACH (const Cause *, cause, step->open) {
		bool is_new = !cause_match_covered(cause, step->parent->open);
		if (is_new && cause_match_covered(cause, last->open))
			return true;
	}
	return false;
}

/* The patch after `step`, up to `last`, that is a last resort such as a new cycle; or NULL. */
static const Fix *find_last_resort(const PatchStep *step, const PatchStep *last)
{
	for (const PatchStep *later = last; later != step; later = later->parent)
		if (later->is_last_resort)
			return later->fix;
	return NULL;
}

static void explain_untried(const Search *search, const Cause *cause, guint tried)
{
	const Prover *prover = search->prover;
	for (guint i = tried; i < cause->fixes->len; i++) {
		Fix *fix = cause->fixes->pdata[i];
		if (prover->stop)
			fix->why = report_keep(prover->report, prover->stop->message);
		else
			fix->why = "not built, since a better candidate was";
	}
}

/* Returns the last step that the best candidate leads to; NULL if none helps. One that leads to a
 * last resort, or else to a dead end, is kept only if no other does better. */
static PatchStep *try_candidates(Search *search, PatchStep *step, Cause *cause)
{
	g_autoptr(GPtrArray) candidates = propose(search, step, cause);
	g_autoptr(GPtrArray) dead_ends = g_ptr_array_new(); /* of Fix */
	PatchStep *best = NULL;
	PatchStep *second_best = NULL;
	PatchStep *first_dead_end = NULL;
	guint tried = 0;

	FOR_EACH (const Candidate *, candidate, candidates) {
		if (!may_go_on(search) || (second_best && candidate->last_resort))
			break;
		if (!cannot_be_flaky(candidates) && !still_fails(search, step, cause))
			break;

		tried++;
		search->trials++;
		PatchStep *patched = attempt_and_complete(search->prover, step, cause, candidate);
		if (!patched)
			continue;

		patched->is_last_resort = candidate->last_resort;
		PatchStep *last = fix_open_causes(search, patched);
		if (is_dead_end(search, patched, last)) {
			patched->fix->why = verdict_doubt(search->prover, patched, last);
			g_ptr_array_add(dead_ends, patched->fix);
			if (!first_dead_end)
				first_dead_end = last;
			continue;
		}

		const Fix *resort = find_last_resort(patched, last);
		if (!resort) {
			best = last;
			break;
		}
		patched->fix->why =
			report_format(search->prover->report, "it builds only with: %s", resort->summary);
		if (!second_best)
			second_best = last;
	}

	explain_untried(search, cause, tried);
	if (!best)
		best = second_best;
	if (!best)
		return first_dead_end;

	FOR_EACH (Fix *, fix, dead_ends)
		fix->verdict = VERDICT_REFUTED;
	return best;
}

static bool was_hopeless(const PatchStep *step, const Cause *cause)
{
	for (const PatchStep *ancestor = step->parent; ancestor; ancestor = ancestor->parent)
		if (cause_match_find(cause, ancestor->hopeless))
			return true;
	return false;
}

/* The last step of a group of causes that were fixed together; NULL if there is none. */
static PatchStep *try_group(Search *search, PatchStep *step)
{
	if (search->given || step->version.refused || !may_go_on(search))
		return NULL;

	g_autoptr(GPtrArray) causes = g_ptr_array_new();
	FOR_EACH (Cause *, cause, step->open)
		if (search_repeats_first(cause) && !was_hopeless(step, cause) &&
		    !cause_match_find(cause, search->loners))
			g_ptr_array_add(causes, cause);

	g_autoptr(Group) group = group_gather(search->prover, step, causes, search->loners);
	if (!group)
		return NULL;

	FOR_EACH (const Cause *, cause, causes)
		if (!still_fails(search, step, cause))
			return NULL;
	return group_prove(group);
}

/* Returns the last step of the chain that starts at `step`; that step itself if nothing helps. */
static PatchStep *fix_open_causes(Search *search, PatchStep *step)
{
	PatchStep *grouped = try_group(search, step);
	if (grouped)
		return fix_open_causes(search, grouped);

	FOR_EACH (Cause *, cause, step->open) {
		bool may_have_patch = fix_may_help(cause) || search->given;
		if (!may_have_patch || was_hopeless(step, cause))
			continue;

		if (!may_go_on(search))
			break;
		if (search_repeats_first(cause) && !still_fails(search, step, cause))
			break;

		PatchStep *last = try_candidates(search, step, cause);
		if (last)
			return last;
		g_ptr_array_add(step->hopeless, cause);
	}
	return step;
}

bool search_repeats_first(const Cause *cause)
{
	return fix_may_help(cause) && cause->kind != KIND_COMPILE_ERROR &&
	       cause->kind != KIND_VEXING_PARSE;
}

PatchStep *search_patches(Prover *prover, SourceTree *given)
{
	g_autoptr(GPtrArray) loners = g_ptr_array_new();
	Search search = { prover, given, 0, loners };
	return fix_open_causes(&search, prover->steps->pdata[0]);
}
