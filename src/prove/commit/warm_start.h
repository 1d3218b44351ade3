/* Keeps a workspace's builds incremental, while nothing that an earlier commit, configure or patch
 * left there can help a proof. */
#pragma once

#include "prove/commit/sandbox.h"

/* Before CMake runs: sets the last build aside, and leaves a build folder that holds only what
 * FetchContent has downloaded. A build with other settings is deleted. */
bool warm_start_prepare(const CommitProof *proof, const Workspace *workspace, GError **error);

/* After CMake has run: takes back what a build of this commit from nothing would make too. */
bool warm_start_finish(const CommitProof *proof, const Workspace *workspace, GError **error);

/* Deletes every build, so that the next one is cold. */
void warm_start_forget(const CommitProof *proof, const Workspace *workspace);
