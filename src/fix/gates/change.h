/* What a patch does to the model. The gates judge this, and not the patch's text or its author. */
#pragma once

#include "fix/fix.h"

typedef enum {
	GAIN_LINK, /* a link, one that is newly passed on, or another target's objects */
	GAIN_SOURCE,
	GAIN_ORDER, /* a target to wait for */
} GainKind;

typedef struct {
	GainKind kind;
	const Target *user;     /* in the model with the patch, like `provider` */
	const char *value;      /* a link item, a file or a target's name */
	const Target *provider; /* NULL for a file, or an item that is no target */
} Gain;

typedef struct {
	Project *before, *after;
	bool estimated;   /* both are the evaluator's, although there is a build tree */
	GPtrArray *gains; /* of Gain */
} Change;

Change *change_between(Project *before, Project *after);
/* NULL, with the reason, if the candidate's tree has no model. */
Change *change_of_candidate(const ProjectView *view, const Candidate *candidate, GError **error);
void change_free(Change *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Change, change_free)

bool change_has(const Change *change, GainKind kind);
/* Whether a target has more include folders with the patch. */
bool change_adds_folder(const Change *change);
/* Whether it links something that the project does not declare itself. */
bool gain_is_outside(const Gain *gain);
