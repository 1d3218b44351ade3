/* What the text of an argument shows without being evaluated. */
#pragma once

#include "base/base.h"

/* The keywords of target_link_libraries() that set the scope of the items after them. */
#define SCOPE_KEYWORDS "PUBLIC PRIVATE INTERFACE LINK_PUBLIC LINK_PRIVATE LINK_INTERFACE_LIBRARIES"

/* How many generator expressions are open after `text`, when `open` were before it. */
unsigned genex_count_open(const char *text, unsigned open);
