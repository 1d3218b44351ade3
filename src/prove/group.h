/* Proves the patches of independent causes in one build. */
#pragma once

#include "prove/trial.h"

/* The best candidates of two or more causes, before they are built. */
typedef struct Group Group;

/* NULL if fewer than two of `causes`, which are open at `step`, can go together. `loners` gains
 * the causes that are better tried on their own, here and in group_prove. */
Group *group_gather(Prover *prover, PatchStep *step, const GPtrArray *causes, GPtrArray *loners);
void group_free(Group *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Group, group_free)

/* Adds a step for each patch that is proven, and returns the last; NULL if there is none. The other
 * causes are left as they were. */
PatchStep *group_prove(Group *group);
