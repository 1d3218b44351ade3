/* A C name carries no types, so with C linkage a call through a wrong declaration would link. */
#pragma once

#include "fix/context.h"

/* The declaration that the callers see, if the definition has other types; else NULL. */
const SourceMatch *prototype_contradicted(const FixContext *context, const Missing *symbol,
                                          const SourceMatch *definition);
/* If there is such a declaration, this takes the symbol, explains it and returns true. */
bool prototype_take_mismatch(FixContext *context, Missing *symbol, const SourceMatch *definition);
