/* A commit's builds as history reads them, and which of them are tries of the same thing.
 * All of it belongs to the CommitGraph that it came from. */
#pragma once

#include "store/builds.h"
#include "store/commit_graph.h"

/* One cause in one build. */
typedef struct {
	int64_t failure;
	const char *fingerprint;
	Kind kind;
	Verdict verdict; /* of its best fix */
} Hit;

/* What a run built. Runs of different kinds are never the same thing. */
typedef enum {
	RUN_COMMIT, /* the commit itself */
	RUN_MERGE,  /* the commit merged into its pull request's base */
	RUN_QUEUE,  /* the same in a merge queue, on top of the requests ahead of it */
} RunKind;

typedef struct {
	const char *name; /* or NULL */
	Status status;    /* unknown until it has ended and its log has been read */
} RunStep;

/* One go at a job: its runs in one round, or a lone run that names none. */
typedef struct {
	const struct Run *first;
	GPtrArray *runs;
	guint legs, passed_legs; /* the runs for which somebody spoke of the whole job */
	GPtrArray *steps;        /* of RunStep, from all of its runs */
	guint passed_steps;
} JobTry;

typedef struct Run {
	int64_t build, pull;
	int64_t time, job_time; /* of arrival, and by the job's own clock if it told us */
	const char *job;        /* see builds_label */
	const char *lane, *base_branch, *round;
	const char *test_merge; /* what was built in the commit's place, or NULL */
	BuildEvent event;
	RunKind kind;
	bool allowed_failure;
	bool pending;     /* not analysed yet */
	Status status;    /* unknown while it is pending, or a step of it is under way */
	bool in_steps;    /* only its steps have spoken, so it may have more to come */
	const char *step; /* the one whose log it has, or NULL */
	GPtrArray *steps; /* of RunStep */
	JobTry *try;
	bool flaky; /* it failed, and another try passed the same part on the same code */

	CommitGraph *graph;
	GPtrArray *hits; /* see run_hits */
} Run;

/* What a link error names. */
typedef struct {
	GPtrArray *names;  /* as the log spells them; empty for a cause of another sort */
	GPtrArray *keys;   /* one for each name, which is the same whichever linker spelled it */
	GHashTable *known; /* the keys, as a set */
	const char *target;
	bool may_be_cut; /* the linker or the report may have left symbols out */
} HitSymbols;

/* Of Run, the one that ran last first. */
const GPtrArray *node_runs(CommitGraph *graph, Node *node);
/* The build's run among its commit's, or NULL. */
const Run *node_find_run(CommitGraph *graph, Node *node, int64_t build);

/* Of Hit, most important first. */
const GPtrArray *run_hits(const Run *run);
const Hit *run_find_hit(const Run *run, const char *fingerprint);
/* Hits with one fingerprint share the answer. */
const HitSymbols *hit_symbols(CommitGraph *graph, const Hit *hit);

bool hit_is_machine(const Hit *hit);
/* Whether the run failed, and not only through the machine. */
bool run_blames_code(const Run *run);
bool run_is_before(const Run *run, const Run *other);
/* Whether it is a build of the main branch. A pull request's never is, even of the same commit. */
bool run_is_on_main(const Node *node, const Run *run);

/* Whether `try` has passed the part of the job at which `run` failed or stopped. Where legs or
 * steps cannot be told apart, that takes a pass of each. They may be of different commits. */
bool job_try_covers(const JobTry *try, const Run *run);
/* How many of its steps have this name, which may be NULL, and have passed. */
guint job_try_count_passed(const JobTry *try, const char *name);
