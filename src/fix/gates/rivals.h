/* Gate 1: several files define the symbol, and each would link. */
#pragma once

#include "fix/context.h"

/* A library whose users choose between the real provider and a double gets neither. The failed
 * programs then become the symbol's users. */
void rivals_leave_choice_to_programs(FixContext *context, Missing *symbol);

/* A weak default gives way to a library's strong definition. If that library is the choice of other
 * targets, either may be meant: the symbol is then taken, and both are shown. */
void rivals_weigh_defaults(FixContext *context, Missing *symbol);

/* Sets aside the definitions that a better one outranks. */
void rivals_set_aside(FixContext *context, Missing *symbol);

/* A row of the table in fix.c. Where two readings remain, it takes the symbol and shows both. */
void rivals_explain(FixContext *context);

/* The same for two files that no library compiles. False, with nothing done, if they read alike. */
bool rivals_explain_files(FixContext *context, Missing *symbol, const SourceMatch *one,
                          const SourceMatch *other);

/* Why a library must not get the file: one of its programs has chosen another definition, which the
 * file could displace. It is in the report's pool; NULL if the library may. */
const char *rivals_bar_file(const FixContext *context, const Target *library, const char *file);
