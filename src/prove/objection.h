/* Patches that make a build pass by asking less of it. */
#pragma once

#include "finding/report.h"
#include "prove/affected.h"

/* Why the patch is no fix whatever a build says, as when it silences the linker; or NULL. `cause`
 * is the failure that it is meant for, or NULL. */
char *patch_objection(const Version *before, const Version *after, const Cause *cause);

/* The same where `before` does not configure, from estimates of the two models. */
char *estimated_objection(const SourceTree *tree, const Project *before, const Project *after);
