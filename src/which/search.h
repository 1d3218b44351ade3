/* Finds the targets that define a symbol: in their binaries, or where those are not built, in
 * their sources. */
#pragma once

#include "cmake/tree/inventory.h"
#include "git/tree.h"

typedef struct {
	const TargetFiles *target_files; /* NULL for a source file that no target compiles */
	const char *symbol;              /* readable */
	const char *mangled;             /* NULL when only the source shows it */
	const char *file;   /* a library, an object, or a source file from the tree's top */
	const char *member; /* of an archive, or NULL */
	unsigned line;      /* in a source file */
	bool weak, hidden;
} Definition;

typedef struct {
	GPtrArray *definitions; /* of Definition; strong and exported ones first */
	GPtrArray
		*near_misses;     /* likewise: other overloads or scopes, and sources that are not in use */
	GPtrArray *not_built; /* of const char *: names of holders whose binaries were not searched */
	GPtrArray *unreadable; /* of const char *: why a file that is there could not be read */
	unsigned searched;     /* how many holders were */
	GStringChunk *strings;
} SymbolSearch;

/* Opens the sources, or gives NULL. It is called only if the binaries leave a doubt. */
typedef SourceTree *(*OpenSources)(const void *data);

/* `symbol` is mangled, readable as a linker prints it, or a qualified name for all its overloads.
 * The result borrows from `holders`. */
SymbolSearch *search_definitions(const GPtrArray *targets, const char *symbol,
                                 OpenSources open_sources, const void *data,
                                 const char *cache_folder);
void search_free(SymbolSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolSearch, search_free)
