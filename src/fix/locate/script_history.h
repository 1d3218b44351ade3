/* What the uncommitted change and the recent commits show of a project's files and targets. */
#pragma once

#include "cmake/edit/edit.h"

/* Whether one of them deleted the file. */
bool history_has_deleted(const SourceTree *tree, const char *path);

/* Puts back the last call for include folders that one of them deleted. NULL if there is none, if
 * that change also gave other folders or respelt an #include, or if `includer` has changed since.
 */
ProjectEdit *history_restore_folders(const ProjectView *view, const char *includer);

/* The view's target that was called `name` before one of them; or NULL. */
const Target *history_find_renamed_target(const ProjectView *view, const char *name);
/* Whether the two were different targets before one of them took `name` away. */
bool history_had_both_targets(const ProjectView *view, const char *name, const char *other);
