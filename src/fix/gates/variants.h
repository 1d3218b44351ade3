/* Gate 1: one source may make several libraries, whose macros make it do different things. */
#pragma once

#include "fix/context.h"

/* A new array of the libraries that compile `definition`, if it differs among them and nothing says
 * which the user means; else NULL. */
GPtrArray *variants_find(const FixContext *context, const Missing *symbol,
                         const SourceMatch *definition);
