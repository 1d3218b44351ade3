/* A library's headers may have several export macros, and each does more than export. */
#pragma once

#include "fix/fixers/export_macro.h"

/* Whether the macro `text`, as `file` sees it, would build here and be wrong for a new symbol: it
 * deprecates, exports only for tests, or imports unless another library is being compiled. */
bool export_macro_is_unfit(const ExportScope *scope, const char *file, const char *text);
