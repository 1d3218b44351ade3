/* The commands that lead to a goal (a target or a source file) or that keep a run from it, judged
 * from the text of the CMake files alone. option_leads.c has a worked case. */
#pragma once

#include "cmake/eval/evaluate.h"
#include "cmake/syntax/script.h"

typedef struct {
	GPtrArray *scripts;   /* all the CMake files of the tree */
	GHashTable *wanted;   /* of CmakeCommand: it names the goal, or leads to one that does */
	GHashTable *avoided;  /* of CmakeCommand: it undoes a setting that is needed */
	GHashTable *leading;  /* of Script: those with a wanted command */
	GHashTable *setters;  /* of Script: those that give a value to a variable of interest */
	GHashTable *assigned; /* the variables that leads_add_assignments() has dealt with */
} OptionLeads;

OptionLeads *leads_new(const SourceTree *tree, GHashTable *script_table, const EvaluateGoal *goal);
void leads_free(OptionLeads *leads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OptionLeads, leads_free)

/* For a variable that must have `value`: the commands that may give it that value become wanted,
 * and those that give it the opposite become avoided. False if the variable has no such commands,
 * or was dealt with before. */
bool leads_add_assignments(OptionLeads *leads, const char *name, const char *value);

/* Adds the scripts that set the variable of "VAR=VALUE" to `setters`. Returns whether one of them
 * is the CMakeLists.txt of a folder that leads_need_folder() has so far refused. */
bool leads_add_setters(OptionLeads *leads, const char *setting);
/* Whether a pruned run must enter a folder of the tree: a leading script or a setter lies in it or
 * below it. */
bool leads_need_folder(const OptionLeads *leads, const char *folder);

/* Whether one of the commands from `first` up to `end` is in `set`. */
bool leads_within(GHashTable *set, const Script *script, unsigned first, unsigned end);
