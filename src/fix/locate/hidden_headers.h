/* A new include folder may be searched before an old one, and so change what an #include means. */
#pragma once

#include "fix/context.h"

/* A header of `folder` that would be found in the place of another; or NULL. The folder is for
 * `user`, and for all that depend on `giver`, unless that is NULL. */
const char *hidden_header_find(const FixContext *context, const char *folder, const Target *user,
                               const Target *giver);

bool folder_has_header(const SourceTree *tree, const char *folder, const char *header);
