/* Gate 2: the configurations that work today still work. */
#pragma once

#include "fix/context.h"
#include "fix/gates/change.h"

/* The estimates of a view's own tree under other settings, which all its patches share. */
GHashTable *estimates_new(void);

/* What a patch does in the configurations that its conditions lead to. */
typedef struct Survey Survey;

/* It evaluates nothing for a patch that involves no condition. The arguments must outlive it. */
Survey *survey_run(const FixContext *context, GHashTable *estimates, SourceTree *edited,
                   const Change *change);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* How the patch breaks one of them, in the report's pool; NULL if it breaks none. */
const char *survey_harm(const Survey *survey);

/* A new array of Condition that would keep `gain` out of those that it breaks; NULL if it breaks
 * none. */
GPtrArray *survey_guard(const Survey *survey, const Gain *gain);

/* Whether the library that `gain` links has to join its user's export set for one of them. */
bool survey_wants_export(const Survey *survey, const Gain *gain);

/* Fills the candidate's `to_confirm`, and its fix's `checked_in`. */
void survey_record(const Survey *survey, Candidate *candidate);
