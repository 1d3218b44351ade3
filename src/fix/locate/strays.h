/* A stray is a definition that nothing declares. It may have been meant for a declaration that
 * nothing defines: it then lacks a `Class::`, or still has a name from before a rename.
 *
 * These functions return new arrays of SourceMatch, of which the file, line, outline and entity are
 * set. Both sides of a pair always have one type. */
#pragma once

#include "fix/context.h"

typedef enum {
	STRAY_LACKS_SCOPE,
	STRAY_HAS_OTHER_NAME,
} StrayKind;

SourceMatch match_of_entity(const char *file, const Outline *outline, const Entity *entity);

/* The strays that may be meant for `declaration`, in the files that see it among `files`. */
GArray *strays_find(const FixContext *context, const SourceMatch *declaration, StrayKind kind,
                    const GPtrArray *files);

/* The declarations without a definition that `definition` may be meant for; none unless it is a
 * stray. */
GArray *strays_find_declarations(const FixContext *context, const SourceMatch *definition,
                                 StrayKind kind);

/* Whether any code may reach the stray as it is written now. */
bool stray_is_used(const FixContext *context, const SourceMatch *stray,
                   const SourceMatch *declaration);
