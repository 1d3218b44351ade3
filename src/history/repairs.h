/* How long the breaks of a branch have lasted. */
#pragma once

#include "base/json.h"
#include "history/line.h"

/* The overview's "repairs". */
cJSON *repairs_describe(const BranchLine *line);
