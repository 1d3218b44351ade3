/* Runs a project's CMake code without side effects, to fill the model. It starts no program, reads
 * nothing outside the tree, and carries on past whatever it cannot know. */
#pragma once

#include "cmake/syntax/script.h"
#include "git/tree.h"
#include "project/project.h"

typedef struct {
	const char *source_folder; /* of the top CMakeLists.txt, from the tree's top */
	const GPtrArray *defines;  /* of "VAR=VALUE" or "VAR:TYPE=VALUE"; a later one wins; or NULL */
	const char *system;        /* CMAKE_SYSTEM_NAME; NULL for "Linux" */
	const char *compiler;      /* CMAKE_<LANG>_COMPILER_ID; NULL for the system's usual one */
	size_t step_limit;         /* 0 for the usual one */
	size_t value_limit;  /* likewise: the bytes of one value, from which the memory's follows */
	GPtrArray *messages; /* collects the text of each message(), as new strings; or NULL */
	GHashTable *scripts; /* from script_table_new(), to share between runs; or NULL */
	int64_t *cpu_spent;  /* starts at 0; the runs that share it share a limit of time. Or NULL */
} EvaluateOptions;

/* Fails only when there is no top CMakeLists.txt. At a limit it returns the model so far, and says
 * so in the first line of its `skipped`. A target's properties also have its folder's
 * CMAKE_C_FLAGS, CMAKE_CXX_FLAGS and CMAKE_CUDA_FLAGS, each with those of the build type. A Call
 * whose file is absolute is not in the tree. */
Project *cmake_evaluate(const SourceTree *tree, const EvaluateOptions *options, GError **error);

/* What a search for options is after. Give one of the two. */
typedef struct {
	const char *target; /* a target or alias that must exist */
	const char *source; /* a file that some target must compile */
} EvaluateGoal;

/* Works out, from the conditions around the places that mention it, which further settings meet
 * `goal`. Returns the model under them and appends each, as a new "VAR=VALUE", to `assumed`.
 * NULL when no settings were found. */
Project *cmake_find_options(const SourceTree *tree, const EvaluateOptions *options,
                            const EvaluateGoal *goal, GPtrArray *assumed);
