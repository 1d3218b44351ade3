/* How the editors hand back an edit, or the reason for having none. */
#pragma once

#include "cmake/edit/edit.h"

/* Takes `tree` and `summary` over. The edit has no targets yet. */
ProjectEdit *project_edit_new(SourceTree *tree, char *summary, const char *file, unsigned line);

/* Sets `error` and returns false. */
bool edit_fail(GError **error, EditProblem problem, const char *format, ...) G_GNUC_PRINTF(3, 4);
