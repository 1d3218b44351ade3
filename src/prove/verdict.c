#include "prove/verdict.h"

#include "finding/cause_match.h"

GPtrArray *stages_between(const Stage *first, const Stage *last)
{
	GPtrArray *stages = g_ptr_array_new();
	for (const Stage *stage = last; stage != first->parent; stage = stage->parent)
		g_ptr_array_insert(stages, 0, (Stage *)stage);
	return stages;
}

static bool is_excused(const Stage *step, const Stage *stage, const char *target, Failure *failure)
{
	return !strings_have(step->failed, target) && array_has(stage->old_failures, failure) &&
	       !(step->cause && likeness_weight(step->cause, failure_causes(failure)));
}

const char *verdict_doubt(const Prover *prover, const Stage *step, const Stage *stage)
{
	FOR_EACH (const char *, name, stage->required) {
		const GPtrArray *obstacles = outcome_obstacles(stage->outcome, name);
		FOR_EACH (Failure *, failure, obstacles)
			if (!is_excused(step, stage, name, failure))
				return report_format(prover->report, "with it %s still does not build: %s", name,
				                     failure_title(failure));
	}
	return stage->confirmed ? NULL
	                        : "the build still fails with it, in a step that belongs to no target";
}

static Proof *new_proof(const Prover *prover, const Stage *step, const Stage *stage)
{
	Report *report = prover->report;
	Proof *proof = report_new_proof(report);
	const char *configuration = stage->version.model->project->configuration;
	proof->configuration = *configuration ? report_keep(report, configuration) : NULL;
	proof->isolation = report_keep(report, workshop_options(prover->workshop)->isolation);
	g_ptr_array_extend(proof->rebuilt, step->failed, NULL, NULL);
	FOR_EACH (char *, name, stage->required) {
		if (outcome_stops(stage->outcome, name))
			g_ptr_array_add(proof->already_broken, name);
		else if (strings_have(prover->reference, name))
			g_ptr_array_add(proof->reference, name);
		else if (strings_have(step->reach, name) && !strings_have(step->failed, name))
			g_ptr_array_add(proof->dependents, name);
	}
	FOR_EACH (const Failure *, failure, stage->old_failures)
		report_add_line(report, proof->already_broken, "%s", failure->target);
	for (const Stage *each = stage; each != step->parent; each = each->parent)
		proof->seconds += each->seconds;
	return proof;
}

static void mark_proven(const Prover *prover, const Stage *step, const Stage *stage)
{
	Fix *fix = step->fix;
	if (prover->unmatched->len) {
		g_autofree char *list = strings_enumerate(prover->unmatched, prover->unmatched->len);
		fix->why = report_format(prover->report,
		                         "it builds, but no target matches the reference pattern %s", list);
		return;
	}
	fix->verdict = VERDICT_PROVEN;
	fix->why = NULL;
	fix->proof = new_proof(prover, step, stage);
	g_autoptr(GPtrArray) needed = stages_between(step, stage);
	FOR_EACH (const Stage *, later, needed)
		if (later != step)
			report_add_line(prover->report, fix->evidence, "proven together with: %s",
			                later->fix->summary);
}

void verdict_conclude(const Prover *prover, const Stage *step, const Stage *last)
{
	step->fix->verdict = VERDICT_UNPROVEN;
	g_autoptr(GPtrArray) stages = stages_between(step, last);
	FOR_EACH (const Stage *, stage, stages) {
		step->fix->why = verdict_doubt(prover, step, stage);
		if (!step->fix->why) {
			mark_proven(prover, step, stage);
			return;
		}
	}
}
