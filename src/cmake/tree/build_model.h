/* The model of a build tree, from one run of CMake. Its trace shows each call with its arguments,
 * and so also the INTERFACE, ALIAS and IMPORTED targets. The rules that it wrote for the build tool
 * show what will really be built. */
#pragma once

#include "cmake/tree/build_tree.h"
#include "cmake/tree/effects.h"
#include "project/project.h"

/* A target that the build tool knows by name. */
typedef struct {
	const Target *target;
	const char *rules;   /* Make's folder for it, from the top of the build tree; NULL with Ninja */
	GPtrArray *needs;    /* of BuildTarget: those that it waits for */
	GPtrArray *users;    /* of BuildTarget: those that wait for it */
	GPtrArray *outputs;  /* of const char *: absolute paths of what its rules make, but objects */
	GPtrArray *compiled; /* of const char *: the sources that go through a compiler */
	char *compiling;     /* its sources and their flags, as a text to compare or search */
	size_t flags_length; /* that text starts with the flags */
	char *linking;       /* likewise its link line */
} BuildTarget;

typedef struct {
	Project *project;
	const char *compiler; /* CMAKE_<LANG>_COMPILER_ID, or NULL */
	GPtrArray *targets;   /* of BuildTarget */
	GHashTable *by_name;
	GHashTable
		*makers; /* an absolute path to the BuildTargets whose rules declare that they make it */
	GHashTable *long_names; /* each hash in the paths of objects to the name that it stands for */
	Effects *effects;
} BuildModel;

/* `trace` is the file that --trace-expand --trace-format=json-v1 wrote in that run. */
BuildModel *build_model_load(const BuildTree *tree, const char *configuration, const char *trace,
                             GError **error);
/* One with nothing to build, for a project that does not configure. Takes `project` over. */
BuildModel *build_model_new(Project *project);
BuildModel *build_model_ref(BuildModel *model);
void build_model_unref(BuildModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildModel, build_model_unref)

/* By name or alias; NULL for a target with nothing to build. */
const BuildTarget *build_model_find(const BuildModel *model, const char *name);

/* `build_target`, then all that wait for it, however indirectly. */
GPtrArray *build_target_with_users(const BuildTarget *build_target);
/* The set of `build_target` and of all that it waits for, however indirectly. */
GHashTable *build_target_with_needs(const BuildTarget *build_target);

/* Gives objects and their folders in `log` the names that they have without
 * CMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT, by which a diagnosis knows targets and sources. */
void build_model_spell_out(const BuildModel *model, GString *log);
