/* What a file's path and headers say of the platform that it is for. */
#pragma once

#include "git/tree.h"

/* A new pattern for one of `words` ("win|win32") as a whole word of a path. */
GRegex *path_word_pattern(const char *words);

/* Above 0 for a file of `system`, below 0 for another's. */
int platform_fit(const char *path, const char *system);

/* Whether the path is another system's, or the file includes such a header before its first #if. */
bool platform_is_foreign(const SourceTree *tree, const char *path, const char *system);
