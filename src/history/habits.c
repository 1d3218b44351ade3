/* Nobody tells us that a job has been renamed or removed, so its absence is held against its habit:
 *
 *     commit     a  b  c  d  e  f  g  h  i  j
 *     linux      x  x  x  x  x                    retired at j: it never used to miss a commit
 *     nightly    x           x                    still there: it has missed four before
 */
#include "history/habits.h"

#include "store/branches.h"
#include "store/times.h"

/* A habit is read from this many of a job's latest visits, and its shape from fewer. */
#define VISITS_FOR_HABIT 10
#define VISITS_FOR_SHAPE (HABIT_MISSED_COMMITS - 1)
/* "Much longer than is its habit". */
#define PATIENCE 3
/* The time between two runs of a job that has not shown its own. */
#define USUAL_PAUSE_SECONDS DAY_SECONDS
/* Shorter pauses are those of a burst of pushes, and no schedule. */
#define SHORTEST_PAUSE_SECONDS 600

static void visit_free(void *visit)
{
	g_ptr_array_unref(((JobVisit *)visit)->runs);
	g_free(visit);
}

static void record_free(void *record)
{
	g_ptr_array_unref(((JobRecord *)record)->visits);
	g_free(record);
}

JobRecord *habits_find(const GPtrArray *records, const char *job, RunKind kind)
{
	FOR_EACH (JobRecord *, record, records)
		if (record->job == job && record->kind == kind)
			return record;
	return NULL;
}

static const JobVisit *visit_at(const JobRecord *record, guint at)
{
	return record->visits->pdata[at];
}

static const Run *latest_run(const JobRecord *record, guint at)
{
	return visit_at(record, at)->runs->pdata[0];
}

static void add_run(GPtrArray *records, const LineCommit *commit, guint age, Run *run)
{
	JobRecord *record = habits_find(records, run->job, run->kind);
	if (!record) {
		record = g_new0(JobRecord, 1);
		record->job = run->job;
		record->kind = run->kind;
		record->visits = g_ptr_array_new_with_free_func(visit_free);
		g_ptr_array_add(records, record);
	}

	guint count = record->visits->len;
	JobVisit *visit = count ? record->visits->pdata[count - 1] : NULL;
	if (!visit || visit->commit != commit) {
		visit = g_new(JobVisit, 1);
		*visit = (JobVisit){ commit, age, g_ptr_array_new() };
		g_ptr_array_add(record->visits, visit);
	}
	g_ptr_array_add(visit->runs, run);
}

typedef struct {
	guint commits; /* that it has missed */
	int64_t seconds;
} Absence;

/* A slow job is always some commits behind, but it is not absent. Only those count whose builds
 * began after it was last heard from. */
static Absence measure_absence(const BranchLine *line, const JobRecord *record)
{
	const Run *last = latest_run(record, 0);
	for (guint at = 1; at < MIN(record->visits->len, VISITS_FOR_HABIT); at++)
		if (run_is_before(last, latest_run(record, at)))
			last = latest_run(record, at);

	Absence absence = { 0 };
	FOR_EACH (const LineCommit *, commit, line->commits) {
		if (commit == visit_at(record, 0)->commit)
			break;
		const Run *first = commit->runs->pdata[commit->runs->len - 1];
		if (commit->in_queue || !run_is_before(last, first))
			continue;
		absence.commits++;
		absence.seconds = MAX(absence.seconds, first->job_time - last->job_time);
	}
	return absence;
}

/* Whether a job came just as this one went, which is what a new name looks like. */
static bool has_successor(const GPtrArray *records, const JobRecord *record)
{
	guint age = visit_at(record, 0)->age;
	FOR_EACH (const JobRecord *, other, records)
		if (other->visits->len > 1 && visit_at(other, other->visits->len - 1)->age + 1 == age)
			return true;
	return false;
}

static Habit judge_single_visit(const GPtrArray *records, const JobRecord *record, Absence absence,
                                guint commits)
{
	bool is_scheduled = latest_run(record, 0)->event == EVENT_SCHEDULE;
	if (absence.commits < HABIT_MISSED_COMMITS) {
		if (is_scheduled)
			return HABIT_SOMETIMES;
		return visit_at(record, 0)->age + 1 == commits ? HABIT_EVERY_COMMIT : HABIT_NEW;
	}

	if (!is_scheduled && has_successor(records, record))
		return HABIT_RETIRED;
	return absence.seconds > PATIENCE * USUAL_PAUSE_SECONDS ? HABIT_RETIRED : HABIT_SOMETIMES;
}

static Habit judge_visits(const JobRecord *record, Absence absence)
{
	guint gaps = MIN(record->visits->len, VISITS_FOR_HABIT) - 1;
	guint longest_gap = 0, direct_gaps = 0;
	int64_t longest_pause = 0;
	bool is_scheduled = latest_run(record, 0)->event == EVENT_SCHEDULE;
	for (guint at = 0; at < gaps; at++) {
		guint gap = visit_at(record, at + 1)->age - visit_at(record, at)->age;
		int64_t pause = latest_run(record, at)->job_time - latest_run(record, at + 1)->job_time;
		longest_gap = MAX(longest_gap, gap);
		direct_gaps += gap <= 1;
		longest_pause = MAX(longest_pause, pause);
		is_scheduled &= latest_run(record, at + 1)->event == EVENT_SCHEDULE;
	}

	/* Some builds get lost, and a slow job has not yet told of all its commits. */
	if (!is_scheduled && 2 * direct_gaps >= gaps && longest_gap <= HABIT_MISSED_COMMITS)
		return absence.commits < HABIT_MISSED_COMMITS ? HABIT_EVERY_COMMIT : HABIT_RETIRED;

	bool by_commits = absence.commits >= MAX(PATIENCE * longest_gap, HABIT_MISSED_COMMITS);
	bool by_time =
		longest_pause < SHORTEST_PAUSE_SECONDS || absence.seconds > PATIENCE * longest_pause;
	return by_commits && by_time ? HABIT_RETIRED : HABIT_SOMETIMES;
}

static int compare_records(const void *left, const void *right)
{
	const JobRecord *a = *(JobRecord *const *)left, *b = *(JobRecord *const *)right;
	return a->job == b->job ? (int)a->kind - (int)b->kind : strcmp(a->job, b->job);
}

GPtrArray *habits_of_line(const BranchLine *line)
{
	GPtrArray *records = g_ptr_array_new_with_free_func(record_free);
	g_autoptr(GHashTable) retired = branches_retired_jobs(line->graph);
	guint age = 0;
	FOR_EACH (const LineCommit *, commit, line->commits) {
		FOR_EACH (Run *, run, commit->runs) {
			const int64_t *last_build = g_hash_table_lookup(retired, run->job);
			if (!last_build || run->build > *last_build)
				add_run(records, commit, age, run);
		}
		age += !commit->in_queue;
	}

	FOR_EACH (JobRecord *, record, records) {
		Absence absence = measure_absence(line, record);
		if (record->kind == RUN_QUEUE)
			record->habit = HABIT_SOMETIMES;
		else if (record->visits->len == 1)
			record->habit = judge_single_visit(records, record, absence, age);
		else
			record->habit = judge_visits(record, absence);
	}

	g_ptr_array_sort(records, compare_records);
	return records;
}

JobShape job_record_shape(const JobRecord *record, guint at)
{
	guint end = MIN(record->visits->len, at + VISITS_FOR_SHAPE);
	JobShape shape = { 0 };
	if (end - at < VISITS_FOR_SHAPE)
		shape = record->inherited;

	for (; at < end; at++)
		job_shape_add(&shape, visit_at(record, at)->runs);
	return shape;
}

Health job_record_outcome(const JobRecord *record, guint at, GPtrArray *failures)
{
	return outcome_of(visit_at(record, at)->runs, job_record_shape(record, at + 1), failures);
}
