/* For missing_header.c: a linked library has the header in a PRIVATE include folder. */
#pragma once

#include "fix/context.h"

/* `includer` is NULL if it is not in the tree. */
void private_folder_propose(FixContext *context, const Target *library, const Item *folder,
                            const char *includer, const char *header);
