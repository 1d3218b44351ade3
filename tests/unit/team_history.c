/* Holds the status of each branch against the truth, while an invented team works (support/team.h).
 * `team_history FIRST LAST` runs other seeds than the usual ones, and `--verbose` prints the
 * history that led to the first wrong answer. */
#include "../support/team.h"

#include "base/files.h"
#include "history/views.h"

#include <inttypes.h>

#define TURNS 40

static guint32 first_seed = 1, last_seed = 24;

static struct {
	guint answers, passing, failing, suspects, true_suspects, own, from_base, wrong;
} counts;

typedef struct {
	const Team *team;
	guint32 seed;
	int turn, pull;
	const cJSON *status;
} Answer;

static guint number_of(const Team *team, const TeamCommit *commit)
{
	guint at;
	return g_ptr_array_find(team->commits, commit, &at) ? at + 1 : 0;
}

static void print_history(const Team *team)
{
	FOR_EACH (const TeamCommit *, commit, team->commits) {
		g_autoptr(GString) line = g_string_new(NULL);
		FOR_EACH (const TeamRun *, run, team->runs)
			if (run->commit == commit)
				g_string_append_printf(line, " [%u #%d on c%u part %d: %" PRIx64 "%s%s]", run_at,
				                       run->pull, number_of(team, run->base), run->part,
				                       run->faults, run->by_chance ? " chance" : "",
				                       run->is_stored ? "" : " lost");
		g_test_message("c%u %.7s after c%u c%u, faults %" PRIx64 "%s", commit_at + 1, commit->hash,
		               number_of(team, commit->parents[0]), number_of(team, commit->parents[1]),
		               commit->made & ~commit->mended, line->str);
	}
}

static void complain(const Answer *answer, const char *what)
{
	if (g_test_verbose() && !counts.wrong)
		print_history(answer->team);

	g_autofree char *json = json_print(answer->status, false);
	g_test_message("seed %u, turn %d: %s: %s", answer->seed, answer->turn, what, json);
	g_test_fail();
	counts.wrong++;
}

/* Of the commit's runs of one part and sort: the last that is stored, or else the last. */
static const TeamRun *last_try(const Team *team, const TeamRun *like)
{
	const TeamRun *last = NULL;
	FOR_EACH (const TeamRun *, run, team->runs) {
		bool is_alike = run->commit == like->commit && run->pull == like->pull &&
		                run->part == like->part && !run->base == !like->base;
		if (is_alike && (!last || run->is_stored || !last->is_stored))
			last = run;
	}
	return last;
}

static const TeamRun *last_nightly(const Team *team)
{
	const TeamRun *last = NULL;
	FOR_EACH (const TeamRun *, run, team->runs)
		if (run->part == PART_NIGHTLY && run->is_stored && team_leads_to(run->commit, team->main))
			last = run;
	return last;
}

/* A nightly failure on a commit that a forced push dropped, and a merge brought back, may be
 * forgotten once its fault is mended. */
static bool must_stay_open(const Team *team, const TeamRun *nightly)
{
	if (nightly->faults & team->main->made & ~team->main->mended)
		return true;
	for (const TeamCommit *commit = team->main; commit; commit = commit->parents[0])
		if (commit == nightly->commit)
			return nightly->faults;
	return false;
}

static void check_passing(const Answer *answer)
{
	const Team *team = answer->team;
	const TeamCommit *commit = team_find(team, json_get_string(answer->status, "commit"));
	if (!answer->pull && commit != team->main)
		complain(answer, "passing at a commit that is not the head");

	FOR_EACH (const TeamRun *, run, team->runs)
		if (run->commit == commit && run->pull == answer->pull && run->part != PART_NIGHTLY &&
		    run->faults && last_try(team, run) == run)
			complain(answer, "passing although a job fails");

	const TeamRun *nightly = answer->pull ? NULL : last_nightly(team);
	if (nightly && must_stay_open(team, nightly))
		complain(answer, "passing although the nightly job failed");
}

static bool would_show(const Team *team, const TeamRun *run, int fault)
{
	return run->is_stored && !run->by_chance && run->part != PART_LINT &&
	       team->faults[fault].parts >> run->part & 1;
}

/* The fault is seen before the suspect, or the failing job has passed after it. */
static bool is_cleared(const Answer *answer, const TeamCommit *suspect, int fault)
{
	const Team *team = answer->team;
	const TeamCommit *origin = team->faults[fault].origin;
	FOR_EACH (const TeamRun *, run, team->runs) {
		if (!would_show(team, run, fault) || run->base || (run->pull && run->pull != answer->pull))
			continue;

		if (run->faults >> fault & 1) {
			if (run->commit != suspect && team_leads_to(run->commit, suspect))
				return true;
		} else if (team_leads_to(suspect, run->commit) && team_leads_to(run->commit, origin)) {
			return true;
		}
	}
	return false;
}

/* Whether a stored build of the main branch had the fault before the pull request's builds did. */
static bool main_had_it_first(const Answer *answer, int fault)
{
	FOR_EACH (const TeamRun *, run, answer->team->runs) {
		if (!(run->faults >> fault & 1))
			continue;
		if (run->pull == answer->pull)
			return false;
		if (!run->pull && would_show(answer->team, run, fault))
			return true;
	}
	return false;
}

static void check_blame(const Answer *answer, const cJSON *part, int fault)
{
	const char *blame = json_get_string(part, "blame");
	if (g_strcmp0(blame, "this-change") == 0) {
		counts.own++;
		if (main_had_it_first(answer, fault))
			complain(answer, "the change is blamed for a fault that main had before it");
	}
	counts.from_base += g_strcmp0(blame, "base") == 0;

	const char *hash = json_get_string(part, "suspect.hash");
	const TeamCommit *suspect = hash ? team_find(answer->team, hash) : NULL;
	if (!suspect)
		return;

	counts.suspects++;
	if (suspect == answer->team->faults[fault].origin)
		counts.true_suspects++;
	else if (is_cleared(answer, suspect, fault))
		complain(answer, "the stored builds clear the suspect");
}

static void check_open(const Answer *answer)
{
	for (const cJSON *part = json_get(answer->status, "open")->child; part; part = part->next) {
		const cJSON *symbols = json_get(part, "symbols");
		for (const cJSON *name = symbols ? symbols->child : NULL; name; name = name->next) {
			const char *number = name->valuestring + strlen(TEAM_FAULT_PREFIX);
			check_blame(answer, part, (int)g_ascii_strtoll(number, NULL, 10));
		}
	}
}

static void ask_and_check(Answer answer)
{
	g_autoptr(Db) db = store_read(answer.team->store);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, TEAM_PROJECT);
	g_autoptr(cJSON) status = view_status(graph, (BranchName){ .pull = answer.pull });
	g_assert_true(db_check(db, NULL));
	answer.status = status;

	const char *state = json_get_string(status, "state");
	bool is_passing = g_str_equal(state, "passing");
	counts.answers++;
	counts.passing += is_passing;
	counts.failing += g_str_equal(state, "failing");
	if (is_passing)
		check_passing(&answer);
	else if (answer.turn == TURNS)
		complain(&answer, "not passing after all was mended");
	check_open(&answer);
}

static void follow_team(guint32 seed)
{
	g_autofree char *folder = g_dir_make_tmp("team-XXXXXX", NULL);
	Team *team = team_new(folder, seed);
	guint wrong = counts.wrong;
	for (int turn = 0; turn < TURNS && counts.wrong == wrong; turn++) {
		team_work(team);
		ask_and_check((Answer){ team, seed, .turn = turn });
		FOR_EACH (const TeamPull *, pull, team->pulls)
			ask_and_check((Answer){ team, seed, turn, .pull = pull->number });
	}

	team_clean_up(team);
	ask_and_check((Answer){ team, seed, .turn = TURNS });
	team_free(team);
	files_remove_tree(folder);
}

static void test_histories(void)
{
	for (guint32 seed = first_seed; seed <= last_seed; seed++)
		follow_team(seed);

	g_test_message("%u answers: %u passing, %u failing, %u wrong", counts.answers, counts.passing,
	               counts.failing, counts.wrong);
	g_test_message("%u suspects, of which %u made the fault; %u faults blamed on a change, %u on "
	               "its base",
	               counts.suspects, counts.true_suspects, counts.own, counts.from_base);

	/* To say "waiting" and blame nobody would never be wrong either. */
	g_assert_cmpuint(counts.passing, >, counts.answers / 20);
	g_assert_cmpuint(counts.true_suspects, >, counts.suspects / 2);
	g_assert_cmpuint(counts.own, >, 0);
	g_assert_cmpuint(counts.from_base, >, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	if (argc == 3) {
		first_seed = (guint32)g_ascii_strtoull(argv[1], NULL, 10);
		last_seed = (guint32)g_ascii_strtoull(argv[2], NULL, 10);
	}
	g_test_add_func("/team/histories", test_histories);
	return g_test_run();
}
