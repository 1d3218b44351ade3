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
