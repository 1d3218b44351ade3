/* From a build tree to verdicts. docs/proofs.md says what a proof shows. */
#pragma once

#include "prove/build/builder.h"

typedef struct {
	const GPtrArray *targets;   /* of names: what to build; none for "all" */
	const GPtrArray *reference; /* of globs: more targets that must still build */
	const GPtrArray *also;      /* of lines of CMake flags: the reference configurations */
	const char *patch;          /* a unified diff to try before our own; or NULL */
	bool only_given;            /* judge that patch, and look for no other */
} ProveRequest;

/* Builds, diagnoses, patches and proves until the build is green or nothing helps. Running out of
 * time still gives a report; NULL means bad input or an interruption. If any fixes that the
 * search found are proven, `*proven` is a new reference to the tree with those; it may be NULL. */
Report *prove_build(Builder *builder, const ProveRequest *request, SourceTree **proven,
                    GError **error);

/* Gives its verdict, with the proof or the reason, to a candidate that fixes no failure and must
 * only break nothing. `reference` may be NULL. False means an interruption. */
bool prove_harmless(Builder *builder, Report *report, const Candidate *candidate,
                    const GPtrArray *reference, GError **error);
