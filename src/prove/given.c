#include "prove/given.h"

#include "finding/cause_match.h"
#include "prove/attempt.h"
#include "prove/build/views.h"
#include "prove/objection.h"
#include "prove/outcome.h"
#include "prove/verdict.h"

#define MOST_NAMES 4

static void take_verdict(Report *report, const Fix *fix)
{
	report->verdict = fix->verdict;
	report->why = fix->why;
	if (fix->verdict != VERDICT_REFUTED)
		report->patch = fix->patch;
}

static void refuse(Report *report, const char *why)
{
	report->verdict = VERDICT_REFUTED;
	report->why = report_keep(report, why);
}

/* A patch does not say what it is for. With several causes, a first build shows which it helps. */
static GPtrArray *find_helped(Prover *prover, SourceTree *given)
{
	const PatchStep *first = prover->steps->pdata[0];
	GPtrArray *helped = g_ptr_array_new();
	g_autoptr(BuildResult) result = NULL;
	if (first->open->len > 1)
		result = builder_build(prover->builder, given, prover->goals, NULL);

	if (result) {
		g_autoptr(Report) left = result->passed ? report_new() : diagnose_failed_run(result->log);
		FOR_EACH (Cause *, cause, first->open)
			if (cause_match_weight(cause, left->causes) < cause_match_weight(cause, first->open))
				g_ptr_array_add(helped, cause);
	}

	if (!helped->len)
		g_ptr_array_add(helped, first->open->pdata[0]);
	return helped;
}

/* It has to pass the gates for each cause that it helps. */
static Candidate *adopt(Prover *prover, const GPtrArray *causes, SourceTree *given, GError **error)
{
	const ProjectView *view = builder_view(prover->builder, prover->start, error);
	if (!view)
		return NULL;

	g_autoptr(Candidate) first = NULL;
	FOR_EACH (Cause *, cause, causes) {
		g_autoptr(Candidate) candidate = fix_adopt_patch(view, prover->report, cause, given, error);
		if (!candidate)
			return NULL;
		if (!first)
			first = g_steal_pointer(&candidate);
		else if (!first->doubt)
			first->doubt = candidate->doubt;
	}
	return g_steal_pointer(&first);
}

/* `error` comes from the gates, unless the time has run out. */
static void leave_unadopted(Prover *prover, const GError *error)
{
	refuse(prover->report, error->message);
	if (!builder_may_go_on(prover->builder, NULL))
		prover->report->verdict = VERDICT_UNPROVEN;
}

void given_judge_cure(Prover *prover, SourceTree *given)
{
	PatchStep *first = prover->steps->pdata[0];
	if (prover->stop) {
		outcome_write(prover, first);
		return;
	}

	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) helped = find_helped(prover, given);
	g_autoptr(Candidate) candidate = adopt(prover, helped, given, &error);
	if (!candidate) {
		outcome_write(prover, first);
		leave_unadopted(prover, error);
		return;
	}

	Cause *cause = helped->pdata[0];
	g_ptr_array_add(first->examined, cause);
	g_ptr_array_add(cause->fixes, candidate->fix);
	const PatchStep *step = attempt_as_it_is(prover, first, cause, candidate);
	outcome_write(prover, step ? step : first);
	if (!step)
		take_verdict(prover->report, candidate->fix);
}

static void note_targets(Report *report, const char *place, const GPtrArray *names,
                         const char *outcome)
{
	g_autofree char *list = strings_enumerate(names, MOST_NAMES);
	if (names->len)
		report_add_line(report, report->notes, "%s%s: %s", place, outcome, list);
}

/* A proof is shown with its cause, and here there is none. */
static void note_proof(const Prover *prover, const Proof *proof)
{
	Report *report = prover->report;
	g_autoptr(GPtrArray) built = g_ptr_array_copy(prover->goals, NULL, NULL);
	g_ptr_array_extend(built, proof->rebuilt, NULL, NULL);
	g_ptr_array_extend(built, proof->dependents, NULL, NULL);
	g_ptr_array_extend(built, proof->reference, NULL, NULL);
	note_targets(report, "", built, "built with the patch");
	note_targets(report, "", proof->already_broken, "broken without the patch too");

	FOR_EACH (const OtherBuild *, build, proof->also) {
		g_autofree char *place = g_strdup_printf("under %s, ", build->flags);
		note_targets(report, place, build->built, "built with the patch");
		note_targets(report, place, build->already_broken, "broken without the patch too");
		if (build->why)
			report_add_line(report, report->notes, "%s%s", place, build->why);
	}
}

/* All that is asked for has to build, and not only what the patch affects. */
static void conclude_alone(const Prover *prover, const PatchStep *step)
{
	if (!step->open->len) {
		verdict_conclude(prover, step, step);
		return;
	}

	const Cause *cause = step->open->pdata[0];
	trial_reject(step->fix, VERDICT_UNPROVEN,
	             report_format(prover->report, "with it the build fails: %s", cause->title));
}

/* The goals passed, so a failure in their way is the patch's, even in a target that it adds. */
static void blame_for_goals(const Prover *prover, const PatchStep *step)
{
	FOR_EACH (Failure *, failure, step->result->failures)
		if (!build_model_find(step->parent->version.model, failure->target))
			trial_reject(step->fix, VERDICT_REFUTED,
			             report_format(prover->report, "with it %s does not build: %s",
			                           failure->target, failure_title(failure)));
}

void given_judge_harmless(Prover *prover, SourceTree *given)
{
	g_autoptr(GError) error = NULL;
	const ProjectView *view = builder_view(prover->builder, prover->start, &error);
	g_autoptr(Candidate) candidate =
		view ? fix_adopt_patch(view, prover->report, NULL, given, &error) : NULL;
	if (!candidate) {
		leave_unadopted(prover, error);
		return;
	}

	const PatchStep *step = attempt_as_it_is(prover, prover->steps->pdata[0], NULL, candidate);
	if (step) {
		conclude_alone(prover, step);
		blame_for_goals(prover, step);
	}

	take_verdict(prover->report, candidate->fix);
	if (candidate->fix->verdict == VERDICT_PROVEN)
		note_proof(prover, candidate->fix->proof);
}

static char *objection_by_estimate(const Prover *prover, SourceTree *given)
{
	const ProjectView *view = builder_view(prover->builder, given, NULL);
	g_autoptr(Project) before = view ? view->estimate(view, prover->start, NULL) : NULL;
	g_autoptr(Project) after = view ? view->estimate(view, given, NULL) : NULL;
	if (!before || !after)
		return NULL;
	return estimated_objection(given, before, after);
}

void given_judge_configuring(Prover *prover)
{
	Report *report = prover->report;
	PatchStep *first = prover->steps->pdata[0];
	SourceTree *given = first->version.tree;
	Cause *cause = report->causes->pdata[0];

	g_autoptr(GError) error = NULL;
	ProjectView unconfigured = { .tree = prover->start };
	g_autoptr(Candidate) candidate = fix_adopt_patch(&unconfigured, report, cause, given, &error);
	g_autofree char *objection = candidate ? objection_by_estimate(prover, given) : NULL;
	if (!candidate || objection) {
		refuse(report, objection ? objection : error->message);
		return;
	}

	/* Nothing shows how the reference targets fared before, so none is excused. */
	g_ptr_array_extend(prover->goals, prover->reference, NULL, NULL);
	g_ptr_array_add(cause->fixes, candidate->fix);
	PatchStep *step = trial_run(prover, first, NULL, candidate);
	if (step && attempt_check(prover, step, candidate, &(CleanCheck){ .blames_all = true }))
		conclude_alone(prover, step);
	take_verdict(report, candidate->fix);
}
