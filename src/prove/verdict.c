#include "prove/verdict.h"

#include "finding/cause_match.h"

GPtrArray *steps_between(const PatchStep *first, const PatchStep *last)
{
	GPtrArray *steps = g_ptr_array_new();
	for (const PatchStep *step = last; step != first->parent; step = step->parent)
		g_ptr_array_insert(steps, 0, (PatchStep *)step);
	return steps;
}

static bool is_excused(const PatchStep *own, const PatchStep *step, const char *target,
                       Failure *failure)
{
	return !strings_have(own->failed, target) && array_has(step->old_failures, failure) &&
	       !(own->cause && cause_match_weight(own->cause, failure_causes(failure)));
}

const char *verdict_doubt(const Prover *prover, const PatchStep *own, const PatchStep *step)
{
	FOR_EACH (const char *, name, step->required) {
		const GPtrArray *obstacles = build_result_obstacles(step->result, name);
		FOR_EACH (Failure *, failure, obstacles)
			if (!is_excused(own, step, name, failure))
				return report_format(prover->report, "with it %s still does not build: %s", name,
				                     failure_title(failure));
	}
	return step->confirmed ? NULL
	                       : "the build still fails with it, in a step that belongs to no target";
}

static Proof *new_proof(const Prover *prover, const PatchStep *own, const PatchStep *step)
{
	Report *report = prover->report;
	Proof *proof = report_new_proof(report);
	const char *configuration = step->version.model->project->configuration;
	proof->configuration = *configuration ? report_keep(report, configuration) : NULL;
	proof->isolation = report_keep(report, builder_options(prover->builder)->isolation);
	g_ptr_array_extend(proof->rebuilt, own->failed, NULL, NULL);
	FOR_EACH (char *, name, step->required) {
		if (build_result_stops(step->result, name))
			g_ptr_array_add(proof->already_broken, name);
		else if (strings_have(prover->reference, name))
			g_ptr_array_add(proof->reference, name);
		else if (strings_have(own->reach, name) && !strings_have(own->failed, name))
			g_ptr_array_add(proof->dependents, name);
	}
	FOR_EACH (const Failure *, failure, step->old_failures)
		report_add_line(report, proof->already_broken, "%s", failure->target);
	for (const PatchStep *each = step; each != own->parent; each = each->parent)
		proof->seconds += each->seconds;
	return proof;
}

static void mark_proven(const Prover *prover, const PatchStep *own, const PatchStep *step)
{
	Fix *fix = own->fix;
	if (prover->unmatched->len) {
		g_autofree char *list = strings_enumerate(prover->unmatched, prover->unmatched->len);
		fix->why = report_format(prover->report,
		                         "it builds, but no target matches the reference pattern %s", list);
		return;
	}
	fix->verdict = VERDICT_PROVEN;
	fix->why = NULL;
	fix->proof = new_proof(prover, own, step);
	g_autoptr(GPtrArray) needed = steps_between(own, step);
	FOR_EACH (const PatchStep *, later, needed)
		if (later != own)
			report_add_line(prover->report, fix->evidence, "proven together with: %s",
			                later->fix->summary);
}

void verdict_conclude(const Prover *prover, const PatchStep *own, const PatchStep *last)
{
	own->fix->verdict = VERDICT_UNPROVEN;
	g_autoptr(GPtrArray) steps = steps_between(own, last);
	FOR_EACH (const PatchStep *, step, steps) {
		own->fix->why = verdict_doubt(prover, own, step);
		if (!own->fix->why) {
			mark_proven(prover, own, step);
			return;
		}
	}
}
