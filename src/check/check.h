/* Finds the dependencies that a project's targets use and do not declare. docs/check.md has the
 * rules. */
#pragma once

#include "base/json.h"
#include "check/findings.h"
#include "prove/build/builder.h"

/* Looks at the objects that `outcome`'s build left. The findings borrow from its model. Under
 * `strict`, only a target's direct links count as declared. */
Findings *check_build(const BuildResult *result, bool strict);

/* Reads an earlier result in JSON, for findings_accept. */
cJSON *baseline_load(const char *path, GError **error);
/* Takes away the findings that `baseline` has too. */
void findings_accept(Findings *findings, const cJSON *baseline);

/* Writes and proves the one patch that declares what was found. If it is proven, `*mended` is a new
 * reference to the tree with it. False means an interruption. */
bool findings_fix(Findings *findings, Builder *builder, SourceTree **mended, GError **error);
