#include "prove/build/builder.h"

#include "base/files.h"
#include "base/process.h"
#include "prove/build/staged_edits.h"
#include "prove/affected.h"
#include "cmake/tree/command_lines.h"
#include "cmake/tree/inventory.h"

#include <glib/gstdio.h>

/* For building libraries only to look inside them; never more than half of the time left. */
#define SEARCH_BUDGET (5 * G_TIME_SPAN_MINUTE)
#define PROGRESS_INTERVAL (5 * G_TIME_SPAN_SECOND)

typedef struct {
	Workbench bench;
	EvaluateOptions settings;
	int64_t cpu_spent;
	Workshop *workshop;
} Bench;

struct Workshop {
	const BuildTree *place, *home;
	const WorkshopOptions *options;
	char *configuration, *cache_file, *trace_file;
	GStrv environment;
	SourceTree *base;
	Desk *desk;
	GPtrArray *benches;

	GBytes *cache; /* CMakeCache.txt as the unedited tree left it */
	SourceTree *configured;
	BuildModel *model;   /* of `configured` */
	char *file_commands; /* likewise; see tools.h */
	GString *configure_log;
	guint build_count;
	GError *trouble; /* what ends all further work */
	int64_t search_time_left, last_progress;
};

static void free_bench(void *data)
{
	Bench *bench = data;
	tree_unref(bench->bench.tree);
	project_unref(bench->bench.project);
	g_free(bench);
}

Workshop *workshop_open(const BuildTree *place, const BuildTree *home,
                        const WorkshopOptions *options, GError **error)
{
	g_autofree char *configuration = build_tree_configuration(home, options->configuration, error);
	SourceTree *base = configuration ? tree_open_folder(home->real_source, error) : NULL;
	if (!base)
		return NULL;
	Workshop *workshop = g_new(Workshop, 1);
	*workshop = (Workshop){
		.place = place,
		.home = home,
		.options = options,
		.configuration = g_steal_pointer(&configuration),
		.cache_file = g_build_filename(place->folder, "CMakeCache.txt", NULL),
		.trace_file = g_build_filename(place->folder, "buildlens-trace.json", NULL),
		.environment = tools_environment(),
		.base = base,
		.desk = desk_new(base, place->top),
		.benches = g_ptr_array_new_with_free_func(free_bench),
		.configure_log = g_string_new(NULL),
		.search_time_left = SEARCH_BUDGET,
	};
	return workshop;
}

static GBytes *read_cache(const Workshop *workshop)
{
	char *text;
	gsize length;
	return g_file_get_contents(workshop->cache_file, &text, &length, NULL)
	           ? g_bytes_new_take(text, length)
	           : NULL;
}

/* What one patch leaves in the cache must not help the next, nor stay behind. */
static bool restore_cache(const Workshop *workshop, GError **error)
{
	g_autoptr(GBytes) found = workshop->cache ? read_cache(workshop) : NULL;
	if (!workshop->cache || (found && g_bytes_equal(found, workshop->cache)))
		return true;
	return g_file_set_contents(workshop->cache_file, g_bytes_get_data(workshop->cache, NULL),
	                           (gssize)g_bytes_get_size(workshop->cache), error);
}

void workshop_free(Workshop *workshop)
{
	restore_cache(workshop, NULL);
	g_ptr_array_unref(workshop->benches);
	g_clear_pointer(&workshop->model, build_model_unref);
	g_clear_pointer(&workshop->configured, tree_unref);
	g_bytes_unref(workshop->cache);
	g_clear_error(&workshop->trouble);
	g_string_free(workshop->configure_log, true);
	desk_free(workshop->desk);
	tree_unref(workshop->base);
	g_strfreev(workshop->environment);
	g_free(workshop->file_commands);
	g_free(workshop->configuration);
	g_free(workshop->cache_file);
	g_free(workshop->trace_file);
	g_free(workshop);
}

const WorkshopOptions *workshop_options(const Workshop *workshop)
{
	return workshop->options;
}

const BuildTree *workshop_place(const Workshop *workshop)
{
	return workshop->place;
}

SourceTree *workshop_tree(const Workshop *workshop)
{
	return workshop->base;
}

void workshop_say(const Workshop *workshop, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *line = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (workshop->options->progress)
		workshop->options->progress(line);
}

bool workshop_may_go_on(const Workshop *workshop, GError **error)
{
	const WorkshopOptions *options = workshop->options;
	if (workshop->trouble) {
		g_propagate_error(error, g_error_copy(workshop->trouble));
		return false;
	}
	if (g_cancellable_is_cancelled(options->cancellable))
		return fail(error, ERROR_CANCELLED, "interrupted");
	if (options->deadline && g_get_monotonic_time() > options->deadline)
		return fail(error, ERROR_TIMEOUT, "the time limit ran out");
	return true;
}

/* Now and then, passes on the "[12/340]" or "[ 35%]" that a piece of output starts with. */
static void show_progress(const char *bytes, size_t length, void *data)
{
	Workshop *workshop = data;
	const char *end = *bytes == '[' ? memchr(bytes, ']', MIN(length, 20)) : NULL;
	if (!end || g_get_monotonic_time() < workshop->last_progress + PROGRESS_INTERVAL)
		return;
	workshop->last_progress = g_get_monotonic_time();
	workshop_say(workshop, "  %.*s", (int)(end + 1 - bytes), bytes);
}

/* Runs a tool with `tree` on disk. Its log speaks of the user's folders, wherever it ran. */
static int run_tool(Workshop *workshop, SourceTree *tree, GStrv argv, int64_t deadline,
                    GString *log, GError **error)
{
	ProcessOptions options = { .directory = workshop->place->folder,
		                       .environment = (const char *const *)workshop->environment,
		                       .deadline = deadline,
		                       .cancellable = workshop->options->cancellable,
		                       .output = log,
		                       .errors = log,
		                       .on_output = show_progress,
		                       .data = workshop };
	workshop->last_progress = g_get_monotonic_time();
	g_autoptr(GError) problem = NULL;
	int status = -1;
	if (desk_lay(workshop->desk, tree, &workshop->trouble))
		status = process_run((const char *const *)argv, &options, &problem);
	desk_clear(workshop->desk, workshop->trouble ? NULL : &workshop->trouble);
	if (workshop->trouble || problem) {
		g_propagate_error(error, g_error_copy(workshop->trouble ? workshop->trouble : problem));
		return -1;
	}
	if (workshop->place != workshop->home) {
		g_string_replace(log, workshop->place->folder, workshop->home->folder, 0);
		g_string_replace(log, workshop->place->top, workshop->home->top, 0);
	}
	return status;
}

/* Under Ninja an edit of code needs no run of CMake, unless CMake reads or writes that file. The
 * trace escapes other letters than ASCII's. Make, as we start it, needs the run to look again. */
static bool is_configured(const Workshop *workshop, const SourceTree *tree)
{
	if (!workshop->model)
		return false;
	g_autoptr(GPtrArray) changed = tree_changed_paths(workshop->configured, tree);
	FOR_EACH (const char *, path, changed)
		if (!workshop->place->ninja || !path_is_code(path) || !g_str_is_ascii(path_name(path)) ||
		    strstr(workshop->file_commands, path_name(path)))
			return false;
	return true;
}

/* The message of CMake's first error, on one line. */
static char *first_cmake_error(const GString *log)
{
	const char *start = strstr(log->str, "CMake Error");
	g_autofree char *text = g_strndup(start ? start : log->str, 300);
	char *end = strstr(text, "\n\n");
	if (end)
		*end = '\0';
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	for (char **line = lines; *line; line++)
		g_strstrip(*line);
	return g_strjoinv(" ", lines);
}

/* The model infers objects from sources, which misses those of a unity build and those whose path
 * CMake has shortened. The build tool's own rules name them all. */
static void take_real_objects(BuildModel *model, const BuildTree *place)
{
	g_autoptr(GPtrArray) holders = inventory_of_targets(place, model->project->configuration, NULL);
	for (guint i = 0; holders && i < holders->len; i++) {
		const Holder *holder = holders->pdata[i];
		Target *target = project_find_target(model->project, holder->name);
		if (!target || !holder->objects->len)
			continue;
		g_ptr_array_set_size(target->objects, 0);
		FOR_EACH (const char *, object, holder->objects)
			g_ptr_array_add(target->objects, (char *)project_keep(model->project, object));
	}
}

static BuildModel *run_cmake(Workshop *workshop, SourceTree *tree, GError **error)
{
	const BuildTree *place = workshop->place;
	g_auto(GStrv) argv = tools_configure_command(place, workshop->trace_file);
	if (!restore_cache(workshop, error) || !build_model_request(place, error))
		return NULL;
	GString *log = g_string_truncate(workshop->configure_log, 0);
	int status = run_tool(workshop, tree, argv, workshop->options->deadline, log, error);
	if (status > 0) {
		g_autofree char *message = first_cmake_error(log);
		fail(error, ERROR_INPUT, "%s", message);
	}
	if (status != 0)
		return NULL;
	/* The first run in a copy fills in the cache that the model's options come from. */
	g_autoptr(BuildTree) fresh = build_tree_open(place->folder, place->top, error);
	BuildModel *model =
		fresh ? build_model_load(fresh, workshop->configuration, workshop->trace_file, error)
			  : NULL;
	if (model)
		take_real_objects(model, fresh);
	return model;
}

static void remove_if_later(const char *file, int64_t now)
{
	GStatBuf status;
	if (file && g_stat(file, &status) == 0 && status.st_mtime > now)
		g_remove(file);
}

/* An output from a machine whose clock is ahead would look newer than any edit. */
static void drop_outputs_from_the_future(const BuildModel *model)
{
	int64_t now = g_get_real_time() / G_USEC_PER_SEC;
	FOR_EACH (const Recipe *, recipe, model->recipes) {
		remove_if_later(recipe->target->artifact, now);
		FOR_EACH (const char *, object, recipe->target->objects)
			remove_if_later(object, now);
	}
}

BuildModel *workshop_configure(Workshop *workshop, SourceTree *tree, GError **error)
{
	if (!workshop_may_go_on(workshop, error))
		return NULL;
	if (is_configured(workshop, tree))
		return build_model_ref(workshop->model);
	g_clear_pointer(&workshop->model, build_model_unref);
	g_clear_pointer(&workshop->configured, tree_unref);
	workshop->model = run_cmake(workshop, tree, error);
	g_free(workshop->file_commands);
	workshop->file_commands = tools_file_commands(workshop->trace_file);
	g_remove(workshop->trace_file);
	if (!workshop->cache && workshop->model)
		drop_outputs_from_the_future(workshop->model);
	if (!workshop->cache)
		workshop->cache = read_cache(workshop);
	if (!workshop->model)
		return NULL;
	workshop->configured = tree_ref(tree);
	return build_model_ref(workshop->model);
}

const GString *workshop_configure_log(const Workshop *workshop)
{
	return workshop->configure_log;
}

static Outcome *build_until(Workshop *workshop, SourceTree *tree, const GPtrArray *targets,
                            int64_t deadline, GError **error)
{
	g_autoptr(BuildModel) model = workshop_configure(workshop, tree, error);
	if (!model)
		return NULL;
	g_auto(GStrv) argv =
		tools_build_command(workshop->place, model, workshop->options->jobs, targets);
	g_autoptr(GString) log = g_string_new(NULL);
	workshop->build_count++;
	int status = run_tool(workshop, tree, argv, deadline, log, error);
	return status < 0 ? NULL
	                  : outcome_new(workshop->place, model, status == 0, g_steal_pointer(&log));
}

Outcome *workshop_build(Workshop *workshop, SourceTree *tree, const GPtrArray *targets,
                        GError **error)
{
	return build_until(workshop, tree, targets, workshop->options->deadline, error);
}

static bool is_output(const Workshop *workshop, const BuildModel *model, const char *path)
{
	FOR_EACH (const Recipe *, recipe, model->recipes) {
		FOR_EACH (const char *, output, recipe->outputs) {
			if (!g_str_equal(path_name(output), path_name(path)))
				continue;
			g_autofree char *in_tree = build_tree_model_path(workshop->place, NULL, output);
			if (g_str_equal(in_tree, path))
				return true;
		}
	}
	return false;
}

const char *workshop_generated_edit(const Workshop *workshop, const SourceTree *tree,
                                    const BuildModel *model)
{
	g_autoptr(GPtrArray) edited = tree_changed_paths(NULL, tree);
	FOR_EACH (const char *, path, edited)
		if (desk_saw_regenerated(workshop->desk, path) || is_output(workshop, model, path))
			return path;
	return NULL;
}

guint workshop_build_count(const Workshop *workshop)
{
	return workshop->build_count;
}

static Project *load_edited(void *data, SourceTree *edited, GError **error)
{
	const Bench *bench = data;
	g_autoptr(BuildModel) model = workshop_configure(bench->workshop, edited, error);
	return model ? project_ref(model->project) : NULL;
}

static void build_libraries(void *data, const GPtrArray *libraries)
{
	const Bench *bench = data;
	Workshop *workshop = bench->workshop;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	FOR_EACH (const Target *, library, libraries)
		if (!library->imported && (library->artifact || library->objects->len))
			g_ptr_array_add(names, (char *)library->name);
	int64_t start = g_get_monotonic_time(), budget = workshop->search_time_left;
	if (workshop->options->deadline)
		budget = MIN(budget, (workshop->options->deadline - start) / 2);
	if (!names->len || budget <= 0)
		return;
	g_autofree char *list = strings_enumerate(names, 3);
	workshop_say(workshop, "building %s, to look inside", list);
	Outcome *outcome = build_until(workshop, bench->bench.tree, names, start + budget, NULL);
	g_clear_pointer(&outcome, outcome_free);
	workshop->search_time_left -= g_get_monotonic_time() - start;
}

const Workbench *workshop_bench(Workshop *workshop, SourceTree *tree, GError **error)
{
	FOR_EACH (const Bench *, bench, workshop->benches)
		if (bench->bench.tree == tree)
			return &bench->bench;
	g_autoptr(BuildModel) model = workshop_configure(workshop, tree, error);
	if (!model)
		return NULL;
	Bench *bench = g_new0(Bench, 1);
	bench->workshop = workshop;
	bench->settings = (EvaluateOptions){ .source_folder = model->project->source_folder,
		                                 .defines = workshop->home->settings,
		                                 .system = model->project->system,
		                                 .compiler = model->compiler,
		                                 .cpu_spent = &bench->cpu_spent };
	bench->bench = (Workbench){ .tree = tree_ref(tree),
		                        .project = project_ref(model->project),
		                        .settings = &bench->settings,
		                        .cache_folder = workshop->options->cache_folder,
		                        .wrappers = workshop->options->wrappers,
		                        .load = load_edited,
		                        .build = build_libraries,
		                        .data = bench };
	g_ptr_array_add(workshop->benches, bench);
	return &bench->bench;
}

GVariant *workshop_changes(Workshop *workshop, SourceTree *edited, GError **error)
{
	return desk_changes(workshop->desk, edited, error);
}
