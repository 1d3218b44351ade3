/* Answers a view's `reload` without running CMake, for patches that a real run will confirm later,
 * many at a time. */
#pragma once

#include "project/view.h"

typedef struct Estimator Estimator;

/* `view` must outlive it. */
Estimator *estimator_new(const ProjectView *view);
void estimator_free(Estimator *estimator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Estimator, estimator_free)

/* The model of `edited`; NULL if only CMake can tell. It lasts until estimator_start_over. */
Project *estimator_model(Estimator *estimator, SourceTree *edited);
/* Whether it has had an answer every time since estimator_start_over. */
bool estimator_was_sure(const Estimator *estimator);
void estimator_start_over(Estimator *estimator);

/* Whether each target of `real` has the links and sources that `estimate` gives it. */
bool estimate_came_true(const Project *estimate, const Project *real);
