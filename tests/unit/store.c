/* The rules of the store that no route shows on its own. */
#include "base/files.h"
#include "store/builds.h"
#include "store/queue.h"
#include "store/sql.h"
#include "store/upkeep.h"

typedef struct {
	char *folder;
	Store *store;
	Db *db;
} Fixture;

static void set_up(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
	fixture->folder = g_dir_make_tmp(NULL, NULL);
	fixture->store = store_open(fixture->folder, STORE_SERVE, NULL);
	fixture->db = store_write(fixture->store);
}

static void tear_down(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
	g_autoptr(GError) error = NULL;
	db_commit(fixture->db, &error);
	g_assert_no_error(error);
	db_end(fixture->db);
	store_close(fixture->store);
	files_remove_tree(fixture->folder);
	g_free(fixture->folder);
}

static void test_twins_wait_once_and_never_run_together(Fixture *fixture,
                                                        G_GNUC_UNUSED const void *data)
{
	Db *db = fixture->db;
	Task task = { .lane = LANE_NETWORK, .kind = "comment", .key = "7" };
	queue_add(db, &task);
	queue_add(db, &task);
	g_assert_cmpint(queue_length(db, LANE_NETWORK), ==, 1);
	g_assert_null(queue_claim(db, LANE_PROOF));
	g_autoptr(Task) first = queue_claim(db, LANE_NETWORK);
	queue_add(db, &task);
	g_assert_null(queue_claim(db, LANE_NETWORK));
	queue_finish(db, first);
	g_autoptr(Task) second = queue_claim(db, LANE_NETWORK);
	queue_retry(db, second, 1000, "busy");
	g_assert_null(queue_claim(db, LANE_NETWORK));
	g_assert_cmpfloat(queue_time_to_next(db, LANE_NETWORK, 5000), >, 500);
}

static void test_a_task_that_brings_the_service_down_is_set_aside(Fixture *fixture,
                                                                  G_GNUC_UNUSED const void *data)
{
	queue_add(fixture->db, &(Task){ .lane = LANE_SOURCE, .kind = "source" });
	for (int i = 0; i < TASK_MAX_CRASHES; i++) {
		g_autoptr(Task) task = queue_claim(fixture->db, LANE_SOURCE);
		g_assert_nonnull(task);
		queue_recover(fixture->db);
	}
	g_assert_null(queue_claim(fixture->db, LANE_SOURCE));
	g_assert_cmpint(queue_count_set_aside(fixture->db), ==, 1);
}

typedef struct {
	Store *store;
	int stop;
} Sweeper;

static void *sweep_until_stopped(void *data)
{
	Sweeper *sweeper = data;
	while (!g_atomic_int_get(&sweeper->stop))
		logs_sweep(sweeper->store);
	return NULL;
}

static void test_a_sweep_takes_no_log_that_is_being_written(Fixture *fixture,
                                                            G_GNUC_UNUSED const void *data)
{
	Sweeper sweeper = { .store = fixture->store };
	GThread *thread = g_thread_new("sweeper", sweep_until_stopped, &sweeper);
	g_autofree char *incoming = g_build_filename(fixture->folder, "incoming", NULL);
	for (int i = 0; i < 3000; i++) {
		g_autoptr(LogWriter) writer = log_writer_new(fixture->store, 1);
		g_assert_true(log_writer_add(writer, "x", 1, NULL));
		g_autoptr(GPtrArray) files = files_list(incoming);
		g_assert_cmpuint(files->len, ==, 1);
	}

	g_atomic_int_set(&sweeper.stop, true);
	g_thread_join(thread);
}

static Build *add_build(Db *db, Status status)
{
	return builds_get(
		db,
		builds_add(db, &(Build){ .project = "p", .commit = "c", .attempt = "1", .status = status },
	               NULL));
}

static void test_retention_spares_what_a_task_is_using(Fixture *fixture,
                                                       G_GNUC_UNUSED const void *data)
{
	Db *db = fixture->db;
	g_autoptr(Build) build = add_build(db, STATUS_FAILED);
	db_run(db, "UPDATE builds SET state = 'done'");
	queue_for_build(db, LANE_PROOF, "proof", build->id);
	g_autoptr(Task) task = queue_claim(db, LANE_PROOF);
	g_assert_true(queue_works_on_project(db, "p"));
	g_assert_false(queue_works_on_project(db, "other"));
	g_assert_cmpint(retention_delete_some(db, G_MAXINT64, build->id), ==, 0);

	queue_finish(db, task);
	g_assert_false(queue_works_on_project(db, "p"));
	g_assert_cmpint(retention_delete_some(db, G_MAXINT64, build->id), ==, 1);
}

static bool put(Db *db, const Build *build, Stage stage, Verdict verdict)
{
	g_autoptr(Report) report = report_new();
	Cause *cause = report_new_cause(report);
	cause->kind = KIND_TIMEOUT;
	cause->title = cause->fingerprint = "slow";
	g_ptr_array_add(report->causes, cause);
	report->status = STATUS_FAILED;
	report->verdict = verdict;
	return builds_put_report(db, build, report, stage);
}

static void test_a_report_gives_way_only_to_a_better_one(Fixture *fixture,
                                                         G_GNUC_UNUSED const void *data)
{
	Db *db = fixture->db;
	g_autoptr(Build) stale = add_build(db, STATUS_PASSED);
	g_autoptr(Build) build = add_build(db, STATUS_FAILED);
	g_assert_false(put(db, stale, STAGE_ANALYSED, VERDICT_NONE));
	g_assert_true(put(db, build, STAGE_SUGGESTED, VERDICT_UNPROVEN));
	g_assert_false(put(db, build, STAGE_ANALYSED, VERDICT_NONE));
	g_assert_true(put(db, build, STAGE_PROVEN, VERDICT_UNPROVEN));
	g_assert_false(put(db, build, STAGE_RUNNER, VERDICT_UNPROVEN));
	g_assert_true(put(db, build, STAGE_RUNNER, VERDICT_PROVEN));
	g_assert_false(put(db, build, STAGE_PROVEN, VERDICT_UNPROVEN));
	g_assert_true(put(db, build, STAGE_PROVEN, VERDICT_REFUTED));
	g_assert_false(put(db, build, STAGE_RUNNER, VERDICT_PROVEN));
}

/* Stored indexes depend on these very terms. */
static void test_the_index_keeps_its_terms(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
	static const char count[] = "SELECT count(*) FROM failure_index WHERE failure_index MATCH ?";
	SqlValue terms = sql_text("p70 k74696d656f7574 w73 w736c6f");
	g_autoptr(Build) build = add_build(fixture->db, STATUS_FAILED);
	put(fixture->db, build, STAGE_ANALYSED, VERDICT_NONE);
	g_assert_cmpint(db_integer(fixture->db, count, terms), ==, 1);
	builds_delete(fixture->db, build->id);
	g_assert_cmpint(db_integer(fixture->db, count, terms), ==, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add("/queue/twins", Fixture, NULL, set_up, test_twins_wait_once_and_never_run_together,
	           tear_down);
	g_test_add("/queue/crashes", Fixture, NULL, set_up,
	           test_a_task_that_brings_the_service_down_is_set_aside, tear_down);
	g_test_add("/reports/stages", Fixture, NULL, set_up,
	           test_a_report_gives_way_only_to_a_better_one, tear_down);
	g_test_add("/index/terms", Fixture, NULL, set_up, test_the_index_keeps_its_terms, tear_down);
	g_test_add("/logs/sweep", Fixture, NULL, set_up,
	           test_a_sweep_takes_no_log_that_is_being_written, tear_down);
	g_test_add("/retention/in-use", Fixture, NULL, set_up,
	           test_retention_spares_what_a_task_is_using, tear_down);
	return g_test_run();
}
