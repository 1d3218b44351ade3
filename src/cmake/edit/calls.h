/* A tree's CMake files, parsed when first asked for, and the way from a Call to its text. */
#pragma once

#include "cmake/syntax/script.h"
#include "cmake/syntax/splice.h"
#include "project/project.h"

typedef struct Scripts Scripts;

Scripts *scripts_open(SourceTree *tree);
void scripts_free(Scripts *scripts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scripts, scripts_free)

/* A command as it is written. */
typedef struct {
	const char *path;
	const CmakeFile *file;
	const CmakeCommand *command;
} CallText;

/* NULL for a file outside the tree. */
const CmakeFile *scripts_get(Scripts *scripts, const char *path);
bool scripts_find(Scripts *scripts, const Call *call, CallText *written);
/* A new array of CallText: the tree's commands whose first argument is `word`. */
GArray *scripts_starting_with(Scripts *scripts, const char *word);
SourceTree *scripts_apply(Scripts *scripts, const GArray *splices);

/* The if, foreach, while, function or macro around `command`; NULL at the top of the file. */
const CmakeCommand *block_around(const CmakeFile *file, const CmakeCommand *command);
/* The command that closes `opener`; the file's last if nothing does. */
const CmakeCommand *block_end(const CmakeFile *file, const CmakeCommand *opener);
/* The outermost loop, or the innermost function or macro, around a command; NULL without. */
const CmakeCommand *loop_around(const CallText *written);
const CmakeCommand *definition_around(const CallText *written);

/* The NAME of an argument that is just ${NAME}; else NULL. */
char *variable_of(const CmakeArgument *argument);

/* Whether a frame leads into another file, and so belongs to no target's declaration. */
bool call_enters_file(const Call *frame);
/* Whether a command is written for `target` alone. A line in a wrapper's body or in a loop stands
 * for other targets too, now or later. */
bool call_is_for_target(const CallText *written, const Target *target);
/* The innermost frame of `call`'s stack that is written for `target` alone; false if it has none.
 */
bool call_own_frame(Scripts *scripts, const Call *call, const Target *target, CallText *written);
/* The index of the argument of `written` that gave `link`; -1 if that cannot be told. */
int call_argument_of(const CallText *written, const Item *link);
