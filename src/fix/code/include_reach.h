/* How a file can include one of the project's headers. */
#pragma once

#include "fix/code/repair.h"

/* From the worst to the best. */
typedef enum {
	REACH_NONE,
	REACH_BY_LINK, /* a library that is not linked passes its folder on */
	REACH_BY_DOTS, /* "../util/round.h" */
	REACH_AS_IT_IS,
} Reach;

/* A new array of const char *, in the order in which the compiler searches them. */
GPtrArray *include_folders(const Repair *repair, const CodeFile *file);

/* Unless `spelled` is NULL or there is no way, it gets new text with the quotes or brackets. */
Reach include_reach(Repair *repair, const CodeFile *file, const char *header, char **spelled);

/* The same for a file of `target` (or NULL) that needs the header in any case: where no include
 * folder leads to it, this is the way from the file's own folder. */
char *include_spelling(FixContext *context, const Target *target, const char *path,
                       const char *header);

/* Whether the failed target has the code that belongs to the header, if there is any. */
bool include_is_linked(Repair *repair, const char *header);
/* Why the failed target must not have that header, in the report's pool; NULL if it may. */
const char *include_is_barred(Repair *repair, const CodeFile *file, const char *header);
/* Notes that the build will next miss the header, which `file` includes as `spelled`. */
void include_expect_missing(Repair *repair, const CodeFile *file, const char *spelled);
