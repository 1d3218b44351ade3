/* A name for a fault that holds in another run: it takes no folder, line number or translated
 * word, and does not depend on the order of the messages. */
#pragma once

#include "diagnose/group.h"

/* What tells this message from others of its kind. */
char *fingerprint_essence(Kind kind, const Diagnostic *diagnostic);

/* The same for a symbol, whichever linker spelled it. */
char *fingerprint_symbol_essence(const char *symbol);

/* Sixteen hexadecimal digits. `cause` has its symbols and excerpt already. */
char *fingerprint_make(const Fault *fault, const Cause *cause);
