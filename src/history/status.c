#include "history/status.h"

#include "history/mute.h"
#include "store/branches.h"

/* A new branch learns what to expect from this many commits of others, and of the main branch. */
#define PEER_COMMITS 8
#define MAIN_COMMITS 30

static JobStatus *find_or_add_job(GPtrArray *jobs, const char *name)
{
	FOR_EACH (JobStatus *, job, jobs)
		if (job->name == name)
			return job;

	JobStatus *job = g_new0(JobStatus, 1);
	job->name = name;
	g_ptr_array_add(jobs, job);
	return job;
}

static void update_job(JobStatus *job, Health health, const Run *run)
{
	if (!job->run || health > job->health) {
		job->run = run;
		job->allowed_failure = run && run->allowed_failure;
	}
	job->health = MAX(job->health, health);
}

/* A failure of the code says more than one of the machine, even if that came later. */
static const Run *pick_run(const JobVisit *visit, Health health, const GPtrArray *failures)
{
	FOR_EACH (const Run *, run, failures)
		if (run_blames_code(run))
			return run;
	if (failures->len)
		return failures->pdata[0];

	FOR_EACH (const Run *, run, visit->runs)
		if (health == HEALTH_PASSING && run->status == STATUS_PASSED)
			return run;
	return visit->runs->pdata[0];
}

static void open_cause_free(void *cause)
{
	g_ptr_array_unref(((OpenCause *)cause)->jobs);
	g_free(cause);
}

static bool is_better_sighting(const BranchStatus *status, const Sighting *sighting,
                               const Sighting *known)
{
	CommitGraph *graph = status->line->graph;
	const Node *head = status->line->newest->node;
	if (sighting->node == known->node)
		return sighting_rank(graph, sighting) > sighting_rank(graph, known);
	if (sighting->node == head || known->node == head)
		return sighting->node == head;
	return run_is_before(known->run, sighting->run);
}

static void open_cause(BranchStatus *status, GHashTable *causes, const Sighting *sighting)
{
	OpenCause *cause = g_hash_table_lookup(causes, sighting->hit->fingerprint);
	if (!cause) {
		cause = g_new(OpenCause, 1);
		*cause = (OpenCause){ .sighting = *sighting, .jobs = g_ptr_array_new() };
		g_hash_table_insert(causes, (char *)sighting->hit->fingerprint, cause);
		g_ptr_array_add(status->open, cause);
	}

	if (is_better_sighting(status, sighting, &cause->sighting))
		cause->sighting = *sighting;
	array_add_once(cause->jobs, sighting->run->job);
}

static bool is_current(const BranchLine *line, const JobVisit *visit)
{
	/* A queue's commit does not say which head it was made of, so only a later build ends it. */
	if (visit->commit->in_queue)
		return !visit->commit->dropped && (!line->unbuilt_head || line->newest->in_queue);
	return !line->unbuilt_head && visit->commit == line->newest;
}

static void open_failure(BranchStatus *status, GHashTable *causes, const JobVisit *visit,
                         const Run *run, bool with_machine)
{
	OpenFailure failure = { run, visit->commit == status->line->newest || visit->commit->in_queue };
	g_ptr_array_add(status->failures, g_memdup2(&failure, sizeof failure));

	const GPtrArray *hits = run_hits(run);
	FOR_EACH (const Hit *, hit, hits)
		if (with_machine || !hit_is_machine(hit))
			open_cause(status, causes, &(Sighting){ visit->commit->node, run, hit });
}

/* Goes back to the job's last word on the code. A failure of the machine is open only while it is
 * the latest outcome, and it closes nothing. */
static void take_job(BranchStatus *status, GHashTable *causes, const JobRecord *record)
{
	const BranchLine *line = status->line;
	bool is_awaited = record->habit != HABIT_SOMETIMES;
	bool has_outcome = false;
	Health last = HEALTH_UNKNOWN;
	const Run *shown = NULL;

	FOR_EACH (const JobVisit *, visit, record->visits) {
		if (visit->commit->dropped || (record->kind == RUN_QUEUE && !is_current(line, visit)))
			continue;

		g_autoptr(GPtrArray) failures = g_ptr_array_new();
		Health health = job_record_outcome(record, visit_at, failures);
		const Run *run = pick_run(visit, health, failures);
		if (is_current(line, visit) && !shown)
			is_awaited = health == HEALTH_WAITING;
		if (!has_outcome && (!shown || health != HEALTH_WAITING)) {
			shown = run;
			last = health;
		}

		FOR_EACH (const Run *, failure, failures)
			if (!failure->allowed_failure && (!has_outcome || run_blames_code(failure)))
				open_failure(status, causes, visit, failure, !has_outcome);
		has_outcome |= health != HEALTH_WAITING;
		if (health == HEALTH_PASSING || run_blames_code(run) || run->allowed_failure)
			break;

		/* A pass has cleared the failures before it, even while the job is run once more. */
		if (health == HEALTH_WAITING &&
		    outcome_awaits_rerun(visit->runs, job_record_shape(record, visit_at + 1)))
			break;
	}
	if (!shown && !is_awaited)
		return;

	JobStatus *job = find_or_add_job(status->jobs, record->job);
	bool allowed = shown && shown->allowed_failure;
	update_job(job, is_awaited && !allowed ? MAX(last, HEALTH_WAITING) : last, shown);
	job->is_awaited |= is_awaited && !allowed;
}

static bool has_job(const GPtrArray *records, const char *name)
{
	FOR_EACH (const JobRecord *, record, records)
		if (record->job == name && record->kind != RUN_QUEUE)
			return true;
	return false;
}

static bool is_allowed_to_fail(const JobRecord *record)
{
	const JobVisit *visit = record->visits->pdata[0];
	return ((const Run *)visit->runs->pdata[0])->allowed_failure;
}

static bool has_kind(const GPtrArray *records, RunKind kind)
{
	FOR_EACH (const JobRecord *, record, records)
		if (record->kind == kind)
			return true;
	return false;
}

/* A request from a fork has no push runs at all. There, a merge run stands in for one. */
static void expect(BranchStatus *status, const JobRecord *model, bool is_of_peer)
{
	bool needs_its_like =
		model->kind == RUN_MERGE || (is_of_peer && has_kind(status->records, RUN_COMMIT));
	bool is_here = has_job(status->records, model->job);
	if (needs_its_like)
		is_here = habits_find(status->records, model->job, model->kind) != NULL;
	if (is_here || is_allowed_to_fail(model))
		return;

	JobStatus *job = find_or_add_job(status->jobs, model->job);
	job->health = MAX(job->health, HEALTH_WAITING);
	job->is_awaited = true;
}

static bool is_usual_for_peers(const JobRecord *peer, const JobRecord *on_main, guint peer_commits)
{
	const JobVisit *latest = peer->visits->pdata[0];
	if (latest->age >= HABIT_MISSED_COMMITS || (on_main && on_main->habit == HABIT_RETIRED))
		return false;

	/* The latest of them may still be waiting for it themselves. */
	bool is_regular = on_main && on_main->habit == HABIT_EVERY_COMMIT;
	return is_regular || 2 * peer->visits->len >= peer_commits - latest->age;
}

/* The peers may have run a job under a name that the main branch has changed since. Its new name
 * is one that began there after the old one had ended. */
static void expect_successors(BranchStatus *status, const GPtrArray *on_main, const JobRecord *gone)
{
	const JobVisit *last = gone->visits->pdata[0];
	FOR_EACH (const JobRecord *, record, on_main) {
		const JobVisit *first = record->visits->pdata[record->visits->len - 1];
		if (first->age < last->age && record->habit <= HABIT_NEW)
			expect(status, record, false);
	}
}

/* A young branch has no habits yet. It is expected to run what its peers do, or else what the main
 * branch does. */
static void inherit_jobs(BranchStatus *status)
{
	CommitGraph *graph = status->line->graph;
	g_autoptr(BranchLine) main_line = branch_line_new(graph, (BranchName){ 0 }, NULL, MAIN_COMMITS);
	g_autoptr(BranchLine) peer_line = branch_line_of_peers(status->line, PEER_COMMITS);
	g_autoptr(GPtrArray) on_main = habits_of_line(main_line);
	g_autoptr(GPtrArray) peers = habits_of_line(peer_line);

	FOR_EACH (const JobRecord *, peer, peers) {
		const JobRecord *namesake = habits_find(on_main, peer->job, RUN_COMMIT);
		if (is_usual_for_peers(peer, namesake, peer_line->commits->len))
			expect(status, peer, true);
		if (namesake && namesake->habit == HABIT_RETIRED)
			expect_successors(status, on_main, namesake);
	}
	FOR_EACH (const JobRecord *, record, on_main)
		if (!peers->len && record->habit == HABIT_EVERY_COMMIT)
			expect(status, record, false);

	FOR_EACH (JobRecord *, record, status->records) {
		const JobRecord *namesake = habits_find(on_main, record->job, RUN_COMMIT);
		const JobRecord *model = habits_find(peers, record->job, record->kind);
		if (!model)
			model = namesake;
		if (model)
			record->inherited = job_record_shape(model, 0);

		/* Among so few commits, one lost build makes a job look like a nightly one. */
		if (record->habit == HABIT_SOMETIMES && namesake && namesake->habit == HABIT_EVERY_COMMIT)
			record->habit = HABIT_EVERY_COMMIT;
	}
}

static int compare_jobs(const void *left, const void *right)
{
	return strcmp((*(JobStatus *const *)left)->name, (*(JobStatus *const *)right)->name);
}

static int compare_badness(const void *left, const void *right)
{
	const OpenCause *a = *(OpenCause *const *)left, *b = *(OpenCause *const *)right;
	if (a->is_muted != b->is_muted)
		return a->is_muted - b->is_muted;
	if (hit_is_machine(a->sighting.hit) != hit_is_machine(b->sighting.hit))
		return hit_is_machine(a->sighting.hit) - hit_is_machine(b->sighting.hit);
	if (a->jobs->len != b->jobs->len)
		return (int)b->jobs->len - (int)a->jobs->len;

	/* The sort is stable, so the causes of one build keep their order. */
	const Run *first = a->sighting.run, *second = b->sighting.run;
	return run_is_before(first, second) - run_is_before(second, first);
}

static void sum_up(BranchStatus *status)
{
	status->health = status->line->unbuilt_head ? HEALTH_WAITING : HEALTH_UNKNOWN;
	FOR_EACH (const JobStatus *, job, status->jobs) {
		if (job->is_awaited)
			status->health = HEALTH_WAITING;
		else if (job->health != HEALTH_WAITING)
			status->health = MAX(status->health, HEALTH_PASSING);
	}
	if (status->failures->len)
		status->health = HEALTH_FAILING;

	FOR_EACH (OpenCause *, cause, status->open) {
		strings_sort(cause->jobs);
		cause->is_muted = mute_holds(status->line->graph, &cause->sighting);
	}
	g_ptr_array_sort(status->open, compare_badness);
	g_ptr_array_sort(status->jobs, compare_jobs);
}

BranchStatus *branch_status_within(CommitGraph *graph, BranchName name, Node *head, guint most)
{
	BranchStatus *status = g_new0(BranchStatus, 1);
	status->line = branch_line_new(graph, name, head, most);
	status->records = habits_of_line(status->line);
	status->jobs = g_ptr_array_new_with_free_func(g_free);
	status->failures = g_ptr_array_new_with_free_func(g_free);
	status->open = g_ptr_array_new_with_free_func(open_cause_free);
	if (!status->line->newest)
		return status;

	if (!status->line->is_main && status->line->commits->len < HABIT_MISSED_COMMITS)
		inherit_jobs(status);

	g_autoptr(GHashTable) causes = g_hash_table_new(NULL, NULL);
	FOR_EACH (const JobRecord *, record, status->records)
		if (record->habit != HABIT_RETIRED)
			take_job(status, causes, record);

	sum_up(status);
	return status;
}

BranchStatus *branch_status_at(CommitGraph *graph, BranchName name, Node *head)
{
	return branch_status_within(graph, name, head, LINE_MAX_COMMITS);
}

BranchStatus *branch_status_new(CommitGraph *graph, BranchName name)
{
	return branch_status_at(graph, name, NULL);
}

void branch_status_free(BranchStatus *status)
{
	g_ptr_array_unref(status->open);
	g_ptr_array_unref(status->failures);
	g_ptr_array_unref(status->jobs);
	g_ptr_array_unref(status->records);
	branch_line_free(status->line);
	g_free(status);
}

GPtrArray *branch_status_awaited(const BranchStatus *status)
{
	GPtrArray *names = g_ptr_array_new();
	FOR_EACH (const JobStatus *, job, status->jobs)
		if (job->is_awaited)
			g_ptr_array_add(names, (char *)job->name);
	return names;
}

bool branch_status_has_open(const BranchStatus *status, const char *fingerprint)
{
	FOR_EACH (const OpenCause *, cause, status->open)
		if (g_str_equal(cause->sighting.hit->fingerprint, fingerprint))
			return true;
	return false;
}

GPtrArray *branch_status_of_commit(const BranchStatus *status, const Node *node)
{
	GPtrArray *jobs = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const JobRecord *, record, status->records) {
		FOR_EACH (const JobVisit *, visit, record->visits) {
			if (visit->commit->node != node)
				continue;

			g_autoptr(GPtrArray) failures = g_ptr_array_new();
			Health health = job_record_outcome(record, visit_at, failures);
			update_job(find_or_add_job(jobs, record->job), health,
			           pick_run(visit, health, failures));
			break;
		}
	}
	return jobs;
}

bool branch_status_retire(Db *db, const char *project, BranchName name, const char *job,
                          bool retired, GError **error)
{
	g_autoptr(CommitGraph) graph = commit_graph_open(db, project);
	g_autoptr(GHashTable) by_hand = branches_retired_jobs(graph);
	g_autoptr(BranchStatus) status = branch_status_new(graph, name);
	const char *label = commit_graph_intern(graph, job);

	bool is_known = g_hash_table_contains(by_hand, label) || has_job(status->records, label);
	FOR_EACH (const JobStatus *, each, status->jobs)
		is_known |= each->name == label;
	if (!is_known)
		return db_check(db, error) &&
		       fail(
				   error, ERROR_NOT_FOUND,
				   "the branch has no job \"%.200s\"; give its name as `buildlens status` shows it",
				   job);

	branches_set_retired(db, project, job, retired);
	return true;
}
