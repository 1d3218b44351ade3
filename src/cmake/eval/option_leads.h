/* The commands that lead to a goal or bar the way to it, judged from the text alone. */
#pragma once

#include "cmake/eval/evaluate.h"
#include "cmake/syntax/script.h"

typedef struct {
	GPtrArray *scripts;   /* all the CMake files of the tree */
	GHashTable *wanted;   /* of CmakeCommand: it names the goal, or leads to one that does */
	GHashTable *avoided;  /* of CmakeCommand: it undoes a setting that is needed */
	GHashTable *leading;  /* of Script: those with a wanted command */
	GHashTable *setters;  /* of Script: those that give a value to a variable of interest */
	GHashTable *assigned; /* the names whose assignments are marked already */
} Marks;

Marks *marks_new(const SourceTree *tree, GHashTable *script_table, const EvaluateGoal *goal);
void marks_free(Marks *marks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Marks, marks_free)

/* Marks the commands that give a variable that value, or another one. False if nothing is new. */
bool marks_add_assignments(Marks *marks, const char *name, const char *value);

/* Takes an interest in the variable that "VAR=VALUE" sets. Whether that is news to marks_folder. */
bool marks_add_setters(Marks *marks, const char *setting);
/* Whether a leading script or a setter lies in or below a folder of the tree. */
bool marks_folder(const Marks *marks, const char *folder);

/* Whether one of the commands from `first` up to `end` is in `set`. */
bool marks_within(GHashTable *set, const Script *script, unsigned first, unsigned end);
