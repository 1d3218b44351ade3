#include "prove/attempt.h"

#include "cmake/edit/edit.h"
#include "git/patch.h"
#include "prove/configurations.h"
#include "prove/stale_rules.h"

/* A patch to a CMake file brings new rules, and those alone may be the cure. If they have flags
 * that the old ones lacked, the failure has to show again with new rules and no patch. */
static bool is_needed(Prover *prover, const PatchStep *step)
{
	const PatchStep *first = prover->steps->pdata[0];
	if (!prover->has_old_rules ||
	    !stale_rules_flags_differ(first->version.model, step->version.model))
		return true;

	prover->has_old_rules = false;
	builder_say(prover->builder, "building with new rules and without the patch, to compare");
	g_autoptr(BuildResult) again = step_build(prover, first);
	if (again && !build_result_fails_alike(again, first->result))
		fail(&prover->stop, ERROR_SYSTEM,
		     "CMake must run again: with new rules, the failure changes or goes away without a "
		     "patch");
	return !prover->stop || trial_give_up(prover, step->fix);
}

bool attempt_check(Prover *prover, PatchStep *step, const Candidate *candidate,
                   const CleanCheck *clean)
{
	/* The first step that configures builds the other configurations, with all patches so far. */
	if (step->version.refused)
		return configurations_confirm(prover, step, candidate->to_confirm);

	Fix *fix = step->fix;
	if (candidate->doubt) {
		trial_reject(fix, VERDICT_UNPROVEN, candidate->doubt);
	} else if (builds_from_nothing(prover, step, clean) &&
	           configurations_confirm(prover, step, candidate->to_confirm) &&
	           configurations_build(prover, step) && is_needed(prover, step)) {
		report_add_line(prover->report, fix->checked, CHECKED_FROM_NOTHING);
		return true;
	}

	builder_say(prover->builder, "  %s: %s", verdict_name(fix->verdict), fix->why);
	return false;
}

PatchStep *attempt_as_it_is(Prover *prover, PatchStep *from, Cause *cause,
                            const Candidate *candidate)
{
	PatchStep *step = trial_run(prover, from, cause, candidate);
	if (!step || !attempt_check(prover, step, candidate, &(CleanCheck){ 0 }))
		return NULL;
	return step;
}

PatchStep *attempt_and_complete(Prover *prover, PatchStep *from, Cause *cause,
                                const Candidate *candidate)
{
	g_autoptr(GArray) orderings = g_array_new(false, false, sizeof(Ordering));
	PatchStep *step = trial_run(prover, from, cause, candidate);
	if (!step || attempt_check(prover, step, candidate, &(CleanCheck){ .orderings = orderings }))
		return step;
	if (!orderings->len)
		return NULL;

	const Version *half = &step->version;
	g_autoptr(ProjectEdit) edit = edit_add_orderings(half->tree, half->model->project, orderings);
	if (!edit)
		return NULL;

	Fix *fix = candidate->fix;
	g_autofree char *patch = patch_between(from->version.tree, edit->tree);
	fix->patch = report_keep(prover->report, patch);
	fix->summary = report_format(prover->report, "%s; %s", fix->summary, edit->summary);
	report_add_line(prover->report, fix->evidence, "without its second half, %s", fix->why);
	fix->verdict = VERDICT_UNPROVEN;

	Candidate whole = *candidate;
	whole.edited = edit->tree;
	return attempt_as_it_is(prover, from, cause, &whole);
}
