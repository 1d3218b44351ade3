/* Headers of the project that a file can do without, and then means something else. */
#pragma once

#include "fix/code/cures.h"

typedef enum {
	WRAPPER_NONE,     /* the header that declares the name is still needed */
	WRAPPER_INCLUDED, /* the repair now includes one that brings it */
	WRAPPER_IN_DOUBT, /* the repair is vetoed */
} WrapperChoice;

/* `header` declares the name: a path of the tree, or with `is_standard` a name such as "errno.h".
 */
WrapperChoice wrapper_choose(Repair *repair, const NameUse *use, const char *header,
                             bool is_standard);

/* Whether a recent change took an #include out of the file, which had that word already. */
bool include_was_lost(Repair *repair, const CodeFile *file, const Token *word);

/* The header that sets a macro which `condition` asks for, if the file lacks it and the project
 * does use it; else NULL. */
const char *header_with_unseen_setting(Repair *repair, const CodeFile *file, const char *condition);
