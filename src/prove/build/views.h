/* How fixers see a project that has a build tree (project/view.h). */
#pragma once

#include "prove/build/builder.h"
#include "prove/build/estimator.h"

/* Each builder has one of these. */
Views *views_new(void);
void views_free(Views *views);

/* The view for fixers, on `tree`. It belongs to the builder, and lasts as long. */
const ProjectView *builder_view(Builder *builder, SourceTree *tree, GError **error);

/* The same for a tree that CMake refuses: the evaluator gives its model, and that of each edit. */
const ProjectView *builder_evaluated_view(Builder *builder, SourceTree *tree);

/* Until this is called with NULL, the views answer `reload` from `estimator`. */
void builder_estimate_with(Builder *builder, Estimator *estimator);
