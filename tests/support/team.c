#include "team.h"

#include "diagnose/diagnose.h"
#include "git/library.h"
#include "history/history.h"
#include "store/branches.h"
#include "store/times.h"

#define HOUR 3600L
#define MOST_OPEN_PULLS 3

/* A report on its way to the service. */
typedef struct {
	Build build;
	TeamRun *completes; /* or NULL, for an early step */
	const char *log;
	int due;
} Message;

typedef struct TeamState {
	GRand *dice;
	git_repository *repository;
	char *path;
	GStringChunk *strings;
	GPtrArray *messages;
	int64_t clock, last_nightly;
	int tick, rounds, pull_count;
	bool is_calm, is_renamed;
	bool names_merges, builds_pushes_too; /* how this team's CI treats pull requests */
} TeamState;

static bool chance(const Team *team, int percent)
{
	return g_rand_int_range(team->state->dice, 0, 100) < percent;
}

static bool mishap(const Team *team, int percent)
{
	return !team->state->is_calm && chance(team, percent);
}

static int pick(const Team *team, guint count)
{
	return g_rand_int_range(team->state->dice, 0, (int)count);
}

G_GNUC_PRINTF(2, 3)
static const char *text(const Team *team, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *made = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return g_string_chunk_insert(team->state->strings, made);
}

static uint64_t live_faults(const TeamCommit *commit)
{
	return commit->made & ~commit->mended;
}

bool team_leads_to(const TeamCommit *ancestor, const TeamCommit *commit)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	g_ptr_array_add(queue, (TeamCommit *)commit);
	FOR_EACH (const TeamCommit *, each, queue)
		for (int i = 0; i < 2 && each->parents[i]; i++)
			array_add_once(queue, each->parents[i]);
	return array_has(queue, ancestor);
}

const TeamCommit *team_find(const Team *team, const char *hash)
{
	FOR_EACH (const TeamCommit *, commit, team->commits)
		if (g_str_equal(commit->hash, hash))
			return commit;
	return NULL;
}

/* The repository */

static git_tree *write_tree(const Team *team, const git_commit *parent, const char *file)
{
	git_repository *repository = team->state->repository;
	g_autoptr(git_tree) old = NULL;
	git_treebuilder *builder;
	git_oid id;
	g_assert_true(!parent || git_commit_tree(&old, parent) == 0);
	g_assert_cmpint(git_treebuilder_new(&builder, repository, old), ==, 0);

	const char *content = text(team, "%u\n", team->commits->len);
	g_assert_cmpint(git_blob_create_from_buffer(&id, repository, content, strlen(content)), ==, 0);
	git_treebuilder_insert(NULL, builder, file, &id, GIT_FILEMODE_BLOB);
	git_treebuilder_write(&id, builder);
	git_treebuilder_free(builder);

	git_tree *tree;
	g_assert_cmpint(git_tree_lookup(&tree, repository, &id), ==, 0);
	return tree;
}

static TeamCommit *add_commit(Team *team, const TeamCommit *first, const TeamCommit *second,
                              const char *file)
{
	TeamState *state = team->state;
	TeamCommit *commit = g_new0(TeamCommit, 1);
	*commit = (TeamCommit){ .parents = { first, second } };
	g_ptr_array_add(team->commits, commit);

	git_commit *parents[2] = { 0 };
	int count = 0;
	for (; count < 2 && commit->parents[count]; count++) {
		commit->made |= commit->parents[count]->made;
		commit->mended |= commit->parents[count]->mended;
		git_commit_lookup(&parents[count], state->repository, &commit->parents[count]->id);
	}

	git_signature *author;
	git_signature_new(&author, "buildlens tests", "tests@example.com", ++state->clock, 0);
	g_autoptr(git_tree) tree = write_tree(team, parents[0], file);
	int result = git_commit_create_v(&commit->id, state->repository, NULL, author, author, NULL,
	                                 text(team, "c%u", team->commits->len), tree, count, parents[0],
	                                 parents[1]);
	g_assert_cmpint(result, ==, 0);
	git_oid_tostr(commit->hash, sizeof commit->hash, &commit->id);

	git_signature_free(author);
	git_commit_free(parents[0]);
	git_commit_free(parents[1]);
	return commit;
}

static TeamCommit *merge(Team *team, const TeamCommit *first, const TeamCommit *second)
{
	bool touches_code = (second->made & ~first->made) || (second->mended & ~first->mended);
	return add_commit(team, first, second, touches_code ? "main.cc" : "README");
}

static void set_reference(const Team *team, const char *name, const TeamCommit *commit)
{
	g_autoptr(git_reference) reference = NULL;
	int result =
		git_reference_create(&reference, team->state->repository, name, &commit->id, 1, "");
	g_assert_cmpint(result, ==, 0);
}

/* It makes a fault, mends some, or is harmless. A harmless one may touch the code all the same. */
static const TeamCommit *write_change(Team *team, const TeamCommit *parent)
{
	bool mends = live_faults(parent) && chance(team, 45);
	bool breaks = !mends && team->fault_count < TEAM_MAX_FAULTS && mishap(team, 30);
	bool touches_code = mends || breaks || chance(team, 40);
	TeamCommit *commit = add_commit(team, parent, NULL, touches_code ? "main.cc" : "README");

	uint64_t live = live_faults(commit);
	if (mends)
		commit->mended |= chance(team, 60) ? live : live & -live;
	if (breaks) {
		unsigned parts = chance(team, 40) ? ~0U : 1U << pick(team, PART_LINT);
		team->faults[team->fault_count] = (Fault){ commit, parts };
		commit->made |= UINT64_C(1) << team->fault_count++;
	}
	return commit;
}

/* The CI */

static const char *write_log(const Team *team, TeamRun *run)
{
	if (mishap(team, 4)) {
		run->by_chance = true;
		return "FAILED: main.cc.o \n/usr/bin/c++ -o main.cc.o -c main.cc\n"
			   "main.cc:9:1: fatal error: error writing to /tmp/cc1.s: No space left on device\n"
			   "ninja: build stopped: subcommand failed.\n";
	}
	if (!run->faults && run->part == PART_PLAIN && mishap(team, 8)) {
		run->by_chance = true;
		return "1/1 Test #1: timing ...........***Failed    0.01 sec\n"
			   "The following tests FAILED:\n\t  1 - timing (Failed)\nErrors while running CTest\n";
	}
	if (!run->faults)
		return NULL;

	g_autoptr(GString) log = g_string_new("FAILED: app \n: && /usr/bin/c++ main.cc.o -o app && :\n"
	                                      "/usr/bin/ld: CMakeFiles/app.dir/main.cc.o: in function "
	                                      "`main':\n");
	for (int fault = 0; fault < team->fault_count; fault++)
		if (run->faults >> fault & 1)
			g_string_append_printf(log, "main.cc:(.text+0x9): undefined reference to `%s%d'\n",
			                       TEAM_FAULT_PREFIX, fault);
	return text(team, "%sninja: build stopped: subcommand failed.\n", log->str);
}

/* Returns when it arrives, which is no earlier than `earliest`; -1 if it is lost. */
static int post(Team *team, const Message *draft, int earliest)
{
	if (earliest < 0 || mishap(team, 3))
		return -1;

	Message *message = g_memdup2(draft, sizeof *draft);
	message->build.job_time = ++team->state->clock;
	message->due = team->state->tick + (mishap(team, 15) ? 1 + pick(team, 4) : 0);
	message->due = MAX(message->due, earliest);
	g_ptr_array_add(team->state->messages, message);
	return message->due;
}

/* The job may be killed between any two of its messages. */
static void post_steps(Team *team, const Message *last)
{
	int due = 0;
	for (int i = 0; i < 4; i++) {
		Message message = *last;
		message.build.whole_job = false;
		message.build.attempt = text(team, "job:%u", team->runs->len);
		message.build.step = i < 2 ? "configure" : "build";
		message.build.step_key = text(team, "%u-%d", team->runs->len, i / 2);
		message.build.started = i % 2 == 0;
		if (i < 3) {
			message.build.status = message.build.started ? STATUS_UNKNOWN : STATUS_PASSED;
			message.completes = NULL;
			message.log = NULL;
		}
		due = post(team, &message, due);
	}
}

static void run_part(Team *team, TeamRun draft, const TeamCommit *built, const char *round)
{
	static const char *const names[] = { "linux", "matrix", "matrix", "steps", "nightly", "lint" };
	TeamState *state = team->state;
	TeamRun *run = g_memdup2(&draft, sizeof draft);
	g_ptr_array_add(team->runs, run);
	for (int fault = 0; fault < team->fault_count; fault++)
		if (run->part != PART_LINT && team->faults[fault].parts >> run->part & 1)
			run->faults |= live_faults(built) & UINT64_C(1) << fault;

	Message message = { .completes = run, .log = write_log(team, run) };
	message.build = (Build){
		.project = TEAM_PROJECT,
		.commit = run->commit->hash,
		.built_commit = run->base && state->names_merges ? built->hash : NULL,
		.job = run->part == PART_PLAIN && state->is_renamed ? "linux-gcc" : names[run->part],
		.branch = run->pull ? text(team, "topic-%d", run->pull) : "main",
		.pull = run->pull,
		.event = run->base ? EVENT_PULL : EVENT_PUSH,
		.status = message.log ? STATUS_FAILED : STATUS_PASSED,
		.round = round,
		.whole_job = true,
	};
	if (run->part == PART_NIGHTLY)
		message.build.event = EVENT_SCHEDULE;

	if (run->part == PART_STEPS)
		post_steps(team, &message);
	else
		post(team, &message, 0);
}

static void run_jobs(Team *team, const TeamCommit *commit, int pull, const TeamCommit *base)
{
	const TeamCommit *built = base ? merge(team, base, commit) : commit;
	const char *round = text(team, "round:%d", team->state->rounds++);
	for (JobPart part = 0; part < PART_COUNT; part++)
		if (part < PART_NIGHTLY || (part == PART_LINT && base))
			run_part(team, (TeamRun){ commit, base, pull, .part = part }, built, round);
}

static void deliver(Team *team, Message *message)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Db) db = store_write_lazily(team->store);
	message->build.time = team->state->clock;
	g_autoptr(Build) stored = builds_get(db, builds_add(db, &message->build, NULL));
	g_assert(stored);
	if (stored->state == BUILD_QUEUED) {
		const char *log = message->log ? message->log : "";
		DiagnoseOptions options = { .status = stored->sent_status };
		g_autoptr(Report) report = diagnose_bytes(log, strlen(log), &options, NULL);
		builds_put_report(db, stored, report, STAGE_ANALYSED);
	}
	db_commit(db, &error);
	g_assert_no_error(error);
	g_clear_pointer(&db, db_end);

	history_record(team->store, stored->id, team->state->path, REPOSITORY_CURRENT, "main", &error);
	g_assert_no_error(error);
	if (message->completes)
		message->completes->is_stored = true;
}

static void deliver_due(Team *team)
{
	TeamState *state = team->state;
	for (guint i = 0; i < state->messages->len;) {
		Message *message = state->messages->pdata[i];
		if (message->due > state->tick && !state->is_calm) {
			i++;
			continue;
		}
		deliver(team, message);
		g_ptr_array_remove_index(state->messages, i);
	}

	g_autoptr(GError) error = NULL;
	history_follow_main(team->store, TEAM_PROJECT, state->path, branches_mark(team->store), &error);
	g_assert_no_error(error);
}

/* What people do */

static void move_main(Team *team, const TeamCommit *commit)
{
	team->main = commit;
	set_reference(team, "refs/heads/main", commit);
}

static void push_main(Team *team, const TeamCommit *commit)
{
	move_main(team, commit);
	run_jobs(team, commit, 0, NULL);
}

static void push_pull(Team *team, TeamPull *pull, const TeamCommit *commit)
{
	pull->head = commit;
	set_reference(team, text(team, "refs/pull/%d/head", pull->number), commit);
	if (team->state->builds_pushes_too)
		run_jobs(team, commit, pull->number, NULL);
	run_jobs(team, commit, pull->number, team->main);
}

static const TeamCommit *recent_main(const Team *team)
{
	const TeamCommit *commit = team->main;
	for (int back = pick(team, 3); back && commit->parents[0]; back--)
		commit = commit->parents[0];
	return commit;
}

static void work_on_main(Team *team)
{
	int choice = pick(team, 100);
	if (choice < 60) {
		push_main(team, write_change(team, team->main));
	} else if (choice < 72) {
		push_main(team, write_change(team, write_change(team, team->main)));
	} else if (choice < 82) {
		/* `git pull` puts the main branch on the merge's second side. */
		push_main(team, merge(team, write_change(team, recent_main(team)), team->main));
	} else if (choice < 88 && team->commits->len > 12) {
		move_main(team, recent_main(team));
	} else if (choice < 92) {
		team->state->is_renamed = true;
		push_main(team, write_change(team, team->main));
	} else {
		run_jobs(team, team->main, 0, NULL);
	}
}

static void work_on_pull(Team *team)
{
	if (!team->pulls->len || (team->pulls->len < MOST_OPEN_PULLS && chance(team, 25))) {
		TeamPull *pull = g_new0(TeamPull, 1);
		pull->number = ++team->state->pull_count;
		g_ptr_array_add(team->pulls, pull);
		push_pull(team, pull, write_change(team, recent_main(team)));
		return;
	}

	TeamPull *pull = team->pulls->pdata[pick(team, team->pulls->len)];
	int choice = pick(team, 100);
	if (choice < 45) {
		push_pull(team, pull, write_change(team, pull->head));
	} else if (choice < 57) {
		push_pull(team, pull, write_change(team, team->main));
	} else if (choice < 67) {
		push_pull(team, pull, merge(team, pull->head, team->main));
	} else if (choice < 77) {
		run_jobs(team, pull->head, pull->number, team->main);
	} else {
		push_main(team, merge(team, team->main, pull->head));
		g_ptr_array_remove(team->pulls, pull);
	}
}

static void let_time_pass(Team *team, int64_t seconds)
{
	TeamState *state = team->state;
	state->tick++;
	state->clock += seconds;
	if (state->clock - state->last_nightly >= DAY_SECONDS) {
		state->last_nightly = state->clock;
		run_part(team, (TeamRun){ team->main, .part = PART_NIGHTLY }, team->main, NULL);
	}
	deliver_due(team);
}

void team_work(Team *team)
{
	if (chance(team, 50))
		work_on_main(team);
	else
		work_on_pull(team);
	let_time_pass(team, HOUR + pick(team, 2 * HOUR));
}

void team_clean_up(Team *team)
{
	team->state->is_calm = true;
	TeamCommit *mended = add_commit(team, team->main, NULL, "main.cc");
	mended->mended = mended->made;
	push_main(team, mended);
	for (int i = 0; i < 5; i++) {
		let_time_pass(team, DAY_SECONDS / 2);
		push_main(team, write_change(team, team->main));
	}
	let_time_pass(team, HOUR);
}

Team *team_new(const char *folder, guint32 seed)
{
	TeamState *state = g_new(TeamState, 1);
	*state = (TeamState){ .dice = g_rand_new_with_seed(seed),
		                  .path = g_build_filename(folder, "repository", NULL),
		                  .strings = g_string_chunk_new(4096),
		                  .messages = g_ptr_array_new_with_free_func(g_free),
		                  .clock = time_now() - 20 * DAY_SECONDS,
		                  .is_calm = true,
		                  .names_merges = seed & 1,
		                  .builds_pushes_too = seed & 2 };
	libgit_start();
	g_assert_cmpint(git_repository_init(&state->repository, state->path, true), ==, 0);

	Team *team = g_new(Team, 1);
	g_autofree char *data = g_build_filename(folder, "data", NULL);
	*team = (Team){ .store = store_open(data, STORE_WRITE, NULL),
		            .pulls = g_ptr_array_new_with_free_func(g_free),
		            .commits = g_ptr_array_new_with_free_func(g_free),
		            .runs = g_ptr_array_new_with_free_func(g_free),
		            .state = state };
	g_assert_nonnull(team->store);

	/* Nobody can wait for a job that has never reported. */
	for (int i = 0; i < 3; i++) {
		push_main(team, add_commit(team, team->main, NULL, "README"));
		let_time_pass(team, HOUR);
	}
	work_on_pull(team);
	let_time_pass(team, HOUR);
	state->is_calm = false;
	return team;
}

void team_free(Team *team)
{
	TeamState *state = team->state;
	g_rand_free(state->dice);
	git_repository_free(state->repository);
	g_free(state->path);
	g_string_chunk_free(state->strings);
	g_ptr_array_unref(state->messages);
	g_free(state);

	store_close(team->store);
	g_ptr_array_unref(team->pulls);
	g_ptr_array_unref(team->commits);
	g_ptr_array_unref(team->runs);
	g_free(team);
}
