/* What the fixers share while they work on one cause.
 *
 * For undefined symbols, locate.c first finds who uses and who defines each. The fixers then run in
 * turn: each takes the symbols that it can account for, and adds candidates or an explanation. */
#pragma once

#include "fix/candidate.h"
#include "symbols/known.h"
#include "symbols/source_index.h"
#include "symbols/source_unit.h"

/* A target that defines a missing symbol. */
typedef struct {
	const Target *target;
	const SourceMatch *source; /* NULL when no C or C++ text shows the definition */
	const char *hint;          /* then a file that points to it, or NULL */
	bool in_binary;            /* its built artifact has it */
	bool weak;
	bool hidden; /* the artifact has it, and does not export it */
} Definer;

typedef struct {
	const char *name;    /* as in Cause.symbols */
	const char *mangled; /* or NULL */
	SymbolName *parsed;
	GPtrArray *references;     /* of Reference: what the log says of it */
	GPtrArray *users;          /* of Target: those whose own objects make the reference */
	GPtrArray *user_files;     /* of const char *: their source files that make it, where known */
	GPtrArray *matches;        /* of SourceMatch: all that the sources show of it */
	GPtrArray *definers;       /* of Definer */
	const KnownLibrary *known; /* or NULL */
	bool accounted;            /* a fixer has taken it */
} Missing;

typedef struct {
	const ProjectView *view;
	Report *report;
	Cause *cause;
	GPtrArray *failed;     /* of Target: those that the log blames; it may be empty */
	GPtrArray *reach;      /* of Target: those, and all on their link lines */
	GHashTable *linked;    /* the set of those that every failed target is, or links */
	GPtrArray *missing;    /* of Missing: undefined symbols, or headers that are not found */
	GPtrArray *candidates; /* of Candidate, best first */
	guint rivals;          /* how many of them are from the first fixer that had any */
	GPtrArray *left_over;  /* of const char *: the symbols that later fixers have patches for */
	GPtrArray *prebuilt;   /* of KnownLibrary: those that are in no table */
	SourceIndex *sources;
	SourceUnits *units;
	struct Headers *headers;
	GHashTable *owners;   /* source file to an array of the Targets that compile it */
	GHashTable *binaries; /* path to Binary */
	bool concluded;
	guint unsearched; /* libraries that were not built, so that only their sources were searched */
} FixContext;

FixContext *context_new(const ProjectView *view, Report *report, Cause *cause);
void context_free(FixContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FixContext, context_free)

/* Appends to `missing`, with nothing known but the name, which must outlive the context. */
Missing *context_add_missing(FixContext *context, const char *name);
/* Gives the symbol's Definer for `target` if it has one already. */
Definer *missing_add_definer(Missing *symbol, const Target *target, const SourceMatch *source);

/* Fills `missing` with `names`, which must outlive the context. */
void context_locate(FixContext *context, const GPtrArray *names);
/* For symbols without a definer: follows hints, and builds more libraries within the view's
 * budget. */
void context_search_further(FixContext *context);

/* A new array of the Missing that no fixer has taken. */
GPtrArray *context_unaccounted(const FixContext *context);
/* The first of a symbol's matches of that kind, or NULL. */
const SourceMatch *missing_match(const Missing *symbol, MatchKind kind);
/* The name to look for in a binary. */
const char *missing_link_name(const Missing *symbol);
/* Whether a binary or a definition shows the symbol there, and not just a hint. */
bool definer_is_sure(const Definer *definer);
/* Whether a library is such a definer. */
bool missing_has_library(const Missing *symbol);

const char *context_failed_name(const FixContext *context);

/* Appends a candidate for `edited`, and returns it for its evidence, site and targets. */
Candidate *context_add_candidate(FixContext *context, SourceTree *edited, const char *summary, ...)
	G_GNUC_PRINTF(3, 4);

/* Takes `candidate` over. False, and it is freed, if an earlier one has the same patch. */
bool context_take_candidate(FixContext *context, Candidate *candidate);

/* Gives the cause its reason, title and advice, unless an earlier fixer did. Copies the texts;
 * NULL keeps the log's. */
void context_conclude(FixContext *context, Reason reason, const char *title, const char *advice);

/* Marks `symbol` as accounted for, and lists it under the provider `name`, found at `where`. */
void context_account(FixContext *context, Missing *symbol, const char *name, const char *where);

/* A Site with the text of that line in the view's tree. */
Site *context_site(FixContext *context, const char *file, unsigned line);

/* The tree's file for a path in the log, which may be another machine's; NULL if there is none. */
const char *context_find_file(const FixContext *context, const char *logged);

/* The Targets that compile `file`; empty if none does. */
const GPtrArray *context_owners(const FixContext *context, const char *file);

/* Whether `library` is on the link line of every failed target. */
bool context_is_linked(const FixContext *context, const Target *library);

/* The Binary of a built target; NULL if it is not built. It belongs to the context. */
struct Binary *context_binary(FixContext *context, const Target *target);
/* The same for any file; `path` must outlive the context. */
struct Binary *context_open_binary(FixContext *context, const char *path);
