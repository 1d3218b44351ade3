/* The state of a proof: the trees that were tried, each a step from its parent. */
#pragma once

#include "prove/affected.h"
#include "prove/build/builder.h"

/* The project with the patches chosen so far. The first step has none. */
typedef struct PatchStep {
	struct PatchStep *parent;
	Version version;
	/* NULL at the first step if nothing was built there. Where CMake refuses, it has only a log. */
	BuildResult *result;
	GPtrArray *open;     /* of Cause: what is still to be fixed */
	GPtrArray *examined; /* of Cause: those of them that the fixers have seen */
	GPtrArray *hopeless; /* of Cause: those of these for which nothing worked */

	guint repeated_at; /* builder_build_count when it last failed again; 0 before that */

	/* The patch that led here. */
	Cause *cause; /* NULL if it fixes no failure */
	Fix *fix;
	bool is_last_resort;     /* as in Candidate */
	GPtrArray *failed;       /* of names: the targets that it has to fix */
	GPtrArray *affected;     /* of names: those that it can affect */
	GPtrArray *recompiled;   /* of names: those whose objects may change, or have yet to be made */
	GPtrArray *also;         /* of OtherBuild */
	GPtrArray *required;     /* of names: both of these for every patch so far, and the reference */
	GPtrArray *old_failures; /* of Failure: those that the unpatched tree has in the same way */
	bool confirmed; /* a run with exit status 0 built all that is not held up by a failure */
	double seconds;
} PatchStep;

typedef struct {
	Builder *builder;
	Report *report;
	const char *isolation; /* its name, for Proof.isolation */
	GPtrArray *goals;      /* of names */
	GPtrArray *reference;  /* of names */
	GPtrArray *unmatched;  /* the reference patterns that match no target */
	GPtrArray *steps;      /* of PatchStep: all that were tried; the first is the unpatched tree */
	GPtrArray *baselines;  /* what further builds of the unpatched tree have shown */
	SourceTree *start;     /* the sources without any patch */
	const GPtrArray *patterns; /* of the reference targets; or NULL */
	GPtrArray *others;         /* the reference configurations; see configurations.h */
	bool has_old_rules;        /* the first step was built with rules of an earlier run of CMake */
	GError *stop;              /* why no more can be built */
} Prover;

/* Starts with the first step, not built yet. `patterns` must outlive the prover. */
Prover *prover_new(Builder *builder, Report *report, const Version *first,
                   const GPtrArray *patterns);
void prover_free(Prover *prover);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prover, prover_free)

/* Appends the names that `names` lacks, as strings of the report. */
void prover_add_names(const Prover *prover, GPtrArray *names, const GPtrArray *more);
/* Finds the reference targets in `model`. */
void prover_match_references(Prover *prover, const BuildModel *model);

/* The prover owns the step. */
PatchStep *step_new(Prover *prover, PatchStep *parent, Version version);

/* The version for a tree that CMake has refused. The caller owns the reference to its model. */
Version version_refused(Builder *builder, SourceTree *tree);
/* Gives such a step the log of that run, which must be the builder's last, and its open causes. */
void step_take_refusal(Prover *prover, PatchStep *step);
/* The first step on the way to `step` that CMake accepts; NULL if it refuses them all. */
const PatchStep *step_first_configured(const PatchStep *step);
/* The view for fixers at `step`. NULL sets the prover's `stop`. */
const ProjectView *step_view(Prover *prover, const PatchStep *step);

/* Builds the goals and all that the step requires. NULL sets the prover's `stop`. */
BuildResult *step_build(Prover *prover, const PatchStep *step);
BuildResult *step_build_targets(Prover *prover, const PatchStep *step, const GPtrArray *targets);

/* Diagnoses `log` into the step's open causes, which the prover's report then owns. */
void step_diagnose(Prover *prover, PatchStep *step, const GString *log);

/* Puts a new step with `tree` between `step` and its parent, for a patch that was built together
 * with the step's own. The two share all that the build has shown. */
PatchStep *step_insert_before(Prover *prover, PatchStep *step, SourceTree *tree);
