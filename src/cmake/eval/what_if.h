/* The evaluator's answers to a ProjectView's questions about other settings. */
#pragma once

#include "cmake/eval/evaluate.h"

/* The model under `options` and one more "VAR=VALUE", which may be NULL. */
Project *cmake_evaluate_with(const SourceTree *tree, const EvaluateOptions *options,
                             const char *setting);
