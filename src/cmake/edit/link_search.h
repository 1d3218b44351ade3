/* The state of the search that link_places.c describes, and the steps that it is made of. */
#pragma once

#include "cmake/edit/link_places.h"

/* The rank of each sort of place. The lowest is tried first. */
enum {
	RANK_USERS_WORD = 0,        /* the keyword that --wrapper names */
	RANK_FILLED_LIST = 20,      /* a list that is known to hold the target's links */
	RANK_TELLING_VARIABLE = 30, /* a variable that holds a link, and seems to be the target's */
	RANK_GUESSED_KEYWORD = 40,
	RANK_NEW_SCOPE = 60, /* a PRIVATE or PUBLIC that the call lacks so far */
	RANK_LAST_ARGUMENT = 70,
	RANK_ANY_VARIABLE = 75,
	RANK_NEW_COMMAND = 80,
};

/* What is added to a rank. */
enum {
	BONUS_VARIABLE_ALONE = -10,  /* the call's list is nothing but this variable */
	BONUS_SAME_CONDITION = -1,   /* under the if() that the new library is declared under */
	PENALTY_INSIDE_ARGUMENT = 1, /* "a;b" in place of a b */
	PENALTY_BESIDE_JOINED = 2,   /* a b, where the call has "a;b" */
	PENALTY_NOT_PRIVATE = 2,
	PENALTY_OTHER_SORT = 3, /* a library of the project among those from outside, or the reverse */
	PENALTY_MAY_ONLY_ORDER = 4,
	PENALTY_RESPELLED = 5,
	PENALTY_OTHER_FOLDER = 8, /* mostly someone else's addition to the target */
	PENALTY_CONDITION = 100,
	/* For a library from outside, a filled list under an if() still just beats a new command. */
	PENALTY_CONDITION_OUTSIDE = RANK_NEW_COMMAND - RANK_FILLED_LIST - 1,
};

typedef struct {
	const ProjectView *view;
	Scripts *scripts;
	const Target *target;
	const Target *library; /* the one to add; NULL for one from outside */
	const char *item;      /* its name in this project; or NULL */
	bool passed_on, last;
	const GPtrArray *guard; /* of Condition; or NULL */
	GArray *places;

	/* These describe where the search is now, and go into each place that it adds. */
	int penalty;
	bool in_variable; /* a variable's own list is not followed into further variables */
	Respelling respelling;
} LinkSearch;

/* link_lists.c */

/* A place that is found twice keeps the better rank. */
void places_add(LinkSearch *search, LinkPlaceKind kind, const char *path, ArgumentList list,
                const char *name, int rank);
ArgumentList arguments_of(const CallText *written, unsigned first, unsigned end);
ArgumentList whole_command(const CallText *written);
/* The link of the target that `word` stands for. Where that is not its name, the list is of use
 * only if the new library can be written in the same way, which `respelling` then holds. */
const Item *places_find_link(const LinkSearch *search, const char *word, Respelling *respelling);
/* A library such as GL or X11 looks like a keyword, and ends no list. */
ArgumentList places_extend_list(const LinkSearch *search, ArgumentList list);
/* A list under if(WIN32) suits a system library, but not one that every platform needs. */
int places_condition_penalty(LinkSearch *search, const CallText *written);
/* The argument that names the variable which a set() or list(APPEND) fills; -1 for the rest. */
int command_filled_variable(const CmakeCommand *command);
/* The commands that fill `variable`, in `path`. */
void places_add_variable(LinkSearch *search, const char *path, const char *variable, int rank);
/* The list itself and, where it is nothing but a variable, the commands that fill that. */
void places_add_list(LinkSearch *search, const char *path, ArgumentList list, const char *name,
                     int rank);
bool places_scope_suits(const LinkSearch *search, const char *scope);
const char *places_wanted_scope(const LinkSearch *search);
/* The lists after PRIVATE and its kin; false if the command has none of those words. */
bool places_add_scoped(LinkSearch *search, const CallText *written, const char *name, int rank);

/* link_command.c */

/* After the call that made the target, or after the loop that holds that call. */
void places_add_new_command(LinkSearch *search);
