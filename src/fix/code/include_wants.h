/* The includes that a repair asks for. Each is added once, and only if no other brings it. */
#pragma once

#include "fix/code/include_place.h"
#include "fix/code/repair.h"

/* Asks for `spelled`, with its quotes or brackets, for the sake of the token `use`. `path` is the
 * header's in the tree, or NULL. */
WantedInclude *include_want(Repair *repair, const CodeFile *file, const Token *use,
                            const char *spelled, const char *path, Availability availability);
/* Whether a header of the project that `file` is to gain, or one that it includes, has the word. */
bool include_brings_word(Repair *repair, const CodeFile *file, const char *word);
/* Whether the file at `path`, or a header that it includes, has an #include of `header`. */
bool include_is_in_unit(const Repair *repair, const char *path, const char *header);
void wanted_include_free(void *wanted);
/* Turns all that was asked for into changes. */
void include_place_all(Repair *repair);
