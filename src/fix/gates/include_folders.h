/* Gate 1 for headers: a file of the right name need not be the one that an #include means. */
#pragma once

#include "fix/context.h"

/* For a pattern: the paths of code that comes from elsewhere. */
#define FOREIGN_PATH "(^|/)(third.?party|3rdparty|vendor|extern(al)?|contrib|deps)(/|$)"

/* Whether its name is one such as "include". */
bool folder_looks_public(const char *folder);
/* In the source tree: one of the build tree says nothing of which headers are public. */
bool library_has_public_folder(const Target *library);
/* Whether the `header` in `folder` is only called like the one that `includer` means, as a vendored
 * library's config.h is. `includer` may be NULL. */
bool include_folder_has_namesake(const FixContext *context, const char *includer,
                                 const char *folder, const char *header);

/* Each returns why the patch must not be written, in the report's pool; NULL if it may. */

/* `target` is to get a folder of the source tree. */
const char *include_folders_bar_folder(const FixContext *context, const Target *target,
                                       const char *folder);
/* `includer` is to read the `header` that CMake writes for the scripts of `folder`. */
const char *include_folders_bar_configured(const FixContext *context, const char *includer,
                                           const char *folder, const char *header);
/* `includer`, a header of `library`, is to find the file `header` through a new folder. */
const char *include_folders_bar_install(const FixContext *context, const Target *library,
                                        const char *includer, const char *header);
