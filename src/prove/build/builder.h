/* A build tree in which patches are tried, in place: isolation.h decides where that place is.
 *
 * Edited files are on disk only during a call. Between calls the sources read as they did at the
 * start, so that every SourceTree stays true. */
#pragma once

#include "cmake/tree/build_model.h"
#include "cmake/tree/reads.h"
#include "fix/fix.h"
#include "prove/build/result.h"
#include "prove/build/steps.h"

typedef struct {
	const char *isolation;     /* its name, for Proof.isolation */
	const char *configuration; /* NULL: the build tree's default */
	int jobs;                  /* 0: one for each processor */
	const GPtrArray *wrappers; /* as in ProjectView */
	const char *cache_folder;  /* likewise */
	int64_t deadline;          /* as in ProcessOptions */
	GCancellable *cancellable;
	void (*progress)(const char *line); /* or NULL */
	void (*on_step)(ProofStep step);    /* or NULL */
	bool keeps_journal;                 /* of its edits; see journal.h */
} BuilderOptions;

typedef struct Builder Builder;
typedef struct Views Views;

/* `place` is where to work, and `home` is the user's tree that it stands for, often the same one.
 * Both, and the options, must outlive the builder. Runs nothing yet. */
Builder *builder_open(const BuildTree *place, const BuildTree *home, const BuilderOptions *options,
                      GError **error);
/* A builder for the same sources in a folder of its own, under more `settings` (see sibling.h).
 * `main` must outlive it. With a `name` the folder stays, for the next run to start warm. Without
 * one it starts empty, and goes with the builder. */
Builder *builder_open_sibling(Builder *main, const char *name, const char *const *settings,
                              GError **error);
void builder_free(Builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_free)

const BuilderOptions *builder_options(const Builder *builder);
const BuildTree *builder_place(const Builder *builder);
const BuildTree *builder_home(const Builder *builder);
/* The sources without any edit. */
SourceTree *builder_tree(const Builder *builder);
void builder_say(const Builder *builder, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* False, with the reason, once the time is up or the user has interrupted. */
bool builder_may_go_on(const Builder *builder, GError **error);

/* Call this first, or not at all. It gets the model of the unedited tree without CMake's generate
 * step, if the rules in the build folder still hold. If not, builder_configure writes new ones. */
bool builder_use_present_rules(Builder *builder);

/* Configures `tree`, unless that was the last one, and gives a reference to its model. Where CMake
 * refuses, the error is ERROR_CONFIGURE and builder_configure_log has all that CMake said. */
BuildModel *builder_configure(Builder *builder, SourceTree *tree, GError **error);
const GString *builder_configure_log(const Builder *builder);

/* Builds `targets` (names; NULL or none for "all") from `tree`, and keeps going past failures.
 * A build that fails is a BuildResult; NULL means that it could not run to its end. */
BuildResult *builder_build(Builder *builder, SourceTree *tree, const GPtrArray *targets,
                           GError **error);
/* The same, with a `deadline` before that of the options. */
BuildResult *builder_build_until(Builder *builder, SourceTree *tree, const GPtrArray *targets,
                                 int64_t deadline, GError **error);

/* A file that `tree` edits although the build makes it, as far as `model` and the runs so far
 * show; or NULL. The path belongs to the tree. */
const char *builder_generated_edit(const Builder *builder, const SourceTree *tree,
                                   const BuildModel *model);

/* What `targets` (of BuildTarget, from `model`) were last built from; see reads.h. */
GPtrArray *builder_reads(Builder *builder, const BuildModel *model, const GPtrArray *targets,
                         GError **error);

/* How many builds have run, those for the fixers included. */
guint builder_build_count(const Builder *builder);

/* For views.h. */
Views *builder_views(const Builder *builder);

/* What `edited` changes, for changes_apply (prove/build/staged_edits.h). */
GVariant *builder_changes(Builder *builder, SourceTree *edited, GError **error);
