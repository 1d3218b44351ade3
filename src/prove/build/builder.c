/* One build folder serves every tree of a proof, so that each build is incremental. A tree's edits
 * are written before a tool runs and undone after it. CMake runs again only if the tree differs
 * from the last one in a file that CMake may read.
 *
 * Say that a patch to CMakeLists.txt is refuted, and the next one edits conn.c instead. The first
 * edit is already off the disk. CMakeCache.txt is put back as the unedited tree left it, CMake
 * runs, and Ninja rebuilds only what either patch has touched. */
#include "prove/build/builder.h"

#include "base/file_kinds.h"
#include "base/files.h"
#include "base/process.h"
#include "cmake/tree/command_lines.h"
#include "cmake/tree/rules_agree.h"
#include "cmake/tree/rules_inputs.h"
#include "cmake/tree/sibling.h"
#include "prove/build/kept_log.h"
#include "prove/build/relink.h"
#include "prove/build/staged_edits.h"
#include "prove/build/views.h"
#include "secrets/mask.h"

#include <glib/gstdio.h>

#define PROGRESS_INTERVAL (5 * G_TIME_SPAN_SECOND)
#define SIBLINGS_FOLDER ".buildlens"
#define LONGEST_PROGRESS 20
#define LONGEST_CMAKE_ERROR 300
/* CMake has no option for it, but after this error it configures to the end and generates nothing.
 */
#define SKIP_GENERATING "message(SEND_ERROR \"buildlens uses the rules that are there\")\n"

struct Builder {
	const BuildTree *place, *home;
	const BuilderOptions *options;
	char *configuration, *cache_file, *trace_file;
	GStrv environment;
	SourceTree *base;
	StagedEdits *staged;
	Views *views;

	Builder *root;      /* owns `base` and `staged`; itself unless this is a sibling */
	BuildTree *sibling; /* a sibling's `place` */
	bool is_temporary;
	guint source_writes; /* how often CMake has written into the sources, as the root counts */

	GBytes *cache;     /* CMakeCache.txt as the unedited tree left it */
	SourceTree *built; /* the tree of the last build; NULL before the first */
	SourceTree *configured;
	BuildModel *model;         /* of `configured` */
	guint model_source_writes; /* the root's count when the model was made */
	KeptLog *output;           /* of the tool that is running */
	GString *piece;            /* the latest of that output */
	GString *configure_log;
	guint build_count;
	GError *fatal; /* what ends all further work */
	int64_t last_progress;
};

/* Takes over `base` and `configuration`. */
static Builder *new_builder(const BuildTree *place, const BuildTree *home,
                            const BuilderOptions *options, SourceTree *base, char *configuration)
{
	Builder *builder = g_new(Builder, 1);
	*builder = (Builder){
		.place = place,
		.home = home,
		.options = options,
		.configuration = configuration,
		.cache_file = g_build_filename(place->folder, "CMakeCache.txt", NULL),
		.trace_file = g_build_filename(place->folder, "buildlens-trace.json", NULL),
		.environment = build_environment(),
		.base = base,
		.views = views_new(),
		.root = builder,
		.configure_log = g_string_new(NULL),
	};
	return builder;
}

Builder *builder_open(const BuildTree *place, const BuildTree *home, const BuilderOptions *options,
                      GError **error)
{
	g_autofree char *configuration = build_tree_configuration(home, options->configuration, error);
	if (!configuration)
		return NULL;
	SourceTree *base = tree_open_folder(home->real_source, error);
	if (!base)
		return NULL;

	Builder *builder = new_builder(place, home, options, base, g_steal_pointer(&configuration));
	builder->staged =
		staged_edits_new(base, place->top, options->keeps_journal ? place->folder : NULL);
	return builder;
}

Builder *builder_open_sibling(Builder *main, const char *name, const char *const *settings,
                              GError **error)
{
	g_autofree char *folder =
		g_build_filename(main->place->folder, SIBLINGS_FOLDER, name ? name : "empty", NULL);
	if (!name)
		files_remove_tree(folder);

	/* CMake has filled in the cache since `place` was read. */
	g_autoptr(BuildTree) own = build_tree_open(main->place->folder, main->place->top, error);
	BuildTree *sibling = own ? build_tree_make_sibling(own, folder, settings, error) : NULL;
	if (!sibling)
		return NULL;

	const char *type = build_tree_get(sibling, "CMAKE_BUILD_TYPE", NULL);
	bool has_new_type = type && g_strcmp0(type, build_tree_get(own, "CMAKE_BUILD_TYPE", NULL)) != 0;
	char *configuration = g_strdup(has_new_type ? type : main->configuration);
	Builder *builder =
		new_builder(sibling, main->home, main->options, tree_ref(main->base), configuration);
	builder->root = main->root;
	builder->staged = main->staged;
	builder->sibling = sibling;
	builder->is_temporary = !name;
	return builder;
}

static GBytes *read_cache(const Builder *builder)
{
	char *text;
	gsize length;
	if (!g_file_get_contents(builder->cache_file, &text, &length, NULL))
		return NULL;
	return g_bytes_new_take(text, length);
}

/* What one patch leaves in the cache must not help the next, nor stay behind. */
static bool restore_cache(const Builder *builder, GError **error)
{
	if (!builder->cache)
		return true;
	g_autoptr(GBytes) found = read_cache(builder);
	if (found && g_bytes_equal(found, builder->cache))
		return true;

	gsize length;
	const char *text = g_bytes_get_data(builder->cache, &length);
	return g_file_set_contents(builder->cache_file, text, (gssize)length, error);
}

void builder_free(Builder *builder)
{
	if (builder->built && builder->model)
		relink_changed(builder->place, builder->model, builder->built, builder->base);
	g_clear_pointer(&builder->built, tree_unref);

	if (builder->is_temporary)
		files_remove_tree(builder->place->folder);
	else
		restore_cache(builder, NULL);
	if (builder->root == builder)
		staged_edits_free(builder->staged);

	g_clear_pointer(&builder->sibling, build_tree_free);
	views_free(builder->views);
	g_clear_pointer(&builder->model, build_model_unref);
	g_clear_pointer(&builder->configured, tree_unref);
	g_bytes_unref(builder->cache);
	g_clear_error(&builder->fatal);
	g_string_free(builder->configure_log, true);
	tree_unref(builder->base);
	g_strfreev(builder->environment);
	g_free(builder->configuration);
	g_free(builder->cache_file);
	g_free(builder->trace_file);
	g_free(builder);
}

const BuilderOptions *builder_options(const Builder *builder)
{
	return builder->options;
}

const BuildTree *builder_place(const Builder *builder)
{
	return builder->place;
}

const BuildTree *builder_home(const Builder *builder)
{
	return builder->home;
}

SourceTree *builder_tree(const Builder *builder)
{
	return builder->base;
}

void builder_say(const Builder *builder, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *line = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (builder->options->progress)
		builder->options->progress(line);
}

bool builder_may_go_on(const Builder *builder, GError **error)
{
	const BuilderOptions *options = builder->options;
	if (builder->fatal) {
		g_propagate_error(error, g_error_copy(builder->fatal));
		return false;
	}

	if (g_cancellable_is_cancelled(options->cancellable))
		return fail(error, ERROR_CANCELLED, "interrupted");
	if (options->deadline && g_get_monotonic_time() > options->deadline)
		return fail(error, ERROR_TIMEOUT, "the time limit ran out");
	return true;
}

/* Now and then, passes on the "[12/340]" or "[ 35%]" that a piece of output starts with. */
static void show_progress(Builder *builder, const char *bytes, size_t length)
{
	if (*bytes != '[')
		return;
	const char *end = memchr(bytes, ']', MIN(length, LONGEST_PROGRESS));
	if (!end || g_get_monotonic_time() < builder->last_progress + PROGRESS_INTERVAL)
		return;

	builder->last_progress = g_get_monotonic_time();
	builder_say(builder, "  %.*s", (int)(end + 1 - bytes), bytes);
}

static void announce(const Builder *builder, ProofStep step)
{
	if (builder->options->on_step)
		builder->options->on_step(step);
}

static void take_output(const char *bytes, size_t length, void *data)
{
	Builder *builder = data;
	show_progress(builder, bytes, length);
	kept_log_add(builder->output, bytes, length);
	g_string_truncate(builder->piece, 0);
}

/* Runs a tool with `tree` on disk. Its log speaks of the user's folders, wherever it ran. */
static int run_tool(Builder *builder, SourceTree *tree, GStrv argv, int64_t deadline, GString *log,
                    GError **error)
{
	KeptLog output = kept_log_start(log);
	g_autoptr(GString) piece = g_string_new(NULL);
	builder->output = &output;
	builder->piece = piece;
	ProcessOptions options = { .directory = builder->place->folder,
		                       .environment = (const char *const *)builder->environment,
		                       .deadline = deadline,
		                       .cancellable = builder->options->cancellable,
		                       .output = piece,
		                       .errors = piece,
		                       .on_output = take_output,
		                       .data = builder };
	builder->last_progress = g_get_monotonic_time();

	g_autoptr(GError) problem = NULL;
	int status = -1;
	if (staged_edits_write(builder->staged, tree, &builder->fatal))
		status = process_run((const char *const *)argv, &options, &problem);
	staged_edits_undo(builder->staged, builder->fatal ? NULL : &builder->fatal);
	kept_log_end(&output);
	builder->output = NULL;
	builder->piece = NULL;

	const GError *failure = builder->fatal ? builder->fatal : problem;
	if (failure) {
		g_propagate_error(error, g_error_copy(failure));
		return -1;
	}

	if (builder->place != builder->home) {
		g_string_replace(log, builder->place->folder, builder->home->folder, 0);
		g_string_replace(log, builder->place->top, builder->home->top, 0);
	}
	return status;
}

/* Whether the last run of CMake holds for `tree` too. */
static bool is_configured(const Builder *builder, const SourceTree *tree)
{
	if (!builder->model || builder->model_source_writes != builder->root->source_writes)
		return false;

	g_autoptr(GPtrArray) changed = tree_changed_paths(builder->configured, tree);
	FOR_EACH (const char *, path, changed) {
		/* Ninja notices an edit of code by itself. Make, as we start it, needs CMake to look. */
		if (!builder->place->ninja || !path_is_code(path))
			return false;

		/* CMake may read or write the file, or look whether it is there. */
		if (strstr(builder->model->effects->file_words->str, path_name(path)) ||
		    tree_has_file(tree, path) != tree_has_file(builder->configured, path))
			return false;
	}
	return true;
}

/* The message of CMake's first error, on one line. */
static char *first_cmake_error(const GString *log)
{
	const char *start = strstr(log->str, "CMake Error");
	g_autofree char *masked = secrets_mask(start ? start : log->str);
	g_autofree char *text = g_strndup(masked, LONGEST_CMAKE_ERROR);
	char *end = strstr(text, "\n\n");
	if (end)
		*end = '\0';

	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	for (char **line = lines; *line; line++)
		g_strstrip(*line);
	return g_strjoinv(" ", lines);
}

/* CMake answers our own --trace options with lines that the user never asked for. */
static void drop_trace_remarks(GString *log)
{
	const char *remark = "^(?:Put cmake in trace mode|Running with (?:expanded )?trace output"
						 "|Trace will be written to ).*\\n";
	g_autoptr(GRegex) regex = g_regex_new(remark, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autofree char *rest = g_regex_replace_literal(regex, log->str, -1, 0, "", 0, NULL);
	g_string_assign(log, rest);
}

/* Returns CMake's exit status, as run_tool does. */
static int run_cmake(Builder *builder, SourceTree *tree, const char *script, GError **error)
{
	g_auto(GStrv) argv = command_line_configure(builder->place, builder->trace_file, script);
	if (!restore_cache(builder, error))
		return -1;

	announce(builder, PROOF_CONFIGURING);
	GString *log = g_string_truncate(builder->configure_log, 0);
	return run_tool(builder, tree, argv, builder->options->deadline, log, error);
}

static BuildModel *generate(Builder *builder, SourceTree *tree, GError **error)
{
	int status = run_cmake(builder, tree, NULL, error);
	if (status > 0) {
		drop_trace_remarks(builder->configure_log);
		g_autofree char *message = first_cmake_error(builder->configure_log);
		fail(error, ERROR_CONFIGURE, "%s", message);
	}
	if (status != 0)
		return NULL;

	/* The first run in a copy fills in the cache that the model's options come from. */
	const BuildTree *place = builder->place;
	g_autoptr(BuildTree) fresh = build_tree_open(place->folder, place->top, error);
	if (!fresh)
		return NULL;

	return build_model_load(fresh, builder->configuration, builder->trace_file, error);
}

/* Whether CMake came to its end, with no error but that of SKIP_GENERATING. */
static bool has_only_our_error(const GString *log)
{
	g_autoptr(GRegex) regex = g_regex_new("CMake (?:\\w+ )?Error", G_REGEX_RAW, 0, NULL);
	g_auto(GStrv) parts = g_regex_split_full(regex, log->str, (gssize)log->len, 0, 0, 3, NULL);
	return parts && g_strv_length(parts) == 2 && strstr(parts[1], "Configuring incomplete");
}

/* NULL if the rules in the build folder are not those that CMake would write now. */
static BuildModel *configure_without_generating(Builder *builder)
{
	const BuildTree *place = builder->place;
	g_autoptr(RulesInputs) inputs = rules_inputs_read(place);
	g_autofree char *script = g_build_filename(place->folder, "buildlens-skip.cmake", NULL);
	if (!inputs || !g_file_set_contents_full(script, SKIP_GENERATING, -1, G_FILE_SET_CONTENTS_NONE,
	                                         0666, NULL))
		return NULL;

	int status = run_cmake(builder, builder->base, script, NULL);
	g_remove(script);
	if (status != 1 || !has_only_our_error(builder->configure_log) ||
	    !rules_inputs_restore_times(inputs))
		return NULL;

	g_autoptr(BuildModel) model =
		build_model_load(place, builder->configuration, builder->trace_file, NULL);
	if (!model || !rules_agree_with_trace(model, place))
		return NULL;
	return g_steal_pointer(&model);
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
	FOR_EACH (const BuildTarget *, build_target, model->targets) {
		remove_if_later(build_target->target->artifact, now);
		FOR_EACH (const char *, object, build_target->target->objects)
			remove_if_later(object, now);
	}
}

/* If so, it has replaced what another configuration wrote there. */
static bool writes_into_sources(const Builder *builder)
{
	GHashTableIter written;
	void *path;
	g_hash_table_iter_init(&written, builder->model->effects->written);
	while (g_hash_table_iter_next(&written, &path, NULL))
		if (path_below(builder->place->source, path) && !path_below(builder->place->folder, path))
			return true;
	return false;
}

/* Takes over `model`, which is that of `tree`, or NULL if CMake has refused the tree. */
static void keep_model(Builder *builder, SourceTree *tree, BuildModel *model)
{
	builder->model = model;
	bool is_first_run = !builder->cache;
	if (is_first_run) {
		builder->cache = read_cache(builder);
		if (model)
			drop_outputs_from_the_future(model);
	}
	if (!model)
		return;

	if (writes_into_sources(builder))
		builder->root->source_writes++;
	builder->model_source_writes = builder->root->source_writes;
	builder->configured = tree_ref(tree);
}

bool builder_use_present_rules(Builder *builder)
{
	/* A copy has the rules of the last patch that was tried in it. */
	if (builder->place != builder->home)
		return false;

	BuildModel *model = configure_without_generating(builder);
	g_remove(builder->trace_file);
	if (model)
		keep_model(builder, builder->base, model);
	return model != NULL;
}

BuildModel *builder_configure(Builder *builder, SourceTree *tree, GError **error)
{
	if (!builder_may_go_on(builder, error))
		return NULL;
	if (is_configured(builder, tree))
		return build_model_ref(builder->model);

	g_clear_pointer(&builder->model, build_model_unref);
	g_clear_pointer(&builder->configured, tree_unref);
	keep_model(builder, tree, generate(builder, tree, error));
	g_remove(builder->trace_file);
	return builder->model ? build_model_ref(builder->model) : NULL;
}

const GString *builder_configure_log(const Builder *builder)
{
	return builder->configure_log;
}

BuildResult *builder_build_until(Builder *builder, SourceTree *tree, const GPtrArray *targets,
                                 int64_t deadline, GError **error)
{
	g_autoptr(BuildModel) model = builder_configure(builder, tree, error);
	if (!model)
		return NULL;

	relink_changed(builder->place, model, builder->built ? builder->built : builder->base, tree);
	SourceTree *built = tree_ref(tree);
	g_clear_pointer(&builder->built, tree_unref);
	builder->built = built;

	g_auto(GStrv) argv = command_line_build(builder->place, model, builder->options->jobs, targets);
	g_autoptr(GString) log = g_string_new(NULL);
	builder->build_count++;
	announce(builder,
	         tree == builder->base ? PROOF_BUILDING_WITHOUT_PATCH : PROOF_BUILDING_WITH_PATCH);
	int status = run_tool(builder, tree, argv, deadline, log, error);
	if (status < 0)
		return NULL;

	build_model_spell_out(model, log);
	return build_result_new(builder->place, model, status == 0, g_steal_pointer(&log));
}

BuildResult *builder_build(Builder *builder, SourceTree *tree, const GPtrArray *targets,
                           GError **error)
{
	return builder_build_until(builder, tree, targets, builder->options->deadline, error);
}

static bool is_output(const Builder *builder, const BuildModel *model, const char *path)
{
	FOR_EACH (const BuildTarget *, build_target, model->targets) {
		FOR_EACH (const char *, output, build_target->outputs) {
			if (!g_str_equal(path_name(output), path_name(path)))
				continue;
			g_autofree char *in_tree = build_tree_model_path(builder->place, NULL, output);
			if (g_str_equal(in_tree, path))
				return true;
		}
	}
	return false;
}

const char *builder_generated_edit(const Builder *builder, const SourceTree *tree,
                                   const BuildModel *model)
{
	g_autoptr(GPtrArray) edited = tree_changed_paths(NULL, tree);
	FOR_EACH (const char *, path, edited)
		if (staged_edits_saw_regenerated(builder->staged, path) || is_output(builder, model, path))
			return path;
	return NULL;
}

GPtrArray *builder_reads(Builder *builder, const BuildModel *model, const GPtrArray *targets,
                         GError **error)
{
	ProcessOptions running = { .directory = builder->place->folder,
		                       .environment = (const char *const *)builder->environment,
		                       .deadline = builder->options->deadline,
		                       .cancellable = builder->options->cancellable };
	return reads_find(builder->place, model, targets, &running, error);
}

guint builder_build_count(const Builder *builder)
{
	return builder->build_count;
}

Views *builder_views(const Builder *builder)
{
	return builder->views;
}

GVariant *builder_changes(Builder *builder, SourceTree *edited, GError **error)
{
	return staged_edits_changes(builder->staged, edited, error);
}
