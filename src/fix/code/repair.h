/* One patch for all the errors of a cause. Each cure looks at one error, and adds its changes. */
#pragma once

#include "diagnose/complaint.h"
#include "fix/code/code_file.h"
#include "fix/code_edit.h"

typedef struct {
	FixContext *context;
	const Target *user; /* the failed target; NULL if the model lacks it */
	CodeEdit *edit;
	GPtrArray *includes;   /* of WantedInclude: not yet among the changes */
	GPtrArray *follow_ups; /* of Cause: what will fail next, unless the patch cures it too */

	/* Only while this is set does repair_conclude() speak: later errors follow from the first. */
	bool at_first_error;

	bool is_vetoed;

	GHashTable *files, *earlier_files, *renames;
	GPtrArray *guards, *summaries, *evidence;
} Repair;

/* A compiler's message, at its place in today's text. */
typedef struct {
	const Site *site;
	const Complaint *complaint;
	const CodeFile *file;
	unsigned line;
	const Token *at;    /* the token at its column, or else the first of its line */
	const Token *token; /* the one that it names, if that line has it; else NULL */
	const char *name;   /* or NULL */
} CodeError;

Repair *repair_new(FixContext *context);
void repair_free(Repair *repair);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repair, repair_free)

/* It belongs to the repair. NULL for a file that cannot be read. */
const CodeFile *repair_file(Repair *repair, const char *path);

/* A file as it was before one of its recent changes. */
typedef struct {
	CodeFile *file;
	const char *change; /* "commit 9f3c2ab" */
} EarlierFile;

/* Of EarlierFile, newest first. It belongs to the repair, and is empty without git. */
const GPtrArray *repair_earlier_files(Repair *repair, const CodeFile *file);

/* Whether the patches of earlier causes have changed the tree since the log. */
bool repair_follows_patches(const Repair *repair);
/* The target's C++ standard, with 3 for C++98; 0 if the model does not say. */
int repair_cxx_standard(const Repair *repair);
/* What the compiler offers for that error, as in "did you mean"; or NULL. */
const char *repair_suggestion(const Repair *repair, const CodeError *error);

void repair_insert(Repair *repair, const CodeFile *file, const char *place, const char *text);
void repair_replace(Repair *repair, const CodeFile *file, const Token *token, const char *text);

/* Puts whole lines under `directive`. Lines that adjoin share one block. */
void repair_guard(Repair *repair, const CodeFile *file, const char *start, const char *end,
                  const char *directive);

/* A part of the patch's summary, such as "include <array> in a.cc", and a line of its evidence. */
void repair_summarize(Repair *repair, const char *format, ...) G_GNUC_PRINTF(2, 3);
void repair_explain(Repair *repair, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The cause's reason and advice, and its title (or NULL) from a format. */
void repair_conclude(Repair *repair, Reason reason, const char *advice, const char *format, ...)
	G_GNUC_PRINTF(4, 5);
/* Says why there is no patch, and returns false. */
bool repair_refuse(Repair *repair, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Says why there is no patch at all: the cure of another error could silence this one wrongly. */
void repair_veto(Repair *repair, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A new cause of the failed target among `follow_ups`. */
Cause *repair_add_follow_up(Repair *repair, Kind kind);

/* Adds the candidate, if there are changes. */
void repair_propose(Repair *repair);
