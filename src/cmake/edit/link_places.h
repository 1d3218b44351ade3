/* The places where a target's link list might be written, likeliest first. They are guesses:
 * link_edit.c tries each. */
#pragma once

#include "fix/fix.h"
#include "cmake/edit/respelling.h"
#include "cmake/edit/calls.h"

typedef enum {
	SPOT_LIST,    /* among some arguments */
	SPOT_JOINED,  /* inside one argument, as in "a;b" */
	SPOT_KEYWORD, /* under a keyword that the call lacks so far */
	SPOT_COMMAND, /* in a new target_link_libraries after the command */
} SpotKind;

typedef struct {
	SpotKind kind;
	const char *path;
	ArgumentList list; /* for the last two kinds, only its file and command count */
	char *name;        /* the list's keyword or variable, or the new command's scope; or NULL */
	Respelling respelling;
	int rank; /* the lower, the likelier */
	const char
		*target_word; /* for a new command: the name, or a spelling such as ${PROJECT_NAME} */
} Spot;

/* A new array of Spot. `library` is the first that is to be added; NULL for an outside one. */
GArray *spots_find(const Workbench *bench, Scripts *scripts, const Target *target,
                   const Target *library, bool passed_on);

/* The frame of `call`'s stack that is written for `target` alone; false if it has none. */
bool spots_own_frame(Scripts *scripts, const Call *call, const Target *target, Written *written);

/* The index of the argument of `written` that gave `link`; -1 if that cannot be told. */
int spots_argument_of(const Written *written, const Item *link);
