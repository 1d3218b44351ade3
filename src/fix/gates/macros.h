/* Gate 2: what decides a macro that an #if asks about? */
#pragma once

#include "cmake/edit/edit.h"
#include "fix/context.h"
#include "symbols/source_guards.h"

/* A macro that an #if asks about. */
typedef struct {
	char *name;
	unsigned accepts; /* as in MacroQuestion; 0 unless it is compared with a known number */
	gint64 bound;
} AskedMacro;

GPtrArray *asked_macros_new(void);

/* Appends to such an array the macros that the #if lines around `place` ask about, and those that
 * decide them in the headers of `file`. */
void macros_find_around(GPtrArray *macros, const FixContext *context, const char *file,
                        GBytes *text, const char *place);

bool macro_tells_platform(const char *macro);

/* A target that compiles a file, in the present configuration. */
typedef struct {
	const Project *project;
	const Project *estimate; /* the evaluator's, which alone has flags and templates; or NULL */
	const Target *target;
} Compilation;

/* Adds the Conditions under which the build gives the macro its present state. */
void macro_add_conditions(GPtrArray *conditions, ConditionReader *reader,
                          const Compilation *present, const AskedMacro *asked);

/* Whether it is sure that the #if lines around `place` leave it out in the model `other`, which
 * must have the target. */
bool macros_leave_out(const FixContext *context, const Compilation *present, const Project *other,
                      const char *file, GBytes *text, const char *place);

/* Whether the definition is of `macro`, with whatever value. */
bool definition_is_of(const Item *definition, const char *macro);
/* Whether one of the Items is `text`, value and all. */
bool definitions_have(const GPtrArray *definitions, const char *text);
