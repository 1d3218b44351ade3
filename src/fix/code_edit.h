/* Small changes to C and C++ files, gathered by their places in the unedited text. */
#pragma once

#include "fix/context.h"

typedef struct CodeEdit CodeEdit;

CodeEdit *code_edit_new(void);
void code_edit_free(CodeEdit *edit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeEdit, code_edit_free)

/* `place` is in the text of `outline`, the outline of `file`. A "\n" in `text` becomes the file's
 * own line end. The same change, asked for twice, is made once; then these return false. */
bool code_edit_replace(CodeEdit *edit, const char *file, const Outline *outline, const char *place,
                       size_t length, const char *text);
bool code_edit_insert(CodeEdit *edit, const char *file, const Outline *outline, const char *place,
                      const char *text);

/* Adds a candidate with the changes, sited at the first of them. NULL if there are none, or if the
 * context has the same patch already. */
Candidate *code_edit_propose(const CodeEdit *edit, FixContext *context, const char *summary);

/* The start of the line that holds `place`, or of the comments just above that line. */
const char *code_start_of_lines(const Outline *outline, const char *place);
/* The start of the next line; a comment that opens on this one is passed. */
const char *code_next_line(const Outline *outline, const char *place);
