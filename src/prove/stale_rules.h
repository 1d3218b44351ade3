/* A file(GLOB), the environment or a program's output is read only when CMake runs, and a change
 * to it does not make CMake run. A proof does run it then, so a build may pass for us and go on
 * failing for the user. */
#pragma once

#include "prove/build/builder.h"

/* What the user's build tree had before CMake ran again. */
typedef struct OldRules OldRules;

OldRules *old_rules_read(const Builder *builder);
void old_rules_free(OldRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OldRules, old_rules_free)

/* Call this after the first build, with its model. Returns a cause of `report`, not yet among its
 * causes, if the user has to run CMake again; else NULL. Where the user has built nothing yet,
 * other rules may work as well, so they only get a note. */
Cause *stale_rules_find(const OldRules *rules, const Builder *builder, const BuildModel *model,
                        Report *report);

/* Whether one model has an option or a definition that no target of the other has. */
bool stale_rules_flags_differ(const BuildModel *one, const BuildModel *other);
