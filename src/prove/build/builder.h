/* A build tree in which patches are tried, in place: isolation.h decides where that place is.
 *
 * Edited files are on disk only during a call. Between calls the sources read as they did at the
 * start, so that every SourceTree stays true. */
#pragma once

#include "fix/fix.h"
#include "cmake/tree/build_model.h"
#include "prove/build/result.h"

typedef struct {
	const char *isolation;     /* its name, for Proof.isolation */
	const char *configuration; /* NULL: the build tree's default */
	int jobs;                  /* 0: one for each processor */
	const GPtrArray *wrappers; /* as in Workbench */
	const char *cache_folder;  /* likewise */
	int64_t deadline;          /* as in ProcessOptions */
	GCancellable *cancellable;
	void (*progress)(const char *line); /* or NULL */
} WorkshopOptions;

typedef struct Workshop Workshop;

/* `place` is where to work, and `home` is the user's tree that it stands for, often the same one.
 * Both, and the options, must outlive the workshop. Runs nothing yet. */
Workshop *workshop_open(const BuildTree *place, const BuildTree *home,
                        const WorkshopOptions *options, GError **error);
void workshop_free(Workshop *workshop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workshop, workshop_free)

const WorkshopOptions *workshop_options(const Workshop *workshop);
const BuildTree *workshop_place(const Workshop *workshop);
/* The sources without any edit. */
SourceTree *workshop_tree(const Workshop *workshop);
void workshop_say(const Workshop *workshop, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* False, with the reason, once the time is up or the user has interrupted. */
bool workshop_may_go_on(const Workshop *workshop, GError **error);

/* Configures `tree`, unless that was the last one, and gives a reference to its model. Where CMake
 * refuses, the error is ERROR_INPUT and workshop_configure_log has all that CMake said. */
BuildModel *workshop_configure(Workshop *workshop, SourceTree *tree, GError **error);
const GString *workshop_configure_log(const Workshop *workshop);

/* Builds `targets` (names; NULL or none for "all") from `tree`, and keeps going past failures.
 * A build that fails is an Outcome; NULL means that it could not run to its end. */
Outcome *workshop_build(Workshop *workshop, SourceTree *tree, const GPtrArray *targets,
                        GError **error);

/* A file that `tree` edits although the build makes it, as far as `model` and the runs so far
 * show; or NULL. The path belongs to the tree. */
const char *workshop_generated_edit(const Workshop *workshop, const SourceTree *tree,
                                    const BuildModel *model);

/* How many builds have run, those for the fixers included. */
guint workshop_build_count(const Workshop *workshop);

/* The bench for fixers, on `tree`. It belongs to the workshop, and lasts as long. */
const Workbench *workshop_bench(Workshop *workshop, SourceTree *tree, GError **error);

/* What `edited` changes, for changes_apply (prove/build/staged_edits.h). */
GVariant *workshop_changes(Workshop *workshop, SourceTree *edited, GError **error);
