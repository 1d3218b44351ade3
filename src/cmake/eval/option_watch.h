/* Watches a run for the if()s that keep it from a goal, and proposes settings that change them. */
#pragma once

#include "cmake/eval/interpreter.h"
#include "cmake/eval/option_leads.h"

struct OptionWatch {
	const OptionLeads *leads;
	GPtrArray *settings; /* collects new "VAR=VALUE" strings, one for each variable */
	GPtrArray *derived;  /* likewise, for variables that the project sets and no -D can */
	GHashTable *tried;   /* of CmakeCommand: each if() is solved once in a run */
	const Frame *wanted; /* the wanted command that is running, such as a wrapper */
	bool pruned;         /* the run enters only the folders that leads_need_folder() accepts */
};

/* The interpreter calls these around each plain command, and when an if() has chosen `taken`. */
void watch_enter(Evaluator *ev);
void watch_leave(Evaluator *ev);
void watch_branch(Evaluator *ev, const Body *body, unsigned index, unsigned taken);
