#pragma once

#include "cmake/tree/build_model.h"

/* Fills the model's project with what the commands in a trace declared. */
bool replay_trace(BuildModel *model, const BuildTree *tree, const char *path, GError **error);
