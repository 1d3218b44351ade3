/* The jobs of a branch: where each has run, and from that, whether to wait for it at the head. */
#pragma once

#include "history/line.h"
#include "history/outcome.h"

/* A job that runs at every commit is retired when it has missed this many. */
#define HABIT_MISSED_COMMITS 5

/* A job's runs at one commit. */
typedef struct {
	const LineCommit *commit;
	guint age; /* how many built commits of the line are newer */
	GPtrArray *runs;
} JobVisit;

typedef enum {
	HABIT_EVERY_COMMIT,
	HABIT_NEW,       /* it has run once, lately, and may be of either sort */
	HABIT_SOMETIMES, /* as a nightly job does. Its failure stays open, but nobody waits for it */
	HABIT_RETIRED,
} Habit;

typedef struct {
	const char *job;
	RunKind kind;
	GPtrArray *visits; /* of JobVisit, newest first; never empty */
	Habit habit;
	JobShape inherited; /* from other branches, for as long as it has few visits here */
} JobRecord;

/* Of JobRecord, by name. Runs from before a job was retired by hand are left out. The records
 * borrow from the line. */
GPtrArray *habits_of_line(const BranchLine *line);
/* NULL if there is none. */
JobRecord *habits_find(const GPtrArray *records, const char *job, RunKind kind);

/* What the job was made of at the visits from this index on. */
JobShape job_record_shape(const JobRecord *record, guint at);
/* outcome_of for the visit at this index. */
Health job_record_outcome(const JobRecord *record, guint at, GPtrArray *failures);
