/* The evaluator reads the project with and without an edit, and the difference is laid over the
 * real model. Say that it sees `server` go from "util" to "util codec". If the real `server` links
 * "util" too, the estimate is the real model with that one list replaced. If not, there is no
 * estimate. */
#include "prove/build/estimator.h"

#include "cmake/syntax/script.h"

/* The real model, but for some lists of some targets. */
typedef struct {
	SourceTree *tree;
	Project *evaluated; /* owns those lists */
	Project *model;     /* shares all but its table of targets with the real one */
	GPtrArray *copies;  /* of Target */
} Estimate;

struct Estimator {
	const ProjectView *view;
	Project *unedited; /* as the evaluator sees it; or NULL */
	GPtrArray *estimates;
	bool was_sure;
};

static void clear_shared_model(void *data)
{
	Project *model = data;
	g_ptr_array_unref(model->targets);
	g_hash_table_unref(model->by_name);
}

static void free_estimate(void *data)
{
	Estimate *estimate = data;
	g_atomic_rc_box_release_full(estimate->model, clear_shared_model);
	g_ptr_array_unref(estimate->copies);
	project_unref(estimate->evaluated);
	tree_unref(estimate->tree);
	g_free(estimate);
}

Estimator *estimator_new(const ProjectView *view)
{
	Estimator *estimator = g_new(Estimator, 1);
	*estimator = (Estimator){ view, view->estimate(view, view->tree, NULL),
		                      g_ptr_array_new_with_free_func(free_estimate), true };
	return estimator;
}

void estimator_free(Estimator *estimator)
{
	g_ptr_array_unref(estimator->estimates);
	g_clear_pointer(&estimator->unedited, project_unref);
	g_free(estimator);
}

bool estimator_was_sure(const Estimator *estimator)
{
	return estimator->was_sure;
}

void estimator_start_over(Estimator *estimator)
{
	g_ptr_array_set_size(estimator->estimates, 0);
	estimator->was_sure = true;
}

static bool same_items(const GPtrArray *left, const GPtrArray *right)
{
	if (left->len != right->len)
		return false;

	FOR_EACH (const Item *, one, left) {
		const Item *other = right->pdata[one_at];
		if (one->scope != other->scope || !g_str_equal(one->value, other->value))
			return false;
	}
	return true;
}

/* Sets `*real` to `after` if the edit changes that list. False if that cannot be trusted. */
static bool take_list(GPtrArray **real, const GPtrArray *before, GPtrArray *after)
{
	if (same_items(before, after))
		return true;
	if (!same_items(before, *real))
		return false;

	*real = after;
	return true;
}

static bool is_changed(const Target *before, const Target *after)
{
	return !same_items(before->links, after->links) ||
	       !same_items(before->sources, after->sources) ||
	       !same_items(before->includes, after->includes) ||
	       !same_items(before->definitions, after->definitions);
}

static bool take_target(Estimate *estimate, const Target *before, const Target *after)
{
	Project *model = estimate->model;
	const Target *real = project_find_target(model, after->name);
	guint at;
	if (!real || !g_ptr_array_find(model->targets, real, &at))
		return false;

	Target *copy = g_memdup2(real, sizeof *real);
	g_ptr_array_add(estimate->copies, copy);
	model->targets->pdata[at] = copy;
	g_hash_table_insert(model->by_name, (char *)copy->name, copy);
	FOR_EACH (char *, alias, copy->aliases)
		g_hash_table_insert(model->by_name, alias, copy);

	copy->link_calls = after->link_calls;
	return take_list(&copy->links, before->links, after->links) &&
	       take_list(&copy->sources, before->sources, after->sources) &&
	       take_list(&copy->includes, before->includes, after->includes) &&
	       take_list(&copy->definitions, before->definitions, after->definitions);
}

static Project *share_model(Project *real)
{
	Project *model = g_atomic_rc_box_dup(sizeof *real, real);
	model->targets = g_ptr_array_new();
	g_ptr_array_extend(model->targets, real->targets, NULL, NULL);
	model->by_name = g_hash_table_new(g_str_hash, g_str_equal);

	GHashTableIter names;
	void *name, *target;
	g_hash_table_iter_init(&names, real->by_name);
	while (g_hash_table_iter_next(&names, &name, &target))
		g_hash_table_insert(model->by_name, name, target);
	return model;
}

/* An edit in which the evaluator sees no change may lie where it cannot follow. */
static bool take_changes(Estimate *estimate, const Project *unedited)
{
	if (unedited->targets->len != estimate->evaluated->targets->len)
		return false;

	FOR_EACH (const Target *, after, estimate->evaluated->targets) {
		const Target *before = project_find_target(unedited, after->name);
		if (!before || (is_changed(before, after) && !take_target(estimate, before, after)))
			return false;
	}
	return estimate->copies->len > 0;
}

static Project *make_estimate(Estimator *estimator, SourceTree *edited)
{
	const ProjectView *view = estimator->view;
	Project *evaluated = estimator->unedited ? view->estimate(view, edited, NULL) : NULL;
	if (!evaluated)
		return NULL;

	Estimate *estimate = g_new(Estimate, 1);
	*estimate = (Estimate){ tree_ref(edited), evaluated, share_model(view->project),
		                    g_ptr_array_new_with_free_func(g_free) };
	if (!take_changes(estimate, estimator->unedited)) {
		free_estimate(estimate);
		return NULL;
	}

	g_ptr_array_add(estimator->estimates, estimate);
	return estimate->model;
}

static bool same_scripts(const SourceTree *one, const SourceTree *other)
{
	g_autoptr(GPtrArray) changed = tree_changed_paths(one, other);
	FOR_EACH (const char *, path, changed)
		if (is_cmake_file(path))
			return false;
	return true;
}

Project *estimator_model(Estimator *estimator, SourceTree *edited)
{
	if (same_scripts(estimator->view->tree, edited))
		return estimator->view->project;
	FOR_EACH (const Estimate *, estimate, estimator->estimates)
		if (same_scripts(estimate->tree, edited))
			return estimate->model;

	Project *model = make_estimate(estimator, edited);
	if (!model)
		estimator->was_sure = false;
	return model;
}

bool estimate_came_true(const Project *estimate, const Project *real)
{
	FOR_EACH (const Target *, target, real->targets) {
		const Target *expected = project_find_target(estimate, target->name);
		if (!expected || !same_items(expected->links, target->links) ||
		    !same_items(expected->sources, target->sources))
			return false;
	}
	return true;
}
