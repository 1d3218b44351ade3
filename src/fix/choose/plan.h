/* Chooses the links that cure a cause: for the targets whose objects make the references, libraries
 * first, the fewest that cover. */
#pragma once

#include "fix/choose/link_options.h"

typedef struct Planner Planner;

Planner *planner_new(FixContext *context, Need need);
void planner_free(Planner *planner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Planner, planner_free)

/* Plans that cover as much as the best does, best first. Each is an array of LinkOption; all of it
 * belongs to the planner. */
const GPtrArray *planner_plans(Planner *planner);

/* Whether the link gives `symbol` to a user of it, be that only a target which links the owner. */
bool planner_option_brings(const Planner *planner, const LinkOption *option, const Missing *symbol);
