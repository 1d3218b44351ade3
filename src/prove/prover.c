#include "prove/prover.h"

#include "prove/baseline.h"
#include "prove/build/views.h"

#include <fnmatch.h>

static void free_step(void *data)
{
	PatchStep *step = data;
	GPtrArray *arrays[] = { step->open,         step->examined,   step->hopeless,
		                    step->failed,       step->affected,   step->required,
		                    step->old_failures, step->recompiled, step->also };
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_ptr_array_unref(arrays[i]);
	g_clear_pointer(&step->result, build_result_unref);
	build_model_unref(step->version.model);
	tree_unref(step->version.tree);
	g_free(step);
}

PatchStep *step_new(Prover *prover, PatchStep *parent, Version version)
{
	PatchStep *step = g_new(PatchStep, 1);
	*step = (PatchStep){ .parent = parent,
		                 .version = { tree_ref(version.tree), build_model_ref(version.model),
		                              version.refused },
		                 .open = g_ptr_array_new(),
		                 .examined = g_ptr_array_new(),
		                 .hopeless = g_ptr_array_new(),
		                 .failed = g_ptr_array_new(),
		                 .affected = g_ptr_array_new(),
		                 .recompiled = g_ptr_array_new(),
		                 .also = g_ptr_array_new(),
		                 .required = g_ptr_array_new(),
		                 .old_failures = g_ptr_array_new() };
	g_ptr_array_add(prover->steps, step);
	return step;
}

PatchStep *step_insert_before(Prover *prover, PatchStep *step, SourceTree *tree)
{
	PatchStep *earlier =
		step_new(prover, step->parent, (Version){ .tree = tree, .model = step->version.model });
	earlier->result = build_result_ref(step->result);
	earlier->confirmed = step->confirmed;
	earlier->seconds = step->seconds;
	g_ptr_array_extend(earlier->required, step->required, NULL, NULL);
	g_ptr_array_extend(earlier->old_failures, step->old_failures, NULL, NULL);
	g_ptr_array_extend(earlier->also, step->also, NULL, NULL);

	step->parent = earlier;
	return earlier;
}

void prover_add_names(const Prover *prover, GPtrArray *names, const GPtrArray *more)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (char *, name, names)
		g_hash_table_add(seen, name);

	FOR_EACH (char *, name, more)
		if (g_hash_table_add(seen, name))
			g_ptr_array_add(names, (char *)report_keep(prover->report, name));
}

/* A wildcard passes over custom targets, which may format, install or run things. */
static void match_reference(Prover *prover, const BuildModel *model, const char *pattern)
{
	g_autoptr(GPtrArray) matches = g_ptr_array_new();
	const BuildTarget *named = build_model_find(model, pattern);
	FOR_EACH (const BuildTarget *, build_target, model->targets) {
		const Target *target = build_target->target;
		bool fits = target->type != TARGET_UTILITY && fnmatch(pattern, target->name, 0) == 0;
		if (fits || build_target == named)
			g_ptr_array_add(matches, (char *)target->name);
	}

	prover_add_names(prover, prover->reference, matches);
	if (!matches->len)
		report_add_line(prover->report, prover->unmatched, "%s", pattern);
}

void prover_match_references(Prover *prover, const BuildModel *model)
{
	g_ptr_array_set_size(prover->reference, 0);
	g_ptr_array_set_size(prover->unmatched, 0);
	for (guint i = 0; prover->patterns && i < prover->patterns->len; i++) {
		g_auto(GStrv) words = g_strsplit_set(prover->patterns->pdata[i], " \t", -1);
		for (char **word = words; *word; word++)
			if (**word)
				match_reference(prover, model, *word);
	}
}

Prover *prover_new(Builder *builder, Report *report, const Version *first,
                   const GPtrArray *patterns)
{
	Prover *prover = g_new(Prover, 1);
	*prover = (Prover){ .builder = builder,
		                .report = report,
		                .isolation = builder_options(builder)->isolation,
		                .goals = g_ptr_array_new(),
		                .reference = g_ptr_array_new(),
		                .unmatched = g_ptr_array_new(),
		                .steps = g_ptr_array_new_with_free_func(free_step),
		                .baselines = g_ptr_array_new_with_free_func(baseline_free),
		                .start = first->tree,
		                .patterns = patterns };
	step_new(prover, NULL, *first);
	if (!first->refused)
		prover_match_references(prover, first->model);
	return prover;
}

void prover_free(Prover *prover)
{
	g_clear_pointer(&prover->others, g_ptr_array_unref);
	GPtrArray *arrays[] = { prover->goals, prover->reference, prover->unmatched, prover->steps,
		                    prover->baselines };
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_ptr_array_unref(arrays[i]);
	g_clear_error(&prover->stop);
	g_free(prover);
}

void step_diagnose(Prover *prover, PatchStep *step, const GString *log)
{
	Report *diagnosis = diagnose_failed_run(log);
	g_ptr_array_set_size(step->open, 0);
	g_ptr_array_extend(step->open, diagnosis->causes, NULL, NULL);

	if (diagnosis->truncated)
		prover->report->truncated = true;
	report_adopt(prover->report, diagnosis);
}

Version version_refused(Builder *builder, SourceTree *tree)
{
	Project *project = builder_evaluated_view(builder, tree)->project;
	return (Version){ tree, build_model_new(project_ref(project)), true };
}

void step_take_refusal(Prover *prover, PatchStep *step)
{
	const GString *log = builder_configure_log(prover->builder);
	step->result = build_result_new(builder_place(prover->builder), step->version.model, false,
	                                g_string_new(NULL));
	g_string_append(step->result->log, log->str);
	step_diagnose(prover, step, log);
}

const PatchStep *step_first_configured(const PatchStep *step)
{
	if (step->version.refused)
		return NULL;
	while (step->parent && !step->parent->version.refused)
		step = step->parent;
	return step;
}

const ProjectView *step_view(Prover *prover, const PatchStep *step)
{
	if (step->version.refused)
		return builder_evaluated_view(prover->builder, step->version.tree);
	return builder_view(prover->builder, step->version.tree, &prover->stop);
}

BuildResult *step_build_targets(Prover *prover, const PatchStep *step, const GPtrArray *targets)
{
	return builder_build(prover->builder, step->version.tree, targets, &prover->stop);
}

BuildResult *step_build(Prover *prover, const PatchStep *step)
{
	g_autoptr(GPtrArray) targets = g_ptr_array_copy(prover->goals, NULL, NULL);
	prover_add_names(prover, targets, step->required);

	/* The tool would take no targets to mean all. */
	if (!targets->len)
		return build_result_new(builder_place(prover->builder), step->version.model, true,
		                        g_string_new(NULL));
	return step_build_targets(prover, step, targets);
}
