/* The whole of a proof, in order: configure, build the goals, and diagnose what failed; let
 * search.c find a chain of patches, each built by trial.c; let verdict.c judge each; and write the
 * report.
 *
 * Say that a missing header hides a missing link. The first build shows only the header. With the
 * patch for that, the next build shows the link, and a second patch makes the build pass. The
 * report lists both causes, the second one's fix `after` the first, and one patch that holds both
 * edits. */
#include "prove/prove.h"

#include "base/files.h"
#include "cmake/tree/command_lines.h"
#include "finding/cause_match.h"
#include "git/patch.h"
#include "prove/apply_patch.h"
#include "prove/isolate/isolation.h"
#include "prove/search.h"
#include "prove/verdict.h"

static bool is_error(const GError *error, ErrorCode code)
{
	return g_error_matches(error, BUILDLENS_ERROR, code);
}

static bool is_isolated_by(const Builder *builder, Isolation kind)
{
	return g_strcmp0(builder_options(builder)->isolation, isolation_name(kind)) == 0;
}

/* For a failure that the user's own build may not have. */
static void note_sandbox(const Builder *builder, Report *report, const GPtrArray *causes,
                         const GString *log)
{
	if (!is_isolated_by(builder, ISOLATION_OVERLAY) && !is_isolated_by(builder, ISOLATION_BIND))
		return;

	bool hindered = strstr(log->str, "Read-only file system");
	FOR_EACH (const Cause *, cause, causes)
		if (cause->kind == KIND_DOWNLOAD_FAILED)
			hindered = true;

	if (hindered)
		report_add_line(report, report->notes,
		                "the sandbox has no network, and lets a build write only to its two trees; "
		                "try --isolation copy");
}

/* For a build that passes here, and may not for the user. */
static void note_pass(const Builder *builder, Report *report, const BuildModel *model)
{
	if (is_isolated_by(builder, ISOLATION_COPY))
		report_add_line(
			report, report->notes,
			"the build that passed was a copy's, which has none of the files in your build folder");
	if (builder_place(builder)->multi_config && !builder_options(builder)->configuration)
		report_add_line(report, report->notes, "only %s was built; --config chooses another",
		                model->project->configuration);
}

static void leave_unproven(Report *report, const char *why)
{
	report->verdict = VERDICT_UNPROVEN;
	report->why = report_keep(report, why);
}

static void choose_goals(Prover *prover, const BuildModel *model, const GPtrArray *targets)
{
	FOR_EACH (const char *, name, targets) {
		const BuildTarget *build_target = build_model_find(model, name);
		report_add_line(prover->report, prover->goals, "%s",
		                build_target ? build_target->target->name : name);
	}
	if (!prover->goals->len)
		g_ptr_array_add(prover->goals, "all");
}

/* Ninja and Make also take files and folders as goals, so only they can tell a wrong name. */
static bool check_goals(const Prover *prover, const BuildResult *result, GError **error)
{
	FOR_EACH (const char *, name, prover->goals) {
		if (g_str_equal(name, "all") || build_model_find(result->model, name) ||
		    build_result_failure(result, name))
			continue;

		g_autofree char *quoted = g_strdup_printf("target '%s'", name);
		bool refused = !result->passed && strstr(result->log->str, quoted);
		if (refused || !target_may_be_goal(builder_place(prover->builder), name))
			return fail(error, ERROR_INPUT, "the build tree has no target \"%s\"", name);
	}
	return true;
}

static bool any_repeats_first(const GPtrArray *causes)
{
	FOR_EACH (const Cause *, cause, causes)
		if (search_repeats_first(cause))
			return true;
	return false;
}

/* A failure that passes at the second try would make any patch look like its fix. */
static void fail_again(Prover *prover, PatchStep *first)
{
	g_autoptr(BuildResult) again = step_build(prover, first);
	first->repeated_at = builder_build_count(prover->builder);
	if (!again || build_result_fails_alike(again, first->result))
		return;

	if (again->passed) {
		fail(&prover->stop, ERROR_SYSTEM,
		     "the build passed when it ran again without a patch: the failure is flaky, or "
		     "depends on the order of the build");
		return;
	}

	report_add_line(prover->report, prover->report->notes,
	                "other steps failed when the build ran again without a patch; this report is "
	                "of the second run");
	build_result_free(first->result);
	first->result = g_steal_pointer(&again);
	step_diagnose(prover, first, first->result->log);
}

/* What is left of a cause after one patch may have that cause's fingerprint, which `after` and the
 * store need to be its alone. */
static void list_cause(Report *report, Cause *cause)
{
	while (cause->fingerprint && report_find_cause(report, cause->fingerprint)) {
		g_autofree char *hash =
			g_compute_checksum_for_string(G_CHECKSUM_SHA256, cause->fingerprint, -1);
		cause->fingerprint = report_keep_length(report, hash, strlen(cause->fingerprint));
	}
	g_ptr_array_add(report->causes, cause);
}

/* Every build shows the unfixed causes again. List each once, as the fixers saw it. */
static void list_causes(Report *report, const GPtrArray *steps)
{
	g_autoptr(GPtrArray) listed = g_ptr_array_new();
	g_autoptr(GPtrArray) unexamined = g_ptr_array_new(); /* those of them that no fixer saw */
	FOR_EACH (const PatchStep *, step, steps) {
		/* Causes of one build are never the same, so compare only with those of earlier steps. */
		g_autoptr(GPtrArray) listed_before = g_ptr_array_copy(listed, NULL, NULL);
		g_autoptr(GPtrArray) unexamined_before = g_ptr_array_copy(unexamined, NULL, NULL);

		FOR_EACH (Cause *, cause, step->open) {
			if (!array_has(step->examined, cause)) {
				if (!cause_match_find(cause, listed_before)) {
					g_ptr_array_add(listed, cause);
					g_ptr_array_add(unexamined, cause);
				}
				continue;
			}

			/* It has the fixes, so it takes the place where the same cause first showed. */
			Cause *same = cause_match_find(cause, unexamined_before);
			guint at;
			if (same && g_ptr_array_find(listed, same, &at)) {
				listed->pdata[at] = cause;
				g_ptr_array_remove(unexamined, same);
			} else {
				g_ptr_array_add(listed, cause);
			}
		}
	}

	FOR_EACH (Cause *, cause, listed)
		list_cause(report, cause);
}

static void shorten_path(const char **path, const char *top)
{
	if (!*path)
		return;
	const char *inside = path_below(top, *path);
	if (inside)
		*path = inside;
}

/* Annotations and links want paths from the repository's top. */
static void shorten_paths(const Report *report, const char *top)
{
	FOR_EACH (Cause *, cause, report->causes) {
		shorten_path(&cause->file, top);
		FOR_EACH (Site *, site, cause->sites)
			shorten_path(&site->file, top);
		if (cause->own_site)
			shorten_path(&cause->own_site->file, top);
		FOR_EACH (ToolNote *, note, cause->tool_notes) {
			shorten_path(&note->site->file, top);
			if (note->error)
				shorten_path(&note->error->file, top);
			FOR_EACH (FixIt *, fix_it, note->fix_its)
				shorten_path(&fix_it->file, top);
		}
		FOR_EACH (Reference *, reference, cause->references)
			shorten_path(&reference->file, top);
	}
}

static void put_first(Cause *cause, Fix *fix)
{
	g_ptr_array_remove(cause->fixes, fix);
	g_ptr_array_insert(cause->fixes, 0, fix);
}

/* Each patch was made and built on top of those before it. */
static void note_order(const GPtrArray *steps)
{
	g_autoptr(GPtrArray) fingerprints = g_ptr_array_new();
	FOR_EACH (const PatchStep *, step, steps) {
		if (step->cause)
			g_ptr_array_add(fingerprints, (char *)step->cause->fingerprint);
		FOR_EACH (const Cause *, cause, step->examined)
			FOR_EACH (Fix *, fix, cause->fixes)
				g_ptr_array_extend(fix->after, fingerprints, NULL, NULL);
	}
}

/* One patch may fix several causes. Those that have no better fix get this one. */
static void share_fix(const Report *report, const PatchStep *step)
{
	FOR_EACH (Cause *, cause, report->causes) {
		bool went_away =
			cause_match_find(cause, step->parent->open) && !cause_match_find(cause, step->open);
		if (!went_away)
			continue;

		/* While the build fails, another failure may only be hiding the cause. */
		bool target_builds = cause->target && !build_result_stops(step->result, cause->target);
		if (step->open->len && !target_builds)
			continue;

		const Fix *best = cause->fixes->len ? cause->fixes->pdata[0] : NULL;
		if (!best || best->verdict == VERDICT_REFUTED)
			put_first(cause, step->fix);
	}
}

static bool all_are_refuted(const Report *report)
{
	FOR_EACH (const Cause *, cause, report->causes) {
		if (!cause->fixes->len)
			return false;
		FOR_EACH (const Fix *, fix, cause->fixes)
			if (fix->verdict != VERDICT_REFUTED)
				return false;
	}
	return true;
}

/* Why the patches up to `last` are not proven as a whole; NULL if they are. */
static const char *overall_doubt(const Prover *prover, const PatchStep *last)
{
	if (last->open->len && prover->stop)
		return prover->stop->message;

	if (!last->parent) {
		if (all_are_refuted(prover->report))
			return "every candidate was refuted";
		return "no patch was found";
	}

	if (last->open->len) {
		const Cause *left = last->open->pdata[0];
		return report_format(prover->report, "the patch does not cure everything: %s", left->title);
	}

	for (const PatchStep *step = last; step->parent; step = step->parent)
		if (step->fix->verdict != VERDICT_PROVEN)
			return step->fix->why;
	return verdict_doubt(prover, last, last);
}

static void write_report(const Prover *prover, const PatchStep *last)
{
	Report *report = prover->report;
	const PatchStep *first = prover->steps->pdata[0];
	g_autoptr(GPtrArray) steps = steps_between(first, last);

	list_causes(report, steps);
	shorten_paths(report, tree_top(first->version.tree));
	note_order(steps);

	FOR_EACH (const PatchStep *, step, steps) {
		if (step == first)
			continue;
		verdict_conclude(prover, step, last);
		put_first(step->cause, step->fix);
	}
	FOR_EACH (const PatchStep *, step, steps)
		if (step != first)
			share_fix(report, step);

	if (last != first) {
		g_autofree char *patch = patch_between(first->version.tree, last->version.tree);
		report->patch = report_keep(report, patch);
	}

	report->why = report_keep(report, overall_doubt(prover, last));
	if (!report->why)
		report->verdict = VERDICT_PROVEN;
	else if (all_are_refuted(report))
		report->verdict = VERDICT_REFUTED;
	else
		report->verdict = VERDICT_UNPROVEN;
}

static bool fix_build(Prover *prover, SourceTree *given, SourceTree **fixed, GError **error)
{
	Report *report = prover->report;
	PatchStep *first = prover->steps->pdata[0];

	g_autofree char *goals = strings_enumerate(prover->goals, 3);
	builder_say(prover->builder, "building %s", goals);
	first->result = builder_build(prover->builder, first->version.tree, prover->goals, error);
	if (!first->result || !check_goals(prover, first->result, error))
		return false;

	FOR_EACH (const char *, pattern, prover->unmatched)
		report_add_line(report, report->notes, "the reference pattern %s matches no target",
		                pattern);

	if (first->result->passed) {
		report->status = STATUS_PASSED;
		note_pass(prover->builder, report, first->version.model);
		return true;
	}

	report->status = STATUS_FAILED;
	step_diagnose(prover, first, first->result->log);
	note_sandbox(prover->builder, report, first->open, first->result->log);
	if (given || any_repeats_first(first->open))
		fail_again(prover, first);

	const PatchStep *last = search_patches(prover, given);
	if (!prover->stop)
		builder_may_go_on(prover->builder, &prover->stop);
	if (is_error(prover->stop, ERROR_CANCELLED))
		return fail(error, ERROR_CANCELLED, "%s", prover->stop->message);

	write_report(prover, last);
	if (report->verdict == VERDICT_PROVEN)
		*fixed = tree_ref(last->version.tree);
	return true;
}

static Report *report_unconfigured(const Builder *builder)
{
	Report *report = diagnose_failed_run(builder_configure_log(builder));
	leave_unproven(report, "CMake does not configure the project, so nothing was built");
	note_sandbox(builder, report, report->causes, builder_configure_log(builder));
	if (is_isolated_by(builder, ISOLATION_COPY))
		report_add_line(report, report->notes,
		                "CMake ran in a copy of the repository, which lacks any folder beside it");
	return report;
}

/* The log of our own build is kept nowhere, so its line numbers would lead nowhere. */
static Report *without_log_lines(Report *report)
{
	FOR_EACH (Cause *, cause, report->causes) {
		cause->log_line = 0;
		FOR_EACH (Site *, site, cause->sites)
			site->log_line = 0;
	}
	return report;
}

Report *prove_build(Builder *builder, const ProveRequest *request, SourceTree **fixed,
                    GError **error)
{
	SourceTree *tree = builder_tree(builder);
	g_autoptr(SourceTree) given = NULL;
	if (request->first_patch) {
		given = apply_patch(tree, request->first_patch, error);
		if (!given)
			return NULL;
	}

	builder_say(builder, "configuring");
	g_autoptr(GError) problem = NULL;
	g_autoptr(BuildModel) model = builder_configure(builder, tree, &problem);
	if (is_error(problem, ERROR_CONFIGURE))
		return without_log_lines(report_unconfigured(builder));

	g_autoptr(Report) report = report_new();
	if (model) {
		report->facts.system = report_keep(report, model->project->system);
		g_autoptr(Prover) prover = prover_new(builder, report, model, request->reference);
		choose_goals(prover, model, request->targets);
		fix_build(prover, given, fixed, &problem);
	}

	if (is_error(problem, ERROR_TIMEOUT)) {
		leave_unproven(report, problem->message);
	} else if (problem) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return NULL;
	}
	return without_log_lines(g_steal_pointer(&report));
}

bool prove_harmless(Builder *builder, Report *report, const Candidate *candidate,
                    const GPtrArray *reference, GError **error)
{
	g_autoptr(GError) problem = NULL;
	g_autoptr(BuildModel) model = builder_configure(builder, builder_tree(builder), &problem);
	if (model) {
		g_autoptr(Prover) prover = prover_new(builder, report, model, reference);
		const PatchStep *step = trial_run(prover, prover->steps->pdata[0], NULL, candidate);
		if (step)
			verdict_conclude(prover, step, step);
		problem = g_steal_pointer(&prover->stop);
	} else {
		candidate->fix->why = report_keep(report, problem->message);
	}

	if (is_error(problem, ERROR_CANCELLED))
		return fail(error, ERROR_CANCELLED, "%s", problem->message);
	return true;
}
