/* How each kind of fault is weighed, grouped and told. */
#pragma once

#include "diagnose/diagnostic.h"

/* Within a step, the heaviest diagnostics are the causes and the others follow from them. */
typedef enum {
	WEIGHT_ECHO,    /* only says that something failed */
	WEIGHT_HINT,    /* looks like an error */
	WEIGHT_VAGUE,   /* names the tool that failed, and may wrap a better reason */
	WEIGHT_SUSPECT, /* a known message that is harmless unless a failure follows */
	WEIGHT_EFFECT,  /* an undefined symbol can bring it about */
	WEIGHT_PLAIN,   /* an ordinary error */
	WEIGHT_MISSING, /* something that the command needs is not there */
	WEIGHT_UNFIT,   /* a binary or toolchain does not fit, a download failed, or time ran out */
	WEIGHT_MACHINE, /* the machine failed, and not the code */
	WEIGHT_TEAM,    /* a team's own rule names it */
} Weight;

typedef enum {
	SCOPE_STEP,    /* one cause for a step, shared with steps that have the same */
	SCOPE_SUBJECT, /* one cause for each subject */
	SCOPE_LOG,     /* one cause for the whole log */
} MergeScope;

typedef struct {
	Weight weight;
	MergeScope scope;
	const char *title, *advice; /* for diagnostic_fill(), where the rule has none */
	const char *outside_advice; /* for an error in a file that is not the project's, or NULL */
} KindTraits;

const KindTraits *kind_traits(Kind kind);
Weight diagnostic_weight(const Diagnostic *diagnostic);
