/* CMake's generator expressions, such as $<$<CONFIG:Debug>:checks>, as the build tree sees them. */
#pragma once

#include "project/project.h"

typedef struct {
	const Project *project; /* gives the system, the configuration, targets and their properties */
	const Target *target;   /* whose item this is; may be NULL */
	const char *compiler;   /* CMAKE_<LANG>_COMPILER_ID; NULL for "GNU" */
	const char *compiler_version; /* NULL for one newer than any that is asked for */
	GPtrArray *unknown; /* collects, as new strings, the names of unknown expressions; or NULL */
	bool for_compiling; /* $<LINK_ONLY:x> gives nothing */
} GenexContext;

/* Returns new text, which may be a list (see value.h). An expression may span list items, so join
 * a call's arguments with ';' first. $<TARGET_OBJECTS:x> comes back as it is, with x evaluated.
 * $<LINK_ONLY:x> and $<LINK_LIBRARY:feature,x> give x, a test of the language is true for C++ and
 * C, and an unknown expression gives nothing. So does the rest of a text past the limits of nesting
 * and size. */
char *genex_evaluate(const char *text, const GenexContext *context);

/* A property as CMake spells it, those that the model keeps elsewhere (TYPE, SOURCES...) included.
 * Returns new text, or NULL when it is not set. */
char *genex_target_property(const Target *target, const char *name);
/* The Items behind SOURCES, LINK_LIBRARIES, INCLUDE_DIRECTORIES, COMPILE_DEFINITIONS or their
 * INTERFACE_ twins; NULL for any other property. */
GPtrArray *genex_property_items(const Target *target, const char *name);
