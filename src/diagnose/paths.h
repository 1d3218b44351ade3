/* What the paths in a log give away. They may have slashes of either kind. */
#pragma once

#include "finding/report.h"

const char *log_path_name(const char *path);
/* A copy in the report's pool, with forward slashes. NULL stays NULL. */
const char *log_path_keep(Report *report, const char *path);
bool log_path_is_source(const char *path);
bool log_path_is_object(const char *path);
/* A file of the compiler, the system, or a package that is installed, fetched or vendored. */
bool log_path_is_outside(const char *path);
/* Whether `object` could have been compiled from the source file named `unit`. */
bool log_object_matches_unit(const char *object, const char *unit);

/* "src/CMakeFiles/net.dir/conn.c.o", "lib/libnet.so.2" and "net.exe" give "net". NULL if the path
 * names no target. */
char *log_target_of_output(const char *path);
