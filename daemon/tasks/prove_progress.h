/* The proofs that are running now, each with its step. All builds of one commit under one [proof]
 * section share a proof. A restart begins every proof anew, so nothing of this is stored. */
#pragma once

#include "daemon/tasks/pipeline.h"
#include "prove/build/steps.h"

typedef struct RunningProof RunningProof;

/* NULL if another worker is at this proof. It starts at the step PROOF_FETCHING. */
RunningProof *running_proof_claim(Service *service, const ProofConfig *section, const Build *build);
void running_proof_set_step(RunningProof *proof, ProofStep step);
void running_proof_free(RunningProof *proof);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunningProof, running_proof_free)

/* {"step", "since"} for a build whose proof is pending. */
cJSON *proof_progress_json(const Service *service, const Build *build);
