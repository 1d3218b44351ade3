/* Whose a cause is: the change's, its base's, the machine's, or nobody's that we can name. */
#pragma once

#include "history/streak.h"

typedef enum {
	STANDING_UNKNOWN,
	STANDING_NEW,
	STANDING_ONGOING,
	STANDING_ON_BASE,
	STANDING_FLAKY,
	STANDING_MACHINE,
} Standing;

typedef enum {
	BLAME_NONE, /* a break of the main branch, which has no base to be told from */
	BLAME_UNKNOWN,
	BLAME_THIS_CHANGE,
	BLAME_BASE,
	BLAME_FLAKY,
	BLAME_MACHINE,
} Blame;

/* NULL for BLAME_NONE. */
const char *blame_name(Blame blame);

/* The story of a cause, or of those symbols of a link error that share one. */
typedef struct {
	GPtrArray *symbols; /* as the log spells them; empty for a cause of another sort */
	Standing standing;
	Blame blame;
	/* With BLAME_BASE, that branch, and the trails are its own. With BLAME_FLAKY, the main branch
	 * if it is from there that the cause is known to be flaky. Otherwise NULL. */
	const char *base;
	Trail back,
		on; /* `back.bad` is the first bad commit. All NULL if it is flaky or the machine's */
} Streak;

/* Of Streak, and never empty. The first stands for the whole cause: the change's own part if it has
 * one, and else the oldest. The caller frees the array. */
GPtrArray *blame_parts(CommitGraph *graph, const Sighting *sighting);
