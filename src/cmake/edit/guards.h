/* Where a command for a target goes that is to run only under a guard (an array of Condition). */
#pragma once

#include "cmake/edit/conditions.h"

/* Whether `written` runs under `guard`, and under no more than that and the target's own
 * conditions. */
bool guard_holds_at(Scripts *scripts, const Project *project, const Target *target,
                    const GPtrArray *guard, const CallText *written);

/* Whether a condition is just about the platform, and the same on both systems. */
bool guard_is_alike_on(const char *text, const char *system, const char *other);

/* Where a new command goes. */
typedef struct {
	CallText after;
	const GPtrArray *new_block; /* the guard, if the project has no block for it yet; else NULL */
} GuardedPlace;

/* The end of the project's own block for `guard`; else a new one, behind the target's links.
 * `declared` is the command that made the target. `guard` may be NULL. */
GuardedPlace guard_find_place(Scripts *scripts, const Project *project, const Target *target,
                              const GPtrArray *guard, const CallText *declared);

/* Writes `commands` there: strings such as "add_dependencies(a b)". */
void guard_write(GArray *splices, const GuardedPlace *place, const GPtrArray *commands);

/* Appends " if WITH_ZIP" to a summary, unless `guard` is NULL. */
void guard_describe(GString *summary, const GPtrArray *guard);
