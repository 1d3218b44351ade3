/* Jobs of one commit often get the same patch. If one job's proof refutes it, that counts for all,
 * also for a job in which the patch is proven. */
#pragma once

#include "store/runs.h"

/* Another run of `node`, whose proof has refuted the patch that `hit` has. NULL if there is none.
 */
const Run *refutation_of_hit(CommitGraph *graph, Node *node, const Hit *hit);
/* The same for any cause of the build. */
const Run *refutation_of_build(CommitGraph *graph, int64_t build);
