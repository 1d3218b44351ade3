/* Gate 1: test doubles that neither a name nor a folder gives away. */
#pragma once

#include "fix/context.h"

/* Why the definition only stands in for the real one in tests, in the report's pool; NULL if it may
 * be the real one. `product` is a user of the symbol that is no test. */
const char *doubles_bar_definition(const FixContext *context, const Missing *symbol,
                                   const Target *product, const SourceMatch *match);
