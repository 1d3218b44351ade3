#pragma once

#include "fix/context.h"

/* Fills each missing symbol's `references`, `users` and `user_files`. */
void users_find(FixContext *context);

/* Whether a file of the tree has `word`, and not just as a part of a longer name. */
bool file_has_word(const SourceTree *tree, const char *path, const char *word);
