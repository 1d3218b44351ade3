/* From a cause and the project's model to the reason for it, and to ranked patches. */
#pragma once

#include "cmake/eval/evaluate.h"
#include "finding/report.h"

/* A project to look at. Only the two callbacks know whether a build tree stands behind it. */
typedef struct {
	SourceTree *tree; /* as it failed */
	Project *project;
	const EvaluateOptions
		*settings;             /* the same configuration, for asking the evaluator "what if" */
	const char *cache_folder;  /* or NULL */
	const GPtrArray *wrappers; /* of "command:KEYWORD": the user's word on odd ones; or NULL */

	/* The model of an edited tree; NULL, with the reason, if it does not configure. */
	Project *(*load)(void *data, SourceTree *edited, GError **error);
	/* Builds, from `tree`, what it can of `libraries` (of Target) within its budget, so that their
	 * artifacts can be read. NULL where there is no build tree. */
	void (*build)(void *data, const GPtrArray *libraries);
	void *data;
} ProjectView;

/* A patch that may cure a cause. */
typedef struct {
	Fix *fix;           /* belongs to the report; unproven, with the patch from the view's tree */
	SourceTree *edited; /* the view's tree with the patch */
	GPtrArray *targets; /* of char *: the targets whose declaration or sources it changes */
} Candidate;

/* Fills in what the project shows about `cause`: reason, title, advice, providers and evidence.
 * Returns its Candidates, best first; none where the choice is the maintainer's. Their fixes are
 * not yet among the cause's. */
GPtrArray *fix_propose(const ProjectView *view, Report *report, Cause *cause);

/* Whether fix_propose can have anything to say about such a cause. */
bool fix_may_help(const Cause *cause);

/* A link that a target should declare. */
typedef struct {
	const Target *user, *library;
} WantedLink;

/* One patch that declares all `links` (of WantedLink); NULL, with the reason, if none was found. */
Candidate *fix_declare_links(const ProjectView *view, Report *report, const GArray *links,
                             GError **error);

void candidate_free(Candidate *candidate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Candidate, candidate_free)
