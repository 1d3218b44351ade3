/* Reading a failed build's log decides only what to try next and whom to blame. That a target
 * builds is believed on one ground alone: the build tool was asked for it by name, with the patch
 * on disk, and ended with status 0. */
#include "prove/trial.h"

#include "finding/cause_match.h"

#include <fnmatch.h>

/* A build of named targets from the unpatched tree. */
typedef struct {
	GPtrArray *asked;
	Outcome *outcome;
} Baseline;

static void free_baseline(void *data)
{
	Baseline *baseline = data;
	g_ptr_array_unref(baseline->asked);
	outcome_free(baseline->outcome);
	g_free(baseline);
}

static void free_stage(void *data)
{
	Stage *stage = data;
	GPtrArray *arrays[] = { stage->open,  stage->examined, stage->hopeless,    stage->failed,
		                    stage->reach, stage->required, stage->old_failures };
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_ptr_array_unref(arrays[i]);
	g_clear_pointer(&stage->outcome, outcome_free);
	build_model_unref(stage->version.model);
	tree_unref(stage->version.tree);
	g_free(stage);
}

static Stage *add_stage(Prover *prover, Stage *parent, SourceTree *tree, BuildModel *model)
{
	Stage *stage = g_new(Stage, 1);
	*stage = (Stage){ .parent = parent,
		              .version = { tree_ref(tree), build_model_ref(model) },
		              .open = g_ptr_array_new(),
		              .examined = g_ptr_array_new(),
		              .hopeless = g_ptr_array_new(),
		              .failed = g_ptr_array_new(),
		              .reach = g_ptr_array_new(),
		              .required = g_ptr_array_new(),
		              .old_failures = g_ptr_array_new() };
	g_ptr_array_add(prover->stages, stage);
	return stage;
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
	const Recipe *named = build_model_find(model, pattern);
	FOR_EACH (const Recipe *, recipe, model->recipes)
		if (recipe == named || (recipe->target->type != TARGET_UTILITY &&
		                        fnmatch(pattern, recipe->target->name, 0) == 0))
			g_ptr_array_add(matches, (char *)recipe->target->name);
	add_names(prover, prover->reference, matches);
	if (!matches->len)
		report_add_line(prover->report, prover->unmatched, "%s", pattern);
}

Prover *prover_new(Workshop *workshop, Report *report, BuildModel *model, const GPtrArray *patterns)
{
	Prover *prover = g_new(Prover, 1);
	*prover = (Prover){ .workshop = workshop,
		                .report = report,
		                .goals = g_ptr_array_new(),
		                .reference = g_ptr_array_new(),
		                .unmatched = g_ptr_array_new(),
		                .stages = g_ptr_array_new_with_free_func(free_stage),
		                .baselines = g_ptr_array_new_with_free_func(free_baseline) };
	add_stage(prover, NULL, workshop_tree(workshop), model);
	for (guint i = 0; patterns && i < patterns->len; i++) {
		g_auto(GStrv) words = g_strsplit_set(patterns->pdata[i], " \t", -1);
		for (char **word = words; *word; word++)
			if (**word)
				match_reference(prover, model, *word);
	}
	return prover;
}

void prover_free(Prover *prover)
{
	GPtrArray *arrays[] = { prover->goals, prover->reference, prover->unmatched, prover->stages,
		                    prover->baselines };
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_ptr_array_unref(arrays[i]);
	g_clear_error(&prover->stop);
	g_free(prover);
}

void stage_diagnose(Prover *prover, Stage *stage, const GString *log)
{
	Report *diagnosis = diagnose_failed_run(log);
	g_ptr_array_set_size(stage->open, 0);
	g_ptr_array_extend(stage->open, diagnosis->causes, NULL, NULL);
	prover->report->truncated |= diagnosis->truncated;
	report_adopt(prover->report, diagnosis);
}

static const Stage *first_stage(const Prover *prover)
{
	return prover->stages->pdata[0];
}

static guint weight_in(const Cause *cause, Failure *failure)
{
	return cause && failure ? likeness_weight(cause, failure_causes(failure)) : 0;
}

static bool is_named(const Cause *cause, const char *target)
{
	return g_strcmp0(cause->target, target) == 0 || strings_have(cause->targets, target);
}

/* A log may name a target by its file, or not at all. Then we go by the failures that show the
 * cause, and failing that by all of them. */
static void find_failed(const Prover *prover, Stage *stage)
{
	const Cause *cause = stage->cause;
	g_autoptr(GPtrArray) failures = g_ptr_array_new();
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	FOR_EACH (Failure *, failure, stage->parent->outcome->failures)
		if (build_model_find(stage->version.model, failure->target))
			g_ptr_array_add(failures, failure);
	FOR_EACH (Failure *, failure, failures)
		if (is_named(cause, failure->target))
			g_ptr_array_add(names, failure->target);
	if (names->len < MAX(1, cause->targets->len))
		FOR_EACH (Failure *, failure, failures)
			if (weight_in(cause, failure))
				g_ptr_array_add(names, failure->target);
	if (!names->len)
		FOR_EACH (Failure *, failure, failures)
			g_ptr_array_add(names, failure->target);
	add_names(prover, stage->failed, names->len ? names : prover->goals);
}

static void plan(const Prover *prover, Stage *stage, const Candidate *candidate)
{
	if (stage->cause)
		find_failed(prover, stage);
	else
		FOR_EACH (const char *, name, candidate->targets) {
			const Recipe *recipe = build_model_find(stage->version.model, name);
			if (recipe)
				report_add_line(prover->report, stage->failed, "%s", recipe->target->name);
		}
	g_autoptr(GPtrArray) reach =
		reach_of_patch(&stage->parent->version, &stage->version, candidate->targets);
	add_names(prover, stage->reach, reach);
	add_names(prover, stage->required, stage->parent->required);
	add_names(prover, stage->required, stage->failed);
	add_names(prover, stage->required, stage->reach);
	add_names(prover, stage->required, prover->reference);
}

static Outcome *build(Prover *prover, const Stage *stage, const GPtrArray *targets)
{
	return workshop_build(prover->workshop, stage->version.tree, targets, &prover->stop);
}

Outcome *stage_build(Prover *prover, const Stage *stage)
{
	g_autoptr(GPtrArray) targets = g_ptr_array_copy(prover->goals, NULL, NULL);
	add_names(prover, targets, stage->required);
	return build(prover, stage, targets);
}

/* Whether the tool gave up before it ran any step, as Ninja does when an input is missing. */
static bool never_started(const Outcome *outcome)
{
	return !outcome->passed && !outcome->failures->len;
}

/* The build of the unpatched tree that shows how `target` fared; NULL if none does. One that was
 * only held up there may have faults of its own that the first build did not get to. */
static const Outcome *find_baseline(const Prover *prover, const Stage *stage, const char *target)
{
	FOR_EACH (const Baseline *, baseline, prover->baselines)
		if (strings_have(baseline->asked, target))
			return baseline->outcome;
	const Outcome *first = first_stage(prover)->outcome;
	if (!first)
		return NULL;
	bool held_up = !outcome_failure(stage->outcome, target) && outcome_stops(first, target);
	return held_up || outcome_failure(first, target) ? first : NULL;
}

/* The required targets that did not build, and any other that failed. */
static GPtrArray *find_unbuilt(const Prover *prover, const Stage *stage)
{
	GPtrArray *unbuilt = g_ptr_array_new();
	g_autoptr(GPtrArray) held_up = g_ptr_array_new();
	FOR_EACH (const Failure *, failure, stage->outcome->failures)
		g_ptr_array_add(unbuilt, failure->target);
	FOR_EACH (char *, name, stage->required)
		if (outcome_stops(stage->outcome, name))
			g_ptr_array_add(held_up, name);
	add_names(prover, unbuilt, held_up);
	return unbuilt;
}

static bool learn_baselines(Prover *prover, const Stage *stage, const GPtrArray *targets)
{
	g_autoptr(GPtrArray) unknown = g_ptr_array_new();
	FOR_EACH (const char *, name, targets)
		if (!find_baseline(prover, stage, name) &&
		    build_model_find(first_stage(prover)->version.model, name))
			g_ptr_array_add(unknown, (char *)report_keep(prover->report, name));
	if (!unknown->len)
		return true;
	g_autofree char *list = strings_enumerate(unknown, 3);
	workshop_say(prover->workshop, "building %s without the patch, to compare", list);
	Outcome *outcome = build(prover, first_stage(prover), unknown);
	if (!outcome)
		return false;
	Baseline baseline = { g_steal_pointer(&unknown), outcome };
	g_ptr_array_add(prover->baselines, g_memdup2(&baseline, sizeof baseline));
	return true;
}

static bool built_before(const Prover *prover, const Stage *stage, const char *target)
{
	const Stage *parent = stage->parent;
	if (strings_have(parent->required, target) && !outcome_stops(parent->outcome, target))
		return true;
	const Outcome *baseline = find_baseline(prover, stage, target);
	return baseline && !never_started(baseline) && !outcome_stops(baseline, target);
}

static bool compiled_before(const Stage *stage, const char *target)
{
	const Outcome *before = stage->parent->outcome;
	Failure *failure = before ? outcome_failure(before, target) : NULL;
	const Cause *cause =
		failure && !failure->in_compiler ? failure_causes(failure)->pdata[0] : NULL;
	return cause && kind_group(cause->kind) == GROUP_LINK;
}

static const char *find_breakage(const Prover *prover, const Stage *stage, const GPtrArray *unbuilt)
{
	FOR_EACH (const char *, name, unbuilt) {
		const GPtrArray *obstacles = outcome_obstacles(stage->outcome, name);
		Failure *own = outcome_failure(stage->outcome, name);
		if (built_before(prover, stage, name))
			return report_format(prover->report, "it breaks %s, which built before: %s", name,
			                     failure_title(obstacles->pdata[0]));
		if (own && own->in_compiler && compiled_before(stage, name))
			return report_format(prover->report, "with it %s no longer compiles: %s", name,
			                     failure_title(own));
	}
	return NULL;
}

static bool has_helped(const Stage *stage)
{
	guint before = 0, after = 0;
	bool one_builds = false;
	FOR_EACH (const char *, name, stage->failed) {
		before += weight_in(stage->cause, outcome_failure(stage->parent->outcome, name));
		after += weight_in(stage->cause, outcome_failure(stage->outcome, name));
		one_builds |=
			outcome_failure(stage->parent->outcome, name) && !outcome_stops(stage->outcome, name);
	}
	return after < before || one_builds;
}

static bool is_old_failure(const Prover *prover, const Stage *stage, Failure *failure)
{
	const Outcome *baseline = find_baseline(prover, stage, failure->target);
	Failure *old = baseline ? outcome_failure(baseline, failure->target) : NULL;
	if (!old)
		return false;
	FOR_EACH (const Cause *, cause, failure_causes(failure))
		if (!likeness_covered(cause, failure_causes(old)))
			return false;
	return true;
}

static bool is_in_the_way(const Stage *stage, const GPtrArray *targets, const Failure *failure)
{
	FOR_EACH (const char *, name, targets) {
		if (array_has(outcome_obstacles(stage->outcome, name), failure))
			return true;
	}
	return false;
}

/* An old failure is none of our business, unless the user asked for that target, or it is in the
 * way of one, or it shows a cause that a patch is meant to cure. */
static bool needs_cure(const Prover *prover, const Stage *stage, Failure *failure)
{
	const Outcome *first = first_stage(prover)->outcome;
	if (!array_has(stage->old_failures, failure) || is_in_the_way(stage, prover->goals, failure) ||
	    (first && outcome_failure(first, failure->target)))
		return true;
	for (const Stage *step = stage; step->parent; step = step->parent)
		if (weight_in(step->cause, failure) || is_in_the_way(stage, step->failed, failure))
			return true;
	return false;
}

static void sort_failures(Prover *prover, Stage *stage)
{
	g_autoptr(GString) log = g_string_new(NULL);
	FOR_EACH (Failure *, failure, stage->outcome->failures) {
		if (is_old_failure(prover, stage, failure))
			g_ptr_array_add(stage->old_failures, failure);
		if (needs_cure(prover, stage, failure))
			g_string_append(log, failure->log->str);
	}
	if (log->len)
		stage_diagnose(prover, stage, log);
}

static void confirm(Prover *prover, Stage *stage)
{
	g_autoptr(GPtrArray) rest = g_ptr_array_new();
	FOR_EACH (char *, name, stage->required)
		if (!outcome_stops(stage->outcome, name))
			g_ptr_array_add(rest, name);
	if (!stage->open->len)
		add_names(prover, rest, prover->goals);
	g_autoptr(Outcome) outcome = rest->len ? build(prover, stage, rest) : NULL;
	stage->confirmed = outcome && outcome->passed;
}

static bool reject(Fix *fix, Verdict verdict, const char *why)
{
	fix->verdict = verdict;
	fix->why = why;
	return false;
}

static bool give_up(const Prover *prover, Fix *fix)
{
	return reject(fix, VERDICT_UNPROVEN, report_keep(prover->report, prover->stop->message));
}

static bool reject_unstarted(Prover *prover, const Stage *stage)
{
	g_autoptr(Report) diagnosis = diagnose_failed_run(stage->outcome->log);
	const Cause *cause = diagnosis->causes->pdata[0];
	g_autoptr(Outcome) before = build(prover, stage->parent, stage->required);
	if (!before)
		return give_up(prover, stage->fix);
	return reject(stage->fix, never_started(before) ? VERDICT_UNPROVEN : VERDICT_REFUTED,
	              report_format(prover->report, "the build does not start: %s", cause->title));
}

/* For a build that failed. Returns whether the patch is still worth keeping. */
static bool judge(Prover *prover, Stage *stage)
{
	if (never_started(stage->outcome))
		return reject_unstarted(prover, stage);
	if (stage->cause && !has_helped(stage)) {
		g_autofree char *list = strings_enumerate(stage->failed, 3);
		return reject(stage->fix, VERDICT_REFUTED,
		              report_format(prover->report, "%s still fail%s in the same way", list,
		                            stage->failed->len == 1 ? "s" : ""));
	}
	g_autoptr(GPtrArray) unbuilt = find_unbuilt(prover, stage);
	if (!learn_baselines(prover, stage, unbuilt))
		return give_up(prover, stage->fix);
	const char *breakage = find_breakage(prover, stage, unbuilt);
	if (breakage)
		return reject(stage->fix, VERDICT_REFUTED, breakage);
	sort_failures(prover, stage);
	confirm(prover, stage);
	return !prover->stop || give_up(prover, stage->fix);
}

/* An edit of a generated file builds, but only until that file is made again. */
static bool edit_would_last(const Prover *prover, const Stage *stage)
{
	const char *path =
		workshop_generated_edit(prover->workshop, stage->version.tree, stage->version.model);
	return !path ||
	       reject(stage->fix, VERDICT_REFUTED,
	              report_format(prover->report,
	                            "the build generates %s, so edit what it is made from", path));
}

static bool try_stage(Prover *prover, Stage *stage, const Candidate *candidate)
{
	g_autofree char *objection = reach_objection(&stage->parent->version, &stage->version);
	if (objection)
		return reject(stage->fix, VERDICT_REFUTED, report_keep(prover->report, objection));
	if (!edit_would_last(prover, stage))
		return false;
	plan(prover, stage, candidate);
	stage->outcome = stage_build(prover, stage);
	if (!stage->outcome)
		return give_up(prover, stage->fix);
	stage->confirmed = stage->outcome->passed;
	return edit_would_last(prover, stage) && (stage->confirmed || judge(prover, stage));
}

Stage *trial_run(Prover *prover, Stage *from, Cause *cause, const Candidate *candidate)
{
	int64_t start = g_get_monotonic_time();
	Fix *fix = candidate->fix;
	workshop_say(prover->workshop, "trying: %s", fix->summary);
	g_autoptr(GError) error = NULL;
	g_autoptr(BuildModel) model = workshop_configure(prover->workshop, candidate->edited, &error);
	if (g_error_matches(error, BUILDLENS_ERROR, ERROR_INPUT)) {
		reject(
			fix, VERDICT_REFUTED,
			report_format(prover->report, "CMake does not configure with it: %s", error->message));
	} else if (!model) {
		prover->stop = g_steal_pointer(&error);
		give_up(prover, fix);
	} else {
		Stage *stage = add_stage(prover, from, candidate->edited, model);
		stage->cause = cause;
		stage->fix = fix;
		bool kept = try_stage(prover, stage, candidate);
		stage->seconds = (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
		if (kept)
			return stage;
	}
	workshop_say(prover->workshop, "  %s: %s", verdict_name(fix->verdict), fix->why);
	return NULL;
}
