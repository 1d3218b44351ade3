/* Where a stranger's build runs. It starts from nothing: it sees the system's programs and
 * libraries, its own folders and what the user adds, and none of our environment. */
#pragma once

#include "prove/commit/proof.h"

/* The folders of a workspace. The build may write to the first four. */
typedef struct {
	char *source, *build, *home, *temporary;
	char *mirror, *first_patch;
} Workspace;

/* A bubblewrap command line, for bubblewrap_finish. */
GPtrArray *commit_sandbox_command(const CommitProof *proof, const Workspace *workspace);
GStrv commit_sandbox_environment(const CommitProof *proof, const Workspace *workspace);
