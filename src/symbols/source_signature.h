/* Whether a declaration as it is written can be the one that a linker's symbol names. */
#pragma once

#include "symbols/name.h"
#include "symbols/source_outline.h"

typedef enum {
	LIKENESS_DIFFERENT, /* surely */
	LIKENESS_POSSIBLE,  /* a typedef, a macro or a template's parameter may make them equal */
	LIKENESS_SAME,
} Likeness;

/* Compares parameters, qualifiers and explicit template arguments; not names. `doubts` (or NULL)
 * gets a new copy of each written type name that would have to be an alias for them to be equal. */
Likeness signature_compare(const Entity *entity, const SymbolName *symbol, GPtrArray *doubts);

/* The same for the parameters of two symbols, whichever linkers printed them. */
Likeness signature_compare_symbols(const SymbolName *a, const SymbolName *b);

/* Whether a call through the C `declaration` suits `definition`. It compares the return type too,
 * and takes no notice of const. `doubts` is as above. */
Likeness signature_compare_prototypes(const Entity *declaration, const Entity *definition,
                                      GPtrArray *doubts);
