/* For a model whose trace is new, and whose rules are those of an earlier run of CMake. */
#pragma once

#include "cmake/tree/build_model.h"

/* Whether the rules have the targets, sources, links, include folders and definitions that the
 * trace declares. In doubt the answer is no, which costs only a run of CMake. */
bool rules_agree_with_trace(const BuildModel *model, const BuildTree *tree);
