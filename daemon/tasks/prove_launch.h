/* Starts `buildlens prove` for a [proof] section, here or through its launcher. */
#pragma once

#include "daemon/tasks/pipeline.h"

typedef struct {
	Service *service;
	const ProjectConfig *project;
	const ProofConfig *section;
	const char *commit;
	int64_t pull;
	bool fork;               /* a fork's builds never touch the workspace of the project's own */
	const char *first_patch; /* or NULL */
} ProofLaunch;

Report *proof_launch(const ProofLaunch *launch, GError **error);

/* Changes when any setting does that could change a result. */
char *proof_launch_digest(const ProofLaunch *launch);
