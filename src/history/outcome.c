/* A matrix of two legs that share a name, each with one step, and that was run three times:
 *
 *     try 1    ok  FAILED
 *     try 2    ok             failing: this may be the leg that passed before
 *     try 3    ok  ok         passing, and the failure was flaky
 */
#include "history/outcome.h"

const char *health_name(Health health)
{
	static const char *const names[] = { "unknown", "passing", "waiting", "failing" };
	return names[health];
}

void job_shape_add(JobShape *shape, const GPtrArray *runs)
{
	FOR_EACH (const Run *, run, runs) {
		shape->legs = MAX(shape->legs, run->try->legs);
		shape->steps = MAX(shape->steps, run->try->steps->len);
		shape->hook_follows |= !run->in_steps && run->steps->len;
	}
}

/* Outside CI nothing ties a job's steps together, so each looks like a try of its own. One that had
 * passed before the failure is some other step, and no new try of the failed one. */
static bool is_other_step(const GPtrArray *runs, const Run *pass, const Run *failure)
{
	if (pass->round || !pass->in_steps || pass->step == failure->step)
		return false;

	FOR_EACH (const Run *, run, runs)
		if (run->step == pass->step && run_is_before(run, failure))
			return true;
	return false;
}

/* Whether a later try has the last word on the part at which `run` failed or stopped. */
static bool is_superseded(const GPtrArray *runs, const Run *run)
{
	bool counts_for_little = run->status != STATUS_FAILED || !run_blames_code(run);
	FOR_EACH (const Run *, later, runs) {
		if (later->try == run->try || !run_is_before(run->try->first, later->try->first))
			continue;
		if (job_try_covers(later->try, run) && !is_other_step(runs, later, run))
			return true;
		if (counts_for_little && later->status == STATUS_FAILED && later->step == run->step)
			return true;
	}
	return false;
}

/* "Re-run failed jobs" leaves the passes of a matrix spread over several tries. */
static guint count_passed_steps(const GPtrArray *runs)
{
	g_autoptr(GHashTable) best = g_hash_table_new(NULL, NULL);
	guint total = 0;
	FOR_EACH (const Run *, run, runs) {
		FOR_EACH (const RunStep *, step, run->steps) {
			guint before = GPOINTER_TO_UINT(g_hash_table_lookup(best, step->name));
			guint count = job_try_count_passed(run->try, step->name);
			if (count <= before)
				continue;
			total += count - before;
			g_hash_table_insert(best, (char *)step->name, GUINT_TO_POINTER(count));
		}
	}
	return total;
}

static bool is_complete(const GPtrArray *runs, JobShape shape)
{
	job_shape_add(&shape, runs);
	FOR_EACH (const Run *, run, runs)
		if (run->try->passed_legs && run->try->passed_legs >= shape.legs)
			return true;

	guint passed = count_passed_steps(runs);
	return !shape.hook_follows && passed && passed >= MAX(shape.steps, shape.legs);
}

/* A job that was cancelled takes nothing away from what its other tries have shown. */
static bool is_unfinished(const Run *run)
{
	return run->pending || (run->in_steps && run->status == STATUS_UNKNOWN);
}

Health outcome_of(const GPtrArray *runs, JobShape usual, GPtrArray *failures)
{
	Health health = HEALTH_PASSING;
	FOR_EACH (const Run *, run, runs) {
		bool unfinished = is_unfinished(run);
		if ((run->status != STATUS_FAILED && !unfinished) || is_superseded(runs, run))
			continue;

		health = MAX(health, unfinished ? HEALTH_WAITING : HEALTH_FAILING);
		if (!unfinished && failures)
			g_ptr_array_add(failures, (Run *)run);
	}
	return health == HEALTH_PASSING && !is_complete(runs, usual) ? HEALTH_WAITING : health;
}

static bool try_has_ended(const JobTry *try)
{
	FOR_EACH (const Run *, run, try->runs)
		if (is_unfinished(run))
			return false;
	return true;
}

static bool has_passed_step(const GPtrArray *runs, const RunStep *step)
{
	FOR_EACH (const Run *, run, runs)
		if (job_try_count_passed(run->try, step->name))
			return true;
	return false;
}

bool outcome_awaits_rerun(const GPtrArray *runs, JobShape usual)
{
	g_autoptr(GPtrArray) ended = g_ptr_array_new();
	FOR_EACH (Run *, run, runs)
		if (try_has_ended(run->try))
			g_ptr_array_add(ended, run);
	if (ended->len == runs->len || outcome_of(ended, usual, NULL) != HEALTH_PASSING)
		return false;

	/* Outside CI, what looks like a new try may be the job's next step. */
	FOR_EACH (const Run *, run, runs) {
		FOR_EACH (const RunStep *, step, run->steps)
			if (is_unfinished(run) && !has_passed_step(ended, step))
				return false;
	}
	return true;
}
