#pragma once

#include "symbols/source_lexer.h"

/* The macros that the #if lines open at `place` ask about, as new strings. One that has to be unset
 * for the place to be compiled has a "!" before it. */
GPtrArray *source_guards(GBytes *file, const char *place);

typedef enum {
	TRUTH_NO,
	TRUTH_UNKNOWN,
	TRUTH_YES,
} Truth;

/* The outcomes that a comparison accepts, as bits: ">=" is ORDER_SAME | ORDER_ABOVE. */
enum {
	ORDER_BELOW = 1,
	ORDER_SAME = 2,
	ORDER_ABOVE = 4,
	ORDER_ANY = 7
};

/* What an #if asks of one macro. */
typedef struct {
	const char *name;
	const char *compared; /* a number or a macro; NULL asks whether it is defined, and not as 0 */
	unsigned accepts;
} MacroQuestion;

typedef Truth MacroLookup(const MacroQuestion *question, void *data);

/* Whether the #if lines around `place` let it be compiled. It asks about every macro in them. */
Truth source_is_compiled(GBytes *file, const char *place, MacroLookup *lookup, void *data);

/* Whether the token is an #if or #elif line, of any form, that names the macro. */
bool directive_asks_about(const Token *directive, const char *macro);
/* Whether the file has such a line. */
bool source_asks_about(GBytes *file, const char *macro);
