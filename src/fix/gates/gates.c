#include "fix/gates/gates.h"

#include "cmake/edit/edit.h"
#include "fix/gates/definitions.h"
#include "fix/gates/generated.h"
#include "fix/gates/installs.h"
#include "fix/gates/left_out.h"
#include "fix/gates/package_config.h"
#include "fix/gates/patch_text.h"
#include "fix/gates/rewrite.h"
#include "fix/gates/side_effects.h"
#include "project/graph.h"

struct Gates {
	FixContext *context;
	GHashTable *estimates;
};

/* A patch, and what it was found to do. */
typedef struct {
	Candidate *candidate;
	Change *change;
	Survey *survey; /* NULL until gate 2 has run */
} Trial;

Gates *gates_new(FixContext *context)
{
	Gates *gates = g_new(Gates, 1);
	*gates = (Gates){ context, estimates_new() };
	return gates;
}

void gates_free(Gates *gates)
{
	g_hash_table_unref(gates->estimates);
	g_free(gates);
}

static void trial_clear(Trial *trial)
{
	g_clear_pointer(&trial->survey, survey_free);
	g_clear_pointer(&trial->change, change_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* Looks at the candidate's present patch; false if that does not configure. */
static bool trial_load(const Gates *gates, Trial *trial)
{
	trial_clear(trial);
	trial->change = change_of_candidate(gates->context->view, trial->candidate, NULL);
	return trial->change;
}

static const char *run_survey(const Gates *gates, Trial *trial)
{
	trial->survey =
		survey_run(gates->context, gates->estimates, trial->candidate->edited, trial->change);
	return survey_harm(trial->survey);
}

/* A list that names a source's neighbour may be one of test data, or of files to install. */
static const char *why_source_went_astray(const Gates *gates, const Trial *trial)
{
	const GArray *sources = trial->candidate->sources;
	for (guint i = 0; sources && i < sources->len; i++) {
		const SourceAddition *addition = &g_array_index(sources, SourceAddition, i);
		const Target *target = project_find_target(trial->change->after, addition->target->name);
		if (!target || !target_has_source(target, addition->file))
			return report_format(gates->context->report, "%s would not compile %s from that list",
			                     addition->target->name, addition->file);
	}
	return NULL;
}

/* Tries the patch with guards. If that one breaks nothing, it becomes the trial's. */
static bool try_guards(const Gates *gates, Trial *trial, GuardStyle style)
{
	g_autoptr(Candidate) guarded =
		rewrite_with_guards(gates->context, trial->candidate, trial->change, trial->survey, style);
	g_auto(Trial) other = { .candidate = guarded };
	if (!guarded || !trial_load(gates, &other) || run_survey(gates, &other))
		return false;

	candidate_take_patch(trial->candidate, guarded);
	trial_clear(trial);
	trial->change = g_steal_pointer(&other.change);
	trial->survey = g_steal_pointer(&other.survey);
	return true;
}

static const char *pass_definitions(const Gates *gates, const Trial *trial, PatchOrigin origin)
{
	const FixContext *context = gates->context;
	FOR_EACH (const Target *, failed, context->failed)
		if (project_find_target(trial->change->before, failed->name) &&
		    !project_find_target(trial->change->after, failed->name))
			return report_format(context->report, "it removes the target %s", failed->name);

	FOR_EACH (const Gain *, gain, trial->change->gains) {
		const char *why = definitions_bar_gain(context, trial->change, gain);
		if (!why)
			why = side_effects_bar_link(context, trial->change, gain);
		if (!why && origin == PATCH_IS_OURS)
			why = left_out_bars_gain(context, gain);
		if (why)
			return why;
	}
	return NULL;
}

static const char *pass_configurations(const Gates *gates, Trial *trial, PatchOrigin origin)
{
	const char *why = run_survey(gates, trial);
	if (!why)
		why = why_source_went_astray(gates, trial);
	if (!why || origin == PATCH_IS_GIVEN)
		return why;

	if (try_guards(gates, trial, GUARD_BY_CONDITION) ||
	    try_guards(gates, trial, GUARD_BY_EXISTENCE))
		return NULL;
	return why;
}

static const char *pass_generated_headers(const Gates *gates, Trial *trial, PatchOrigin origin)
{
	Candidate *candidate = trial->candidate;
	g_autoptr(GArray) orderings = g_array_new(false, false, sizeof(Ordering));
	const char *why =
		generated_find_unordered(gates->context, candidate->edited, trial->change, orderings);
	if (!why || origin == PATCH_IS_GIVEN || !orderings->len)
		return why;

	if (!rewrite_with_orderings(gates->context, candidate, trial->change, orderings) ||
	    !trial_load(gates, trial))
		return why;

	g_array_set_size(orderings, 0);
	why = generated_find_unordered(gates->context, candidate->edited, trial->change, orderings);
	return why ? why : run_survey(gates, trial);
}

/* CMake allows a cycle of static libraries, but a project is the worse for it. */
static void note_cycle(const Gates *gates, const Trial *trial)
{
	const Change *change = trial->change;
	FOR_EACH (const Gain *, gain, change->gains) {
		if (gain->kind != GAIN_LINK || !gain->provider || gain->provider->imported)
			continue;

		g_autoptr(GPtrArray) way_back = graph_path(change->after, gain->provider, gain->user);
		if (!way_back->len)
			continue;

		Fix *fix = trial->candidate->fix;
		fix->summary =
			report_format(gates->context->report, "%s, which makes a cycle", fix->summary);
		trial->candidate->last_resort = true;
		return;
	}
}

/* To install one more library is needless where its twin is installed already. */
static void note_needless_export(const Gates *gates, const Trial *trial)
{
	FOR_EACH (const Gain *, gain, trial->change->gains) {
		const Target *library = project_find_target(gates->context->view->project, gain->value);
		if (gain->kind != GAIN_LINK || !library || !gain->provider || !library->sources->len ||
		    target_property(library, PROPERTY_EXPORTED) ||
		    !target_property(gain->provider, PROPERTY_EXPORTED))
			continue;

		const Item *source = library->sources->pdata[0];
		FOR_EACH (const Target *, twin, context_owners(gates->context, source->value))
			if (target_is_library(twin) && target_property(twin, PROPERTY_EXPORTED))
				trial->candidate->last_resort = true;
	}
}

static void note_checks(const Gates *gates, const Trial *trial)
{
	Report *report = gates->context->report;
	GPtrArray *checked = trial->candidate->fix->checked;
	const Change *change = trial->change;
	if (change_has(change, GAIN_LINK) || change_has(change, GAIN_SOURCE)) {
		if (gates->context->cause->symbols->len)
			report_add_line(report, checked, "the right definition");
		report_add_line(report, checked, "no test code in a product");
		report_add_line(report, checked, "no second copy");
	} else {
		report_add_line(report, checked, "no new link or source");
	}

	if (change->before != change->after)
		report_add_line(report, checked, "its conditions");
	if (change->after->generators->len)
		report_add_line(report, checked, "the order of generated headers");
	survey_record(trial->survey, trial->candidate);
}

const char *gates_judge(Gates *gates, Candidate *candidate, PatchOrigin origin)
{
	const FixContext *context = gates->context;
	const char *why = patch_text_silences(context->report, context->cause, candidate->fix->patch);
	if (why)
		return why;

	/* What does not configure cannot be proven, and the prover will say so in CMake's words. */
	g_auto(Trial) trial = { .candidate = candidate };
	if (!trial_load(gates, &trial))
		return NULL;

	why = pass_definitions(gates, &trial, origin);
	if (!why)
		why = pass_configurations(gates, &trial, origin);
	if (!why)
		why = pass_generated_headers(gates, &trial, origin);
	if (why)
		return why;

	package_config_complete(context, candidate, trial.change, origin == PATCH_IS_OURS);
	installs_complete(context, candidate, trial.change, origin == PATCH_IS_OURS);
	note_cycle(gates, &trial);
	note_needless_export(gates, &trial);
	note_checks(gates, &trial);
	patch_text_warn_of_generated_files(context->view, context->report, candidate);
	return NULL;
}
