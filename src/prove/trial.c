/* A trial builds one more patch on top of those chosen so far, and decides whether to keep it. It
 * is kept if it helps with its cause and breaks nothing, even where the build still fails.
 *
 * Say that `server` lacks two libraries, and the patch links one. The trial builds `server`, all
 * that the patch can affect, and the reference targets. `server` fails with fewer undefined
 * symbols, so the patch has helped, and the symbols that are left become the new step's open cause.
 * If `bench` fails too, it is built without the patch as a baseline. Should it pass there, the
 * patch is refuted; should it fail in the same way, it is an old failure, which nobody asked us to
 * fix.
 *
 * Reading a failed build's log decides only what to try next and whom to blame. That a target
 * builds is believed on one ground alone: the build tool was asked for it by name, with the patch
 * on disk, and ended with status 0. */
#include "prove/trial.h"

#include "finding/cause_match.h"
#include "prove/objection.h"

#include <fnmatch.h>

/* A build of named targets from the unpatched tree. */
typedef struct {
	GPtrArray *asked;
	BuildResult *result;
} Baseline;

static void free_baseline(void *data)
{
	Baseline *baseline = data;
	g_ptr_array_unref(baseline->asked);
	build_result_unref(baseline->result);
	g_free(baseline);
}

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

static PatchStep *add_step(Prover *prover, PatchStep *parent, SourceTree *tree, BuildModel *model)
{
	PatchStep *step = g_new(PatchStep, 1);
	*step = (PatchStep){ .parent = parent,
		                 .version = { tree_ref(tree), build_model_ref(model) },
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
	PatchStep *earlier = add_step(prover, step->parent, tree, step->version.model);
	earlier->result = build_result_ref(step->result);
	earlier->confirmed = step->confirmed;
	earlier->seconds = step->seconds;
	g_ptr_array_extend(earlier->required, step->required, NULL, NULL);
	g_ptr_array_extend(earlier->old_failures, step->old_failures, NULL, NULL);
	g_ptr_array_extend(earlier->also, step->also, NULL, NULL);

	step->parent = earlier;
	return earlier;
}

/* Appends the names that `names` lacks, as strings of the report. */
static void add_names(const Prover *prover, GPtrArray *names, const GPtrArray *more)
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

	add_names(prover, prover->reference, matches);
	if (!matches->len)
		report_add_line(prover->report, prover->unmatched, "%s", pattern);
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
		                .baselines = g_ptr_array_new_with_free_func(free_baseline),
		                .start = first->tree,
		                .patterns = patterns };
	add_step(prover, NULL, first->tree, first->model);

	for (guint i = 0; patterns && i < patterns->len; i++) {
		g_auto(GStrv) words = g_strsplit_set(patterns->pdata[i], " \t", -1);
		for (char **word = words; *word; word++)
			if (**word)
				match_reference(prover, first->model, *word);
	}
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

static const PatchStep *first_step(const Prover *prover)
{
	return prover->steps->pdata[0];
}

/* How much of `cause` shows in `failure`. Either may be NULL. */
static guint weight_in(const Cause *cause, Failure *failure)
{
	if (!cause || !failure)
		return 0;
	return cause_match_weight(cause, failure_causes(failure));
}

/* A log may name a target by its file, or not at all. Then we go by the failures that show the
 * cause, and failing that by all of them. */
void step_find_failed(const Prover *prover, const PatchStep *step, const Cause *cause,
                      GPtrArray *failed)
{
	g_autoptr(GPtrArray) failures = g_ptr_array_new();
	FOR_EACH (Failure *, failure, step->result->failures)
		if (build_model_find(step->version.model, failure->target))
			g_ptr_array_add(failures, failure);

	g_autoptr(GPtrArray) names = g_ptr_array_new();
	FOR_EACH (Failure *, failure, failures)
		if (cause_names_target(cause, failure->target))
			g_ptr_array_add(names, failure->target);

	bool found_all = names->len >= MAX(1, cause->targets->len);
	if (!found_all) {
		FOR_EACH (Failure *, failure, failures)
			if (weight_in(cause, failure))
				g_ptr_array_add(names, failure->target);
	}

	if (!names->len) {
		FOR_EACH (Failure *, failure, failures)
			g_ptr_array_add(names, failure->target);
	}

	add_names(prover, failed, names->len ? names : prover->goals);
}

static void choose_targets(const Prover *prover, PatchStep *step, const Candidate *candidate)
{
	if (step->cause) {
		step_find_failed(prover, step->parent, step->cause, step->failed);
	} else {
		FOR_EACH (const char *, name, candidate->targets) {
			const BuildTarget *build_target = build_model_find(step->version.model, name);
			if (build_target)
				report_add_line(prover->report, step->failed, "%s", build_target->target->name);
		}
	}

	const PatchStep *parent = step->parent;
	g_autoptr(GPtrArray) recompiled = g_ptr_array_new();
	g_autoptr(GPtrArray) affected =
		affected_targets(&parent->version, &step->version, candidate->targets, recompiled);
	add_names(prover, step->affected, affected);

	FOR_EACH (char *, name, parent->recompiled)
		if (build_result_stops(parent->result, name))
			g_ptr_array_add(recompiled, name);
	add_names(prover, step->recompiled, recompiled);
	add_names(prover, step->recompiled, candidate->targets);

	add_names(prover, step->required, step->parent->required);
	add_names(prover, step->required, step->failed);
	add_names(prover, step->required, step->affected);
	add_names(prover, step->required, prover->reference);
}

static BuildResult *build(Prover *prover, const PatchStep *step, const GPtrArray *targets)
{
	return builder_build(prover->builder, step->version.tree, targets, &prover->stop);
}

BuildResult *step_build(Prover *prover, const PatchStep *step)
{
	g_autoptr(GPtrArray) targets = g_ptr_array_copy(prover->goals, NULL, NULL);
	add_names(prover, targets, step->required);

	/* The tool would take no targets to mean all. */
	if (!targets->len)
		return build_result_new(builder_place(prover->builder), step->version.model, true,
		                        g_string_new(NULL));
	return build(prover, step, targets);
}

/* Whether the tool gave up before it ran any step, as Ninja does when an input is missing. */
static bool never_started(const BuildResult *result)
{
	return !result->passed && !result->failures->len;
}

/* The build of the unpatched tree that shows how `target` fared; NULL if none does yet. */
static const BuildResult *find_baseline(const Prover *prover, const PatchStep *step,
                                        const char *target)
{
	FOR_EACH (const Baseline *, baseline, prover->baselines)
		if (strings_have(baseline->asked, target))
			return baseline->result;

	const BuildResult *first = first_step(prover)->result;
	if (!first)
		return NULL;
	if (build_result_failure(first, target))
		return first;

	/* A target that the first build never got to may have had faults of its own all along. So that
	 * build serves only while the target is still held up by others. */
	bool fails_itself = build_result_failure(step->result, target);
	if (!fails_itself && build_result_stops(first, target))
		return first;
	return NULL;
}

/* The required targets that did not build, and any other that failed. */
static GPtrArray *find_unbuilt(const Prover *prover, const PatchStep *step)
{
	GPtrArray *unbuilt = g_ptr_array_new();
	FOR_EACH (const Failure *, failure, step->result->failures)
		g_ptr_array_add(unbuilt, failure->target);

	g_autoptr(GPtrArray) held_up = g_ptr_array_new();
	FOR_EACH (char *, name, step->required)
		if (build_result_stops(step->result, name))
			g_ptr_array_add(held_up, name);

	add_names(prover, unbuilt, held_up);
	return unbuilt;
}

/* Builds without any patch those of `targets` that have no baseline yet. */
static bool build_baselines(Prover *prover, const PatchStep *step, const GPtrArray *targets)
{
	const PatchStep *first = first_step(prover);
	g_autoptr(GPtrArray) unknown = g_ptr_array_new();
	FOR_EACH (const char *, name, targets) {
		bool existed = build_model_find(first->version.model, name);
		if (existed && !find_baseline(prover, step, name))
			g_ptr_array_add(unknown, (char *)report_keep(prover->report, name));
	}
	if (!unknown->len)
		return true;

	g_autofree char *list = strings_enumerate(unknown, 3);
	builder_say(prover->builder, "building %s without the patch, to compare", list);
	BuildResult *result = build(prover, first, unknown);
	if (!result)
		return false;

	Baseline *baseline = g_new(Baseline, 1);
	baseline->asked = g_steal_pointer(&unknown);
	baseline->result = result;
	g_ptr_array_add(prover->baselines, baseline);
	return true;
}

static bool built_before(const Prover *prover, const PatchStep *step, const char *target)
{
	const PatchStep *parent = step->parent;
	if (strings_have(parent->required, target) && !build_result_stops(parent->result, target))
		return true;

	const BuildResult *baseline = find_baseline(prover, step, target);
	if (!baseline || never_started(baseline))
		return false;
	return !build_result_stops(baseline, target);
}

/* Whether `target` got as far as its link before this patch. */
static bool compiled_before(const PatchStep *step, const char *target)
{
	const BuildResult *before = step->parent->result;
	if (!before)
		return false;

	Failure *failure = build_result_failure(before, target);
	if (!failure || failure->in_compiler)
		return false;

	const Cause *cause = failure_causes(failure)->pdata[0];
	return kind_group(cause->kind) == GROUP_LINK;
}

/* What the patch has made worse, as a sentence; or NULL. */
static const char *find_breakage(const Prover *prover, const PatchStep *step,
                                 const GPtrArray *unbuilt)
{
	FOR_EACH (const char *, name, unbuilt) {
		const GPtrArray *obstacles = build_result_obstacles(step->result, name);
		if (built_before(prover, step, name))
			return report_format(prover->report, "it breaks %s, which built before: %s", name,
			                     failure_title(obstacles->pdata[0]));

		Failure *failure = build_result_failure(step->result, name);
		if (failure && failure->in_compiler && compiled_before(step, name))
			return report_format(prover->report, "with it %s no longer compiles: %s", name,
			                     failure_title(failure));
	}
	return NULL;
}

/* Whether less of the cause is left, or one of its targets now builds. */
static bool has_helped(const PatchStep *step)
{
	guint weight_before = 0;
	guint weight_after = 0;
	FOR_EACH (const char *, name, step->failed) {
		Failure *before = build_result_failure(step->parent->result, name);
		if (before && !build_result_stops(step->result, name))
			return true;

		weight_before += weight_in(step->cause, before);
		weight_after += weight_in(step->cause, build_result_failure(step->result, name));
	}
	return weight_after < weight_before;
}

static bool is_old_failure(const Prover *prover, const PatchStep *step, Failure *failure)
{
	const BuildResult *baseline = find_baseline(prover, step, failure->target);
	if (!baseline)
		return false;
	Failure *old = build_result_failure(baseline, failure->target);
	if (!old)
		return false;

	FOR_EACH (const Cause *, cause, failure_causes(failure))
		if (!cause_match_covered(cause, failure_causes(old)))
			return false;
	return true;
}

static bool is_in_the_way(const PatchStep *step, const GPtrArray *targets, const Failure *failure)
{
	FOR_EACH (const char *, name, targets) {
		if (array_has(build_result_obstacles(step->result, name), failure))
			return true;
	}
	return false;
}

/* Whether the search has to go on with `failure`. Most old failures are none of our business. */
static bool needs_fix(const Prover *prover, const PatchStep *step, Failure *failure)
{
	if (!array_has(step->old_failures, failure))
		return true;

	/* The user asked for that target, or for one that needs it. */
	if (is_in_the_way(step, prover->goals, failure))
		return true;
	const BuildResult *first = first_step(prover)->result;
	if (first && build_result_failure(first, failure->target))
		return true;

	/* It shows a cause, or holds up a target, that one of the patches is meant to fix. */
	for (const PatchStep *patch = step; patch->parent; patch = patch->parent)
		if (weight_in(patch->cause, failure) || is_in_the_way(step, patch->failed, failure))
			return true;
	return false;
}

/* Fills the step's old failures and its open causes. */
static void sort_failures(Prover *prover, PatchStep *step)
{
	g_autoptr(GString) log = g_string_new(NULL);
	FOR_EACH (Failure *, failure, step->result->failures) {
		if (is_old_failure(prover, step, failure))
			g_ptr_array_add(step->old_failures, failure);
		if (needs_fix(prover, step, failure))
			g_string_append(log, failure->log->str);
	}

	if (log->len)
		step_diagnose(prover, step, log);
}

/* A failed run proves nothing, so the targets that seem to have built are asked for again. */
static void confirm(Prover *prover, PatchStep *step)
{
	g_autoptr(GPtrArray) rest = g_ptr_array_new();
	FOR_EACH (char *, name, step->required)
		if (!build_result_stops(step->result, name))
			g_ptr_array_add(rest, name);
	if (!step->open->len)
		add_names(prover, rest, prover->goals);

	/* The patch may have cured other causes than its own. */
	const BuildResult *before = step->parent->result;
	for (guint i = 0; before && i < before->failures->len; i++) {
		const Failure *failure = before->failures->pdata[i];
		if (build_model_find(step->version.model, failure->target) &&
		    !build_result_stops(step->result, failure->target))
			strings_add_once(rest, failure->target);
	}
	if (!rest->len)
		return;

	g_autoptr(BuildResult) result = build(prover, step, rest);
	step->confirmed = result && result->passed;
}

bool trial_reject(Fix *fix, Verdict verdict, const char *why)
{
	fix->verdict = verdict;
	fix->why = why;
	return false;
}

bool trial_give_up(const Prover *prover, Fix *fix)
{
	return trial_reject(fix, VERDICT_UNPROVEN, report_keep(prover->report, prover->stop->message));
}

static bool reject_unstarted(Prover *prover, const PatchStep *step)
{
	g_autoptr(BuildResult) before = build(prover, step->parent, step->required);
	if (!before)
		return trial_give_up(prover, step->fix);

	g_autoptr(Report) diagnosis = diagnose_failed_run(step->result->log);
	const Cause *cause = diagnosis->causes->pdata[0];
	const char *why = report_format(prover->report, "the build does not start: %s", cause->title);

	/* The patch is to blame only if the same build starts without it. */
	if (never_started(before))
		return trial_reject(step->fix, VERDICT_UNPROVEN, why);
	return trial_reject(step->fix, VERDICT_REFUTED, why);
}

/* For a build that failed. Returns whether the patch is still worth keeping. */
static bool judge(Prover *prover, PatchStep *step)
{
	if (never_started(step->result))
		return reject_unstarted(prover, step);

	if (step->cause && !has_helped(step)) {
		g_autofree char *list = strings_enumerate(step->failed, 3);
		const char *verb = step->failed->len == 1 ? "fails" : "fail";
		const char *why = report_format(prover->report, "%s still %s in the same way", list, verb);
		return trial_reject(step->fix, VERDICT_REFUTED, why);
	}

	g_autoptr(GPtrArray) unbuilt = find_unbuilt(prover, step);
	if (!build_baselines(prover, step, unbuilt))
		return trial_give_up(prover, step->fix);

	const char *breakage = find_breakage(prover, step, unbuilt);
	if (breakage)
		return trial_reject(step->fix, VERDICT_REFUTED, breakage);

	sort_failures(prover, step);
	confirm(prover, step);
	if (prover->stop)
		return trial_give_up(prover, step->fix);
	return true;
}

/* An edit of a generated file builds, but only until that file is made again. */
static bool edit_would_last(const Prover *prover, const PatchStep *step)
{
	const char *path =
		builder_generated_edit(prover->builder, step->version.tree, step->version.model);
	if (!path)
		return true;

	const char *why =
		report_format(prover->report, "the build generates %s, so edit what it is made from", path);
	return trial_reject(step->fix, VERDICT_REFUTED, why);
}

static bool try_step(Prover *prover, PatchStep *step, const Candidate *candidate)
{
	g_autofree char *objection =
		patch_objection(&step->parent->version, &step->version, step->cause);
	if (objection)
		return trial_reject(step->fix, VERDICT_REFUTED, report_keep(prover->report, objection));
	if (!edit_would_last(prover, step))
		return false;

	choose_targets(prover, step, candidate);
	step->result = step_build(prover, step);
	if (!step->result)
		return trial_give_up(prover, step->fix);
	step->confirmed = step->result->passed;

	/* Only now does it show whether the build writes over an edited file. */
	if (!edit_would_last(prover, step))
		return false;
	if (step->result->passed)
		return true;
	return judge(prover, step);
}

PatchStep *trial_run(Prover *prover, PatchStep *from, Cause *cause, const Candidate *candidate)
{
	int64_t start = g_get_monotonic_time();
	Fix *fix = candidate->fix;
	builder_say(prover->builder, "trying: %s", fix->summary);

	g_autoptr(GError) error = NULL;
	g_autoptr(BuildModel) model = builder_configure(prover->builder, candidate->edited, &error);
	if (g_error_matches(error, BUILDLENS_ERROR, ERROR_CONFIGURE)) {
		const char *why =
			report_format(prover->report, "CMake does not configure with it: %s", error->message);
		trial_reject(fix, VERDICT_REFUTED, why);
	} else if (!model) {
		prover->stop = g_steal_pointer(&error);
		trial_give_up(prover, fix);
	} else {
		PatchStep *step = add_step(prover, from, candidate->edited, model);
		step->cause = cause;
		step->fix = fix;

		bool kept = try_step(prover, step, candidate);
		step->seconds = (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
		if (kept)
			return step;
	}

	builder_say(prover->builder, "  %s: %s", verdict_name(fix->verdict), fix->why);
	return NULL;
}
