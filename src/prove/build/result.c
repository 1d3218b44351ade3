#include "prove/build/result.h"

#include "cmake/tree/failed_steps.h"
#include "diagnose/diagnose.h"

static void free_failure(void *data)
{
	Failure *failure = data;
	g_free(failure->target);
	g_string_free(failure->log, true);
	g_clear_pointer(&failure->report, report_free);
	g_free(failure);
}

static Failure *add_failure(BuildResult *result, const char *target)
{
	Failure *failure = g_new0(Failure, 1);
	failure->target = g_strdup(target);
	failure->log = g_string_new(NULL);

	g_ptr_array_add(result->failures, failure);
	g_hash_table_insert(result->by_target, failure->target, failure);
	return failure;
}

static void find_failures(BuildResult *result, const BuildTree *tree)
{
	g_autoptr(GPtrArray) steps = failed_steps_find(tree, result->model, result->log);
	FOR_EACH (const FailedStep *, step, steps) {
		Failure *failure = build_result_failure(result, step->target);
		if (!failure)
			failure = add_failure(result, step->target);

		failure->steps++;
		if (step->in_compiler)
			failure->in_compiler = true;
		g_string_append(failure->log, step->log->str);
	}
}

static void add_obstacle(BuildResult *result, const char *target, Failure *failure)
{
	if (!build_result_stops(result, target))
		g_hash_table_insert(result->obstacles, (char *)target, g_ptr_array_new());
	g_ptr_array_add(g_hash_table_lookup(result->obstacles, target), failure);
}

/* A target's own failure comes first among its obstacles. */
static void find_obstacles(BuildResult *result)
{
	FOR_EACH (Failure *, failure, result->failures)
		add_obstacle(result, failure->target, failure);

	FOR_EACH (Failure *, failure, result->failures) {
		const BuildTarget *failed = build_model_find(result->model, failure->target);
		if (!failed)
			continue;

		g_autoptr(GPtrArray) users = build_target_with_users(failed);
		FOR_EACH (const BuildTarget *, user, users)
			if (user != failed)
				add_obstacle(result, user->target->name, failure);
	}
}

BuildResult *build_result_new(const BuildTree *tree, BuildModel *model, bool passed, GString *log)
{
	BuildResult *result = g_rc_box_new(BuildResult);
	*result = (BuildResult){
		.passed = passed,
		.model = build_model_ref(model),
		.log = log,
		.failures = g_ptr_array_new_with_free_func(free_failure),
		.by_target = g_hash_table_new(g_str_hash, g_str_equal),
		.obstacles =
			g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
	};
	if (!passed) {
		find_failures(result, tree);
		find_obstacles(result);
	}
	return result;
}

static void clear_result(void *data)
{
	BuildResult *result = data;
	g_hash_table_unref(result->obstacles);
	g_hash_table_unref(result->by_target);
	g_ptr_array_unref(result->failures);
	g_string_free(result->log, true);
	build_model_unref(result->model);
}

BuildResult *build_result_ref(BuildResult *result)
{
	return g_rc_box_acquire(result);
}

void build_result_unref(BuildResult *result)
{
	g_rc_box_release_full(result, clear_result);
}

Failure *build_result_failure(const BuildResult *result, const char *target)
{
	return g_hash_table_lookup(result->by_target, target);
}

const GPtrArray *build_result_obstacles(const BuildResult *result, const char *target)
{
	static const GPtrArray none;
	const GPtrArray *obstacles = g_hash_table_lookup(result->obstacles, target);
	return obstacles ? obstacles : &none;
}

bool build_result_stops(const BuildResult *result, const char *target)
{
	return g_hash_table_contains(result->obstacles, target);
}

bool build_result_fails_alike(const BuildResult *one, const BuildResult *other)
{
	FOR_EACH (const Failure *, failure, one->failures) {
		const Failure *twin = build_result_failure(other, failure->target);
		if (!twin || twin->steps != failure->steps)
			return false;
	}
	return one->passed == other->passed && one->failures->len == other->failures->len;
}

Report *diagnose_failed_run(const GString *log)
{
	g_autoptr(GError) error = NULL;
	DiagnoseOptions options = { .status = STATUS_FAILED };
	Report *report = diagnose_bytes(log->str, log->len, &options, &error);
	if (!report)
		report = report_new();
	report->status = STATUS_FAILED;

	if (!report->causes->len) {
		Cause *cause = report_new_cause(report);
		cause->title = "the build failed, and its log does not show why";
		cause->fingerprint = "0000000000000000";
		if (error)
			cause->message = report_keep(report, error->message);
		g_ptr_array_add(report->causes, cause);
	}
	return report;
}

const GPtrArray *failure_causes(Failure *failure)
{
	if (!failure->report)
		failure->report = diagnose_failed_run(failure->log);
	return failure->report->causes;
}

const char *failure_title(Failure *failure)
{
	const Cause *cause = failure_causes(failure)->pdata[0];
	return cause->title ? cause->title : kind_name(cause->kind);
}
