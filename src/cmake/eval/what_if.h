/* The evaluator's answers to a ProjectView's questions about other settings. */
#pragma once

#include "cmake/eval/evaluate.h"

/* The model under `options` and more `settings`: "VAR=VALUE" up to a NULL; or NULL for none. A new
 * CMAKE_SYSTEM_NAME stands for a build on that system, with its usual compiler. */
Project *cmake_evaluate_with(const SourceTree *tree, const EvaluateOptions *options,
                             const char *const *settings);
