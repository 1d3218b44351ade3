/* Gate 1: a definition may have the wanted name, and still not be the one that its user declares.
 */
#pragma once

#include "fix/context.h"

void namesakes_set_aside(FixContext *context, Missing *symbol);
