/* The whole of a proof, in order: configure, build the goals, and diagnose what failed; let
 * search.c find a chain of patches, each built by attempt.c; let verdict.c judge each; and let
 * outcome.c write the report. For `verify`, given.c takes the place of the search. */
#include "prove/prove.h"

#include "base/file_kinds.h"
#include "base/files.h"
#include "cmake/tree/command_lines.h"
#include "prove/apply_patch.h"
#include "prove/attempt.h"
#include "prove/configurations.h"
#include "prove/given.h"
#include "prove/isolate/isolation.h"
#include "prove/outcome.h"
#include "prove/search.h"
#include "prove/stale_rules.h"
#include "prove/verdict.h"

/* One call of prove_build. */
typedef struct {
	Builder *builder;
	const ProveRequest *request;
	SourceTree *start;   /* the sources without any patch */
	SourceTree *given;   /* with the request's patch; or NULL */
	OldRules *old_rules; /* NULL unless CMake has replaced them */
	SourceTree *proven;  /* with the patches that are proven; or NULL */
} Run;

static void run_clear(Run *run)
{
	g_clear_pointer(&run->start, tree_unref);
	g_clear_pointer(&run->given, tree_unref);
	g_clear_pointer(&run->proven, tree_unref);
	g_clear_pointer(&run->old_rules, old_rules_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static bool is_error(const GError *error, ErrorCode code)
{
	return error && g_error_matches(error, BUILDLENS_ERROR, code);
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
	build_result_unref(first->result);
	first->result = g_steal_pointer(&again);
	step_diagnose(prover, first, first->result->log);
}

/* In place, our own run of CMake has put the user's build tree right. */
static void tell_of_stale_rules(const Run *run, Report *report, const BuildModel *model)
{
	Cause *cause = stale_rules_find(run->old_rules, run->builder, model, report);
	if (!cause)
		return;

	if (g_strcmp0(builder_options(run->builder)->isolation, "in-place") == 0) {
		report_add_line(report, report->notes, "%s, and now it has run", cause->title);
	} else if (report->status == STATUS_FAILED || run->request->only_given) {
		report_add_line(report, report->notes, "%s", cause->title);
	} else {
		report->status = STATUS_FAILED;
		g_ptr_array_add(report->causes, cause);
		leave_unproven(report, "no patch is needed: the build passes once CMake has run again");
	}
}

/* Such a file is committed in another repository than the project's. */
static void note_submodules(Report *report, const SourceTree *before, const SourceTree *after)
{
	const char *top = tree_top(before);
	g_autoptr(GPtrArray) changed = tree_changed_paths(before, after);
	FOR_EACH (const char *, path, changed) {
		g_autofree char *full = g_build_filename(top, path, NULL);
		g_autofree char *own_top = tree_find_top(full);
		const char *submodule = path_below(top, own_top);
		if (submodule && *submodule && !g_str_equal(own_top, full))
			report_add_line(report, report->notes,
			                "%s belongs to the submodule %s, and has to be committed there", path,
			                submodule);
	}
}

static void search_and_report(Run *run, Prover *prover)
{
	const PatchStep *last = search_patches(prover, run->given);
	if (!prover->stop)
		builder_may_go_on(prover->builder, &prover->stop);
	outcome_write(prover, last);
	note_submodules(prover->report, run->start, last->version.tree);
	run->proven = outcome_proven_tree(prover, last);
}

static void fix_failure(Run *run, Prover *prover)
{
	PatchStep *first = prover->steps->pdata[0];
	step_diagnose(prover, first, first->result->log);
	note_sandbox(prover->builder, prover->report, first->open, first->result->log);
	if (run->given || any_repeats_first(first->open))
		fail_again(prover, first);

	if (run->request->only_given)
		given_judge_cure(prover, run->given);
	else
		search_and_report(run, prover);
}

static void note_unmatched(const Prover *prover)
{
	FOR_EACH (const char *, pattern, prover->unmatched)
		report_add_line(prover->report, prover->report->notes,
		                "the reference pattern %s matches no target", pattern);
}

static bool build_and_fix(Run *run, Prover *prover, GError **error)
{
	Report *report = prover->report;
	PatchStep *first = prover->steps->pdata[0];

	g_autofree char *goals = strings_enumerate(prover->goals, 3);
	builder_say(prover->builder, "building %s", goals);
	first->result = builder_build(prover->builder, first->version.tree, prover->goals, error);
	if (!first->result || !check_goals(prover, first->result, error))
		return false;

	report->status = first->result->passed ? STATUS_PASSED : STATUS_FAILED;
	if (!first->result->passed) {
		fix_failure(run, prover);
	} else {
		note_pass(prover->builder, report, first->version.model);
		if (run->request->only_given)
			given_judge_harmless(prover, run->given);
	}

	note_unmatched(prover);
	if (run->old_rules)
		tell_of_stale_rules(run, report, first->version.model);
	return true;
}

/* For a refusal by CMake that the user's own run may not have. */
static void note_refusal(const Builder *builder, Report *report, const GPtrArray *causes,
                         const GString *log)
{
	note_sandbox(builder, report, causes, log);
	if (is_isolated_by(builder, ISOLATION_COPY))
		report_add_line(report, report->notes,
		                "CMake ran in a copy of the repository, which lacks any folder beside it");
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

static Prover *start_prover(const Run *run, Report *report, const Version *first)
{
	report->facts.system = report_keep(report, first->model->project->system);
	Prover *prover = prover_new(run->builder, report, first, run->request->reference);
	prover->start = run->start;
	choose_goals(prover, first->model, run->request->targets);
	configurations_add(prover, run->request->also);
	return prover;
}

static Report *verify_unconfigured(const Run *run, GError **error)
{
	const GString *log = builder_configure_log(run->builder);
	Report *report = diagnose_failed_run(log);
	leave_unproven(report, NOT_CONFIGURED);
	note_refusal(run->builder, report, report->causes, log);

	g_autoptr(GError) problem = NULL;
	g_autoptr(BuildModel) model = builder_configure(run->builder, run->given, &problem);
	if (model) {
		g_autoptr(Prover) prover =
			start_prover(run, report, &(Version){ .tree = run->given, .model = model });
		given_judge_configuring(prover);
	} else if (is_error(problem, ERROR_CONFIGURE)) {
		report->verdict = VERDICT_REFUTED;
		report->why =
			report_format(report, "CMake does not configure with it: %s", problem->message);
	} else if (!is_error(problem, ERROR_TIMEOUT)) {
		g_propagate_error(error, g_steal_pointer(&problem));
	}
	return report;
}

static Report *fix_unconfigured(Run *run)
{
	Report *report = report_new();
	report->status = STATUS_FAILED;
	Version refused = version_refused(run->builder, run->start);
	g_autoptr(Prover) prover = start_prover(run, report, &refused);
	build_model_unref(refused.model);

	PatchStep *first = prover->steps->pdata[0];
	step_take_refusal(prover, first);
	search_and_report(run, prover);
	note_unmatched(prover);
	if (!run->proven)
		note_refusal(run->builder, report, first->open, first->result->log);
	return report;
}

/* A given patch that makes CMake run would get the credit, or the blame, for all that is new. */
static bool gives_only_code(const Run *run)
{
	g_autoptr(GPtrArray) changed = tree_changed_paths(run->start, run->given);
	FOR_EACH (const char *, path, changed)
		if (!path_is_code(path) || !tree_has_file(run->start, path) ||
		    !tree_has_file(run->given, path))
			return false;
	return true;
}

/* Gives a report even with an error. */
static Report *configure_and_prove(Run *run, GError **error)
{
	Builder *builder = run->builder;
	builder_say(builder, "configuring");
	bool keeps_rules = false;
	if (run->start == builder_tree(builder)) {
		keeps_rules = (!run->given || gives_only_code(run)) && builder_use_present_rules(builder);
		if (!keeps_rules)
			run->old_rules = old_rules_read(builder);
	}

	g_autoptr(GError) problem = NULL;
	g_autoptr(BuildModel) model = builder_configure(builder, run->start, &problem);
	if (is_error(problem, ERROR_CONFIGURE) && run->request->only_given)
		return verify_unconfigured(run, error);
	if (is_error(problem, ERROR_CONFIGURE))
		return fix_unconfigured(run);

	Report *report = report_new();
	if (!model) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return report;
	}

	g_autoptr(Prover) prover =
		start_prover(run, report, &(Version){ .tree = run->start, .model = model });
	prover->has_old_rules = keeps_rules;
	if (build_and_fix(run, prover, error) && is_error(prover->stop, ERROR_CANCELLED))
		fail(error, ERROR_CANCELLED, "%s", prover->stop->message);
	return report;
}

static size_t size_of(const SourceTree *tree, const GPtrArray *paths)
{
	size_t size = 0;
	FOR_EACH (const char *, path, paths) {
		g_autoptr(GBytes) bytes = tree_read(tree, path);
		size += bytes ? g_bytes_get_size(bytes) : 0;
	}
	return size;
}

/* `git diff` shows what the sources have already. Lines that are added at the end of a file would
 * fit a second time, and deleted ones could be put back at once, so the larger text decides. */
static bool is_applied(const SourceTree *tree, const SourceTree *forward,
                       const SourceTree *backward)
{
	if (!backward || !forward)
		return backward != NULL;

	g_autoptr(GPtrArray) paths = tree_changed_paths(tree, forward);
	return size_of(backward, paths) < size_of(tree, paths);
}

static bool take_patch(Run *run, GError **error)
{
	const char *diff = run->request->patch;
	g_autoptr(GError) problem = NULL;
	run->given = apply_patch(run->start, diff, &problem);

	g_autoptr(SourceTree) backward =
		run->request->only_given ? apply_patch_in_reverse(run->start, diff) : NULL;
	if (is_applied(run->start, run->given, backward)) {
		g_clear_pointer(&run->given, tree_unref);
		run->given = run->start;
		run->start = g_steal_pointer(&backward);
	}

	if (!run->given)
		g_propagate_error(error, g_steal_pointer(&problem));
	return run->given != NULL;
}

Report *prove_build(Builder *builder, const ProveRequest *request, SourceTree **proven,
                    GError **error)
{
	g_auto(Run) run = { builder, request, .start = tree_ref(builder_tree(builder)) };
	if (request->patch && !take_patch(&run, error))
		return NULL;

	g_autoptr(GError) problem = NULL;
	g_autoptr(Report) report = configure_and_prove(&run, &problem);
	if (g_cancellable_set_error_if_cancelled(builder_options(builder)->cancellable, error))
		return NULL;
	if (is_error(problem, ERROR_TIMEOUT)) {
		leave_unproven(report, problem->message);
	} else if (problem) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return NULL;
	}

	if (run.start != builder_tree(builder))
		report_add_line(
			report, report->notes,
			"the sources have the patch already, and were compared with those before it");
	if (proven)
		*proven = g_steal_pointer(&run.proven);
	return without_log_lines(g_steal_pointer(&report));
}

bool prove_harmless(Builder *builder, Report *report, const Candidate *candidate,
                    const GPtrArray *reference, GError **error)
{
	g_autoptr(GError) problem = NULL;
	g_autoptr(BuildModel) model = builder_configure(builder, builder_tree(builder), &problem);
	if (model) {
		Version first = { .tree = builder_tree(builder), .model = model };
		g_autoptr(Prover) prover = prover_new(builder, report, &first, reference);
		const PatchStep *step = attempt_as_it_is(prover, prover->steps->pdata[0], NULL, candidate);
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
