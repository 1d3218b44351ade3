#include "daemon/tasks/fix_ending.h"

#include "daemon/tasks/fix_offer.h"
#include "git/commit.h"
#include "git/push.h"
#include "history/refutation.h"
#include "history/status.h"

const char *fix_ended_by_pull(const Delivery *delivery, const Pull *pull)
{
	if (!branch_name_of_lane(delivery->lane).pull)
		return NULL;

	if (!pull->number || !pull->branch)
		return "the forge has no such pull request, or the token cannot see it";
	if (pull->fork)
		return "the pull request comes from a fork";
	if (pull->is_closed)
		return "the pull request that failed is closed";
	if (g_str_has_prefix(pull->branch, FIX_BRANCH_PREFIX))
		return "the pull request is itself a fix";
	return NULL;
}

/* A job that still fails for another cause may be hiding this one. */
static bool fault_is_gone(Db *db, const Delivery *delivery)
{
	g_autoptr(CommitGraph) graph = commit_graph_open(db, delivery->project);
	g_autoptr(BranchStatus) status = branch_status_new(graph, branch_name_of_lane(delivery->lane));
	g_auto(GStrv) fingerprints = g_strsplit(delivery->fingerprints, "\n", -1);
	for (char **fingerprint = fingerprints; *fingerprint; fingerprint++)
		if (branch_status_has_open(status, *fingerprint))
			return false;

	FOR_EACH (const OpenFailure *, failure, status->failures)
		if (g_str_equal(failure->run->job, delivery->job))
			return false;
	return db_check(db, NULL);
}

static bool is_overruled(Db *db, const Delivery *delivery)
{
	g_autoptr(Report) report = delivery->is_proven ? NULL : builds_get_report(db, delivery->build);
	if (!report || report->verdict == VERDICT_REFUTED)
		return report != NULL;
	return report->verdict == VERDICT_PROVEN && !fix_has_patch(delivery, report->patch);
}

/* Whoever asks for a fix has the refutation before them, on the build's page. */
static bool is_refuted_in_another_job(Db *db, const Delivery *delivery)
{
	g_autoptr(CommitGraph) graph = commit_graph_open(db, delivery->project);
	return !delivery->was_asked && refutation_of_build(graph, delivery->build);
}

/* Two builds may turn out to be of one branch only once the forge has named it. */
static bool is_duplicate(Db *db, const Delivery *delivery)
{
	g_autoptr(GPtrArray) others = deliveries_list(db, delivery->project, NULL);
	FOR_EACH (const Delivery *, other, others) {
		bool counts = other->state <= DELIVERY_OPEN || !delivery->was_asked;
		if (other->id < delivery->id && counts && fix_is_same_fault(other, delivery))
			return true;
	}
	return false;
}

const char *fix_ended_by_builds(Store *store, const Delivery *delivery)
{
	g_autoptr(Db) db = store_read(store);
	if (fault_is_gone(db, delivery))
		return "the failure is gone";
	if (is_overruled(db, delivery) || is_refuted_in_another_job(db, delivery))
		return "a proof has since refuted the patch, or found another";
	if (delivery->state == DELIVERY_WANTED && is_duplicate(db, delivery))
		return "a fix for this failure is there already";
	return NULL;
}

bool fix_check_branch(const Delivery *delivery, const Mirror *mirror, const char **why,
                      GError **error)
{
	g_autofree char *tip = push_branch_tip(mirror, delivery->base);
	g_autofree char *reference = g_strconcat("refs/heads/", delivery->base, NULL);
	if (!tip) {
		*why = "the repository has no such branch";
		return true;
	}

	/* A person's "no" holds for as long as the fault does. */
	if (delivery->state == DELIVERY_CLOSED)
		return true;

	/* Merging the fix would bring in that commit too: a fork's, or one that was pushed away. */
	if (!commit_is_reachable(mirror->path, delivery->commit, reference)) {
		*why = "the commit that failed is not on the branch, or no longer";
		return true;
	}

	g_autoptr(GError) failure = NULL;
	g_autofree char *tree = push_patched_tree(mirror, tip, delivery->patch, &failure);
	if (g_error_matches(failure, BUILDLENS_ERROR, ERROR_INPUT))
		*why = "the patch does not apply to the branch as it is now";
	else if (failure)
		g_propagate_error(error, g_steal_pointer(&failure));
	return tree || *why;
}
