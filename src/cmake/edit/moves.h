/* Edits that move an argument which is there already. */
#pragma once

#include "cmake/edit/calls.h"

typedef enum {
	UNSCOPE_MADE_PUBLIC, /* it was alone under its keyword, which is now PUBLIC */
	UNSCOPE_REMOVED,     /* the caller has to add it to a PUBLIC list */
} Unscoped;

/* Takes argument `at` out of its PRIVATE or INTERFACE list. */
Unscoped argument_unscope(GArray *splices, const CallText *written, unsigned at);
