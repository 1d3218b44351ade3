/* From a cause and the project's model to the reason for it, and to ranked patches.
 *
 * Candidates come from three sources: the fixers, `check`, and the user. Each has a function here,
 * and all three end in hand_over() of fix.c, which puts them through the gates (gates/gates.h). */
#pragma once

#include "finding/report.h"
#include "project/view.h"

typedef struct FixContext FixContext;

/* A row of the table in fix.c. */
typedef struct {
	const char *name;
	uint64_t kinds; /* a bit for each Kind that it looks at */
	void (*run)(FixContext *context);
	bool (*accepts)(const Cause *cause); /* narrows `kinds` by what the log says; or NULL */
	/* What it fixes follows from the source text alone, so the prover need not repeat the failure.
	 */
	bool cannot_be_flaky;
	/* If it gives the cause its reason, later rows do not run: their patches would go beside the
	 * mistake that it has found. */
	bool has_last_word;
} Fixer;

/* A patch that may cure a cause. */
typedef struct {
	Fix *fix;           /* belongs to the report; unproven, with the patch from the view's tree */
	SourceTree *edited; /* the view's tree with the patch */
	GPtrArray *targets; /* of char *: the targets whose declaration or sources it changes */
	const Fixer *fixer; /* NULL for a patch of `check` or of the user */
	/* Of GStrv: the other configurations that the patch's conditions lead to, each as the
	 * "VAR=VALUE" settings to put on top of the present ones. The gates have only estimated that
	 * these still work; where there is a build tree, the build system should confirm it. Empty for
	 * a patch that involves no condition. */
	GPtrArray *to_confirm;

	/* The rest is for the gates, and gone once the candidate has passed them. */
	Project *project; /* the model of `edited`, if the editor has loaded it; else NULL */
	/* What the editor was asked for, so that it can be written again under a guard; or NULL. */
	GPtrArray *links;  /* of LinkRequest */
	GArray *sources;   /* of SourceAddition */
	bool last_resort;  /* it goes behind all others */
	const char *doubt; /* why it stays unproven even if it builds; or NULL */
} Candidate;

void candidate_free(Candidate *candidate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Candidate, candidate_free)

/* Whether fix_propose can have anything to say about such a cause. */
bool fix_may_help(const Cause *cause);

/* Fills in what the project shows about `cause`: reason, title, advice, providers and evidence.
 * Returns its Candidates, best first; none where the choice is the maintainer's. Their fixes are
 * not yet among the cause's. Those that fail a gate go to the cause's `rejected` instead. */
GPtrArray *fix_propose(const ProjectView *view, Report *report, Cause *cause);

/* For a fixer whose patch will bring `next` to light: adds the best patch for that, if there is
 * one, to `candidate`. */
void fix_follow_up(const FixContext *context, Candidate *candidate, Cause *next);

/* A link that a target should declare. */
typedef struct {
	const Target *user, *library;
} WantedLink;

/* One patch that declares all `links` (of WantedLink); NULL, with the reason, if none was found. */
Candidate *fix_declare_links(const ProjectView *view, Report *report, const GArray *links,
                             GError **error);

/* The candidate for a patch that someone else wrote: `edited` is the view's tree with it. Where the
 * tree does not configure, the view has nothing but that tree. `cause` is the failure that it is
 * meant for, or NULL. A patch that fails a gate gives NULL with the reason, and is added to the
 * cause's `rejected`. */
Candidate *fix_adopt_patch(const ProjectView *view, Report *report, Cause *cause,
                           SourceTree *edited, GError **error);
