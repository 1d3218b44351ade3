#include "prove/build/views.h"

#include "base/files.h"
#include "cmake/eval/what_if.h"

/* For building libraries only to look inside them; never more than half of the time left. */
#define SEARCH_BUDGET (5 * G_TIME_SPAN_MINUTE)

typedef struct {
	ProjectView view;
	EvaluateOptions settings;
	int64_t cpu_spent;
	Builder *builder;
} BuilderView;

struct Views {
	GPtrArray *all; /* of BuilderView */
	Estimator *estimator;
	int64_t search_time_left;
};

static void free_view(void *data)
{
	BuilderView *view = data;
	tree_unref(view->view.tree);
	project_unref(view->view.project);
	g_free(view);
}

Views *views_new(void)
{
	Views *views = g_new(Views, 1);
	*views = (Views){ .all = g_ptr_array_new_with_free_func(free_view),
		              .search_time_left = SEARCH_BUDGET };
	return views;
}

void views_free(Views *views)
{
	g_ptr_array_unref(views->all);
	g_free(views);
}

void builder_estimate_with(Builder *builder, Estimator *estimator)
{
	builder_views(builder)->estimator = estimator;
}

static Project *reload(const ProjectView *view, SourceTree *edited, GError **error)
{
	const BuilderView *own = view->data;
	Estimator *estimator = builder_views(own->builder)->estimator;
	if (estimator) {
		Project *estimate = estimator_model(estimator, edited);
		if (estimate)
			return project_ref(estimate);
		fail(error, ERROR_CANCELLED, "only CMake can tell what the edit does");
		return NULL;
	}

	g_autoptr(BuildModel) model = builder_configure(own->builder, edited, error);
	return model ? project_ref(model->project) : NULL;
}

static Project *estimate(const ProjectView *view, SourceTree *tree, const char *const *settings)
{
	const BuilderView *own = view->data;
	return cmake_evaluate_with(tree, &own->settings, settings);
}

static Project *find_settings(const ProjectView *view, const char *source, GPtrArray *assumed)
{
	const BuilderView *own = view->data;
	EvaluateGoal goal = { .source = source };
	return cmake_find_options(view->tree, &own->settings, &goal, assumed);
}

static Project *find_target(const ProjectView *view, const char *name, GPtrArray *assumed)
{
	const BuilderView *own = view->data;
	EvaluateGoal goal = { .target = name };
	return cmake_find_options(view->tree, &own->settings, &goal, assumed);
}

static void build_libraries(const ProjectView *view, const GPtrArray *libraries)
{
	const BuilderView *own = view->data;
	Builder *builder = own->builder;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	FOR_EACH (const Target *, library, libraries)
		if (!library->imported && (library->artifact || library->objects->len))
			g_ptr_array_add(names, (char *)library->name);

	Views *views = builder_views(builder);
	int64_t deadline = builder_options(builder)->deadline;
	int64_t start = g_get_monotonic_time();
	int64_t budget = views->search_time_left;
	if (deadline)
		budget = MIN(budget, (deadline - start) / 2);
	if (!names->len || budget <= 0)
		return;

	g_autofree char *list = strings_enumerate(names, 3);
	builder_say(builder, "building %s, to look inside", list);
	BuildResult *result = builder_build_until(builder, view->tree, names, start + budget, NULL);
	g_clear_pointer(&result, build_result_unref);
	views->search_time_left -= g_get_monotonic_time() - start;
}

static const ProjectView *find_view(const Builder *builder, const SourceTree *tree)
{
	FOR_EACH (BuilderView *, view, builder_views(builder)->all) {
		if (view->view.tree == tree) {
			view->cpu_spent = 0; /* the evaluator's limit is for one cause */
			return &view->view;
		}
	}
	return NULL;
}

/* It has no model yet, and no way to load one. */
static BuilderView *add_view(Builder *builder, SourceTree *tree)
{
	BuilderView *view = g_new0(BuilderView, 1);
	view->builder = builder;
	view->settings = (EvaluateOptions){ .defines = builder_home(builder)->settings,
		                                .cpu_spent = &view->cpu_spent };
	view->view = (ProjectView){ .tree = tree_ref(tree),
		                        .cache_folder = builder_options(builder)->cache_folder,
		                        .wrappers = builder_options(builder)->wrappers,
		                        .estimate = estimate,
		                        .find_settings = find_settings,
		                        .find_target = find_target,
		                        .data = view };
	g_ptr_array_add(builder_views(builder)->all, view);
	return view;
}

const ProjectView *builder_view(Builder *builder, SourceTree *tree, GError **error)
{
	const ProjectView *known = find_view(builder, tree);
	if (known)
		return known;

	g_autoptr(BuildModel) model = builder_configure(builder, tree, error);
	if (!model)
		return NULL;

	BuilderView *view = add_view(builder, tree);
	view->settings.source_folder = model->project->source_folder;
	view->settings.system = model->project->system;
	view->settings.compiler = model->compiler;
	view->view.project = project_ref(model->project);
	view->view.has_build_tree = true;
	view->view.reload = reload;
	view->view.build = build_libraries;
	return &view->view;
}

static Project *evaluate(const ProjectView *view, SourceTree *edited, GError **error)
{
	const BuilderView *own = view->data;
	return cmake_evaluate(edited, &own->settings, error);
}

const ProjectView *builder_evaluated_view(Builder *builder, SourceTree *tree)
{
	const ProjectView *known = find_view(builder, tree);
	if (known)
		return known;

	const BuildTree *home = builder_home(builder);
	BuilderView *view = add_view(builder, tree);
	view->settings.source_folder = path_below(home->top, home->real_source);
	view->settings.system = build_tree_get(home, "CMAKE_SYSTEM_NAME", NULL);
	view->view.reload = evaluate;
	view->view.project = evaluate(&view->view, tree, NULL);
	if (!view->view.project)
		view->view.project = project_new();
	return &view->view;
}
