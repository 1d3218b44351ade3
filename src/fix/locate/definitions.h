/* Who uses each undefined symbol, and who defines it? */
#pragma once

#include "fix/context.h"

/* Adds a Missing for each of `names`, which must outlive the context, with all that the sources and
 * the libraries that are built already show of it. */
void locate_symbols(FixContext *context, const GPtrArray *names);

/* The same for the symbols of the cause. */
void locate_undefined_symbols(FixContext *context);

/* For symbols without a definer: follows hints, and builds more libraries within the view's
 * budget. */
void locate_further(FixContext *context);
