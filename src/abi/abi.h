/* What differs between the exports of two builds, and which binaries that keeps from loading. It
 * compares names, not types or layouts. All symbols here are demangled, and carry "@VERSION" where
 * the other build has the name too. */
#pragma once

#include "abi/release.h"

typedef struct {
	const char *old, *new;
} ChangedSymbol;

/* One library in both builds. `old` or `new` is NULL if it is in only one. */
typedef struct {
	Library *old, *new;
	GPtrArray *removed, *added; /* of const char *, sorted; without those that are in `changed` */
	GPtrArray *changed;   /* of ChangedSymbol: one function or variable with another signature */
	const char *replaced; /* why the new file cannot stand in for the old at all, or NULL */
} Difference;

typedef struct {
	const char *binary;
	GPtrArray *symbols; /* of const char *: what it needs and the new build lacks */
	GPtrArray *why;     /* of const char *: sentences */
} Breakage;

typedef struct {
	Release *old, *new;
	GPtrArray *differences; /* of Difference, for every library */
	GPtrArray *broken;      /* of Breakage */
	GPtrArray *notes;       /* of const char * */
	unsigned users;         /* how many binaries were tried */
	GStringChunk *strings;
} Comparison;

/* `old` and `new` are two shared libraries, or two folders of them. */
Comparison *abi_compare(const char *old, const char *new, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Adds to `broken` if the program or library at `path` would not load with the new build. */
bool abi_try_user(Comparison *comparison, const char *path, GError **error);

/* Whether something that worked with the old build may not with the new. */
bool difference_breaks(const Difference *difference);
bool comparison_breaks(const Comparison *comparison);

const char *comparison_format(Comparison *comparison, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The sorted, distinct names of `symbols` (of BinarySymbol), which `others` (of Library) lack. */
GPtrArray *comparison_name_symbols(Comparison *comparison, const GPtrArray *symbols,
                                   const GPtrArray *others);
