#include "daemon/tasks/prove.h"

#include "base/lock.h"
#include "daemon/folders.h"
#include "daemon/tasks/prove_launch.h"
#include "daemon/tasks/suggest.h"
#include "git/commit.h"
#include "prove/reconcile.h"
#include "store/polls.h"
#include "store/proofs.h"

#include <sys/stat.h>

static bool may_be_curable(const Report *report)
{
	FOR_EACH (const Cause *, cause, report->causes) {
		KindGroup group = kind_group(cause->kind);
		if (cause->fixes->len || (group != GROUP_MACHINE && group != GROUP_OTHER))
			return true;
	}
	return false;
}

static bool is_due(Db *db, const ProjectConfig *project, const Build *build)
{
	if (!config_find_proof(project, build->job) || build->status != STATUS_FAILED ||
	    build->verdict == VERDICT_PROVEN || polls_is_backfill(db, build->id))
		return false;
	g_autoptr(Report) report = builds_get_report(db, build->id);
	return report && may_be_curable(report);
}

static void queue_proof(Db *db, const Build *build, int64_t not_before)
{
	proofs_put_request(db, build, not_before);
	queue_for_build(db, LANE_PROOF, TASK_PROOF, build->id);
	builds_touch(db, build->id);
}

void proof_queue_if_due(Db *db, const ProjectConfig *project, const Build *build)
{
	if (is_due(db, project, build))
		queue_proof(db, build, 0);
}

bool proof_is_possible(const Service *service, const Build *build, GError **error)
{
	if (!config_find_proof(config_find_project(service->config, build->project), build->job))
		return fail(error, ERROR_INPUT, "no [proof] section of project %s covers the job %s",
		            build->project, build->job);
	return (build->status == STATUS_FAILED && build->stage != STAGE_NONE) ||
	       fail(error, ERROR_INPUT, "only a failed build that has been analysed can be proven");
}

bool proof_request(Service *service, int64_t id, GError **error)
{
	g_autoptr(Db) db = store_write(service->store);
	g_autoptr(Build) build = builds_get(db, id);
	if (!build)
		return db_check(db, error) && fail(error, ERROR_NOT_FOUND, "there is no such build");
	if (!proof_is_possible(service, build, error))
		return false;
	queue_proof(db, build, g_get_real_time());
	return db_commit(db, error);
}

bool proof_is_pending(const Service *service, Db *db, const Build *build)
{
	bool on_its_way = queue_has(db, TASK_SOURCE, build->id) ||
	                  (build->stage == STAGE_ANALYSED && queue_has(db, TASK_FOLLOW_UP, build->id));
	return queue_has(db, TASK_PROOF, build->id) ||
	       (on_its_way && is_due(db, config_find_project(service->config, build->project), build));
}

static bool is_on_a_branch(const char *mirror, const char *commit)
{
	return commit_is_reachable(mirror, commit, "refs/heads/*") ||
	       commit_is_reachable(mirror, commit, "refs/tags/*");
}

/* An upload may not know of the fork, or may lie, so git is asked too: the project's own commits
 * are those on its branches, and merges of them with nothing added. */
static bool is_own_commit(const char *mirror, const char *commit)
{
	if (is_on_a_branch(mirror, commit))
		return true;
	g_autofree char *first = g_strconcat(commit, "^1", NULL);
	g_autofree char *second = g_strconcat(commit, "^2", NULL);
	return is_on_a_branch(mirror, first) && is_on_a_branch(mirror, second) &&
	       commit_is_plain_merge(mirror, commit);
}

/* Fetches what the proof needs, and decides whether it may run. */
static bool prepare(ProofLaunch *launch, const Build *build, GError **error)
{
	Service *service = launch->service;
	const ProjectConfig *project = launch->project;
	launch->commit = source_fetch(service, project, build, "*", error);
	if (!launch->commit)
		return false;
	g_autofree char *mirror = project_folder(service, project->name, FOLDER_MIRROR);
	launch->fork = build->fork || !is_own_commit(mirror, launch->commit);
	if (launch->fork && !launch->section->forks)
		return fail(error, ERROR_INPUT, "%s, and [proof %s %s] does not say forks = true",
		            build->fork
		                ? "the commit comes from a fork"
		                : "the commit is on none of the repository's branches, as a fork's is",
		            project->name, launch->section->name);
	return !project->submodules || source_fetch_submodules(service, project, launch->commit, error);
}

/* What stands for a proof that did not get as far as building. */
static Report *report_of_failure(const GError *failure)
{
	Report *report = report_new();
	report->verdict = VERDICT_UNPROVEN;
	report->why = report_format(report, "no proof was made: %s", failure->message);
	return report;
}

/* A result without a verdict of substance serves only the builds that were waiting for it. */
static Report *find_result(Store *store, const ProofKey *key, const Build *build,
                           int64_t not_before)
{
	g_autoptr(Db) db = store_read(store);
	int64_t time = 0;
	g_autoptr(Report) result = proofs_get_result(db, key, &time);
	if (result && result->status == STATUS_UNKNOWN)
		not_before = MAX(not_before, build->time * G_USEC_PER_SEC);
	return time >= not_before ? g_steal_pointer(&result) : NULL;
}

static Report *obtain_result(const ProofLaunch *launch, const Build *build, int64_t not_before,
                             GError **error)
{
	Service *service = launch->service;
	/* Waiting here, and not in the child, keeps the wait out of the time limit. */
	g_autofree char *lock_path = workspace_lock_path(service, launch->project, launch->section);
	g_auto(FileLock) lock = file_lock(lock_path, 0, service->stopping, error);
	if (lock < 0)
		return NULL;
	futimens(lock, NULL);
	g_autofree char *settings = proof_launch_digest(launch);
	ProofKey key = { build->project, launch->commit, settings };
	g_autoptr(Report) result = find_result(service->store, &key, build, not_before);
	if (result)
		return g_steal_pointer(&result);

	g_autoptr(GError) failure = NULL;
	result = proof_launch(launch, &failure);
	if (g_cancellable_is_cancelled(service->stopping)) {
		fail(error, ERROR_CANCELLED, "interrupted");
		return NULL;
	}
	result = result ? result : report_of_failure(failure);
	service_count(service, "proofs_total", "verdict",
	              result->verdict ? verdict_name(result->verdict) : "none");
	g_autoptr(Db) db = store_write(service->store);
	proofs_put_result(db, &key, result);
	return db_commit(db, error) ? g_steal_pointer(&result) : NULL;
}

static Report *load_request(Store *store, const Build *build, int64_t *not_before)
{
	g_autoptr(Db) db = store_read(store);
	return proofs_get_request(db, build, not_before);
}

bool prove_run(TaskRun *run, GError **error)
{
	Service *service = run->service;
	const ProjectConfig *project;
	g_autoptr(Build) build = task_load_build(run, &project);
	const ProofConfig *section = build ? config_find_proof(project, build->job) : NULL;
	int64_t not_before = 0;
	g_autoptr(Report) report = section ? load_request(service->store, build, &not_before) : NULL;
	/* The runner's own proof may have come meanwhile. Only a request replaces it. */
	if (!report || (build->verdict == VERDICT_PROVEN && !not_before))
		return true;

	ProofLaunch launch = { .service = service,
		                   .project = project,
		                   .section = section,
		                   .pull = build->pull,
		                   .first_patch = report->patch };
	g_autoptr(GError) failure = NULL;
	Report *result = prepare(&launch, build, &failure)
	                     ? obtain_result(&launch, build, not_before, error)
	                     : report_of_failure(failure);
	if (!result)
		return false;
	g_autofree char *place = g_strdup_printf("[proof %s %s]", project->name, section->name);
	prove_reconcile(report, result, place);
	if (g_cancellable_is_cancelled(service->stopping))
		return fail(error, ERROR_CANCELLED, "interrupted");

	g_autoptr(Db) db = store_write(service->store);
	g_autoptr(Build) now = builds_get(db, build->id);
	if (now && (not_before || now->verdict != VERDICT_PROVEN))
		builds_put_report(db, build, report, STAGE_PROVEN);
	return db_commit(db, error);
}
