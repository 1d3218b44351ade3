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
} OptionLeads;

OptionLeads *leads_new(const SourceTree *tree, GHashTable *script_table, const EvaluateGoal *goal);
void leads_free(OptionLeads *leads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OptionLeads, leads_free)

/* OptionLeads the commands that give a variable that value, or another one. False if nothing is
 * new. */
bool leads_add_assignments(OptionLeads *leads, const char *name, const char *value);

/* Takes an interest in the variable that "VAR=VALUE" sets. Whether that is news to leads_folder. */
bool leads_add_setters(OptionLeads *leads, const char *setting);
/* Whether a leading script or a setter lies in or below a folder of the tree. */
bool leads_folder(const OptionLeads *leads, const char *folder);

/* Whether one of the commands from `first` up to `end` is in `set`. */
bool leads_within(GHashTable *set, const Script *script, unsigned first, unsigned end);
