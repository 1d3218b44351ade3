#include "prove/build/result.h"

#include "diagnose/diagnose.h"

typedef struct {
	BuildResult *result;
	const BuildTree *tree;
	GHashTable *owners; /* an output's absolute path to its target's name */
} Splitter;

static void free_failure(void *data)
{
	Failure *failure = data;
	g_free(failure->target);
	g_string_free(failure->log, true);
	g_clear_pointer(&failure->report, report_free);
	g_free(failure);
}

/* The NAME in "CMakeFiles/NAME.dir/". */
static char *target_in_path(const char *path)
{
	const char *start = strstr(path, "CMakeFiles/");
	const char *end = start ? strstr(start, ".dir/") : NULL;
	if (!end)
		return NULL;
	start += strlen("CMakeFiles/");
	return g_strndup(start, end - start);
}

/* Ninja lists a step's outputs with blanks between them, and does not quote a blank in one. */
static char *target_of_outputs(const Splitter *splitter, const char *outputs)
{
	for (const char *end = outputs; *end;) {
		end += 1 + strcspn(end + 1, " ");
		g_autofree char *output = g_strndup(outputs, end - outputs);
		g_autofree char *path = g_canonicalize_filename(output, splitter->tree->folder);
		const char *owner = g_hash_table_lookup(splitter->owners, path);
		if (owner)
			return g_strdup(owner);
	}
	return target_in_path(outputs);
}

static GString *add_failure(Splitter *splitter, char *target, const char *step)
{
	g_autofree char *name = target ? target : g_strdup(step);
	BuildResult *result = splitter->result;
	Failure *failure = build_result_failure(result, name);
	if (!failure) {
		failure = g_new0(Failure, 1);
		failure->target = g_steal_pointer(&name);
		failure->log = g_string_new(NULL);
		g_ptr_array_add(result->failures, failure);
		g_hash_table_insert(result->by_target, failure->target, failure);
	}
	failure->steps++;
	failure->in_compiler |= strstr(step, ".dir/") && !strstr(step, "cmake_device_link") &&
	                        (g_str_has_suffix(step, ".o") || g_str_has_suffix(step, ".obj"));
	return failure->log;
}

/* A failed step is "FAILED: outputs", then its command and messages, up to the next "[3/9]". */
static void split_ninja(Splitter *splitter, char **lines)
{
	GString *step = NULL;
	for (char **line = lines; *line; line++) {
		if (g_str_has_prefix(*line, "FAILED: ")) {
			const char *outputs = g_strchomp(*line) + strlen("FAILED:");
			if (g_str_has_prefix(outputs, " [code="))
				outputs += 1 + strcspn(outputs + 1, " ");
			outputs += *outputs == ' ';
			step = add_failure(splitter, target_of_outputs(splitter, outputs), outputs);
		} else if ((**line == '[' && g_ascii_isdigit((*line)[1])) ||
		           g_str_has_prefix(*line, "ninja: ")) {
			step = NULL;
		}
		if (step)
			g_string_append_printf(step, "%s\n", *line);
	}
}

/* A failed step ends in "make[2]: *** [CMakeFiles/a.dir/build.make:97: a] Error 1". A failure that
 * names no step, such as a missing input, shows when Makefile2 gives up the target. */
static void split_make(Splitter *splitter, char **lines)
{
	g_autoptr(GString) pending = g_string_new(NULL);
	for (char **line = lines; *line; line++) {
		g_string_append_printf(pending, "%s\n", *line);
		const char *rule = strstr(*line, ": *** [");
		const char *given_up = rule ? strstr(rule, "Makefile2:") : NULL;
		g_autofree char *target = rule ? target_in_path(given_up ? given_up : rule) : NULL;
		if (!target)
			continue;
		if (!given_up || !build_result_failure(splitter->result, target)) {
			g_autofree char *step = g_strndup(rule, strcspn(rule, "]"));
			g_string_append(add_failure(splitter, g_steal_pointer(&target), step), pending->str);
			g_string_truncate(pending, 0);
		}
	}
}

static void find_failures(BuildResult *result, const BuildTree *tree)
{
	g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const BuildTarget *, build_target, result->model->targets)
		FOR_EACH (char *, output, build_target->outputs)
			g_hash_table_insert(owners, output, (char *)build_target->target->name);
	Splitter splitter = { result, tree, owners };
	g_autofree char *text = g_utf8_make_valid(result->log->str, (gssize)result->log->len);
	g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
	(tree->ninja ? split_ninja : split_make)(&splitter, lines);
}

static void add_obstacle(BuildResult *result, const char *target, Failure *failure)
{
	if (!build_result_stops(result, target))
		g_hash_table_insert(result->obstacles, (char *)target, g_ptr_array_new());
	g_ptr_array_add(g_hash_table_lookup(result->obstacles, target), failure);
}

static void find_obstacles(BuildResult *result)
{
	FOR_EACH (Failure *, failure, result->failures)
		add_obstacle(result, failure->target, failure);
	FOR_EACH (Failure *, failure, result->failures) {
		const BuildTarget *build_target = build_model_find(result->model, failure->target);
		g_autoptr(GPtrArray) users =
			build_target ? build_target_with_users(build_target) : g_ptr_array_new();
		FOR_EACH (const BuildTarget *, user, users)
			if (user != build_target)
				add_obstacle(result, user->target->name, failure);
	}
}

BuildResult *build_result_new(const BuildTree *tree, BuildModel *model, bool passed, GString *log)
{
	BuildResult *result = g_new(BuildResult, 1);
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

void build_result_free(BuildResult *result)
{
	g_hash_table_unref(result->obstacles);
	g_hash_table_unref(result->by_target);
	g_ptr_array_unref(result->failures);
	g_string_free(result->log, true);
	build_model_unref(result->model);
	g_free(result);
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
		cause->message = error ? report_keep(report, error->message) : NULL;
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
