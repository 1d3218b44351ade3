/* Gate 2: under which conditions is the code compiled that needs a new link or source? */
#pragma once

#include "cmake/edit/edit.h"
#include "fix/context.h"
#include "fix/gates/change.h"

typedef struct Uses Uses;

/* The places where the gain's user names what the gain brings. `present` is the gain's model. */
Uses *uses_find(const FixContext *context, const Project *present, const Gain *gain);
void uses_free(Uses *uses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Uses, uses_free)

/* The table's row for what the gain links; or NULL. */
const KnownLibrary *uses_library(const Uses *uses);
/* The other files that define what the gain's file does. */
const GPtrArray *uses_rival_files(const Uses *uses);

/* Whether `source` is a source that includes another one, `file`, as an amalgamation does. */
bool uses_file_includes(const FixContext *context, const char *source, const char *file);

/* Whether an #if around them asks for the platform. */
bool uses_ask_for_platform(const Uses *uses);
/* Whether any #if is around them. Only then is an `estimate` needed: the evaluator's model of the
 * present configuration, which may be NULL. */
bool uses_ask_about_macros(const Uses *uses);
/* A new array of the Conditions that decide the other macros around them, and their files. */
GPtrArray *uses_conditions(const Uses *uses, ConditionReader *reader, const Project *estimate);

/* Whether it is sure that none of them is compiled in the model `other`. */
bool uses_are_left_out(const Uses *uses, const Project *estimate, const Project *other);
