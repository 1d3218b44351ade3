#pragma once

#include "finding/report.h"

/* For the report's load-symbol causes, names the commit that brought the symbol into a library or
 * took it out, and the tags and branches that have that commit. `revision` may be NULL for HEAD.
 * Adds nothing where `repository` is none, or its history shows no such change. */
void fix_explain_load_symbols(Report *report, const char *repository, const char *revision,
                              const char *cache_folder);
