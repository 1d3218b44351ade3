/* The lines of build tools, test runners and CI services. */
#include "diagnose/facts.h"
#include "diagnose/paths.h"
#include "diagnose/readers.h"
#include "diagnose/steps.h"

#define REMEMBERED_OBJECTS 32
#define MAX_ERRORS_OF_A_TEST 200
#define REASON_REACH_LINES 4 /* from a loader's error down to the line that gives its reason */

RuleReader reader_named(const char *name)
{
	const NamedReader *tables[] = { build_readers, cmake_readers, compile_readers, link_readers,
		                            note_readers };
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		for (const NamedReader *row = tables[i]; row->name; row++)
			if (g_str_equal(row->name, name))
				return row->read;
	return NULL;
}

static bool read_routine(Scan *scan, G_GNUC_UNUSED Diagnostic *draft)
{
	transcript_last(&scan->transcript)->routine = true;
	return true;
}

/* A progress line. The rule captures Ninja's "[3/10]" as `line` and `column`, which are 0 for
 * Make's percentage. `name` is set only by Make's "[100%] Built target". */
static bool read_progress(Scan *scan, Diagnostic *draft)
{
	LinesAbove *above = &scan->above;
	if (draft->object) {
		g_queue_push_tail(&above->objects, g_strdup(draft->object));
		if (above->objects.length > REMEMBERED_OBJECTS)
			g_free(g_queue_pop_head(&above->objects));
	}

	if (draft->output)
		g_string_assign(above->linking, draft->output);
	g_string_truncate(above->test, 0);

	if (scan->cmake.open)
		return true;

	/* Ninja's next progress line ends the output of a failed command. */
	unsigned finished = draft->line;
	unsigned total = draft->column;
	if (total) {
		scan->open_step = NULL;
		g_string_truncate(above->unit, 0);
	}

	if (draft->name || (total && finished == total)) {
		scan->ending.succeeded = scan->line.number;
		draft->role = ROLE_CARRIED_ON;
	} else {
		scan->ending.succeeded = 0;
	}
	return read_routine(scan, draft);
}

/* An earlier success says nothing about work that starts after it. */
static bool read_unfinished(Scan *scan, Diagnostic *draft)
{
	scan->ending.succeeded = 0;
	return read_routine(scan, draft);
}

static bool read_ctest_runs(Scan *scan, Diagnostic *draft)
{
	scan->in_tests = true;
	if (draft->role == ROLE_CONTEXT)
		return read_unfinished(scan, draft);
	return true;
}

static bool read_ctest_ended(Scan *scan, G_GNUC_UNUSED Diagnostic *draft)
{
	scan->in_tests = false;
	return true;
}

static bool read_lane(Scan *scan, Diagnostic *draft)
{
	if (scan->line.lane && !scan_is_full(scan))
		g_hash_table_insert(scan->lanes, GUINT_TO_POINTER(scan->line.lane),
		                    (char *)scan_keep(scan, draft->target));
	if (draft->name && !scan->report->facts.build_type)
		scan->report->facts.build_type = report_keep(scan->report, draft->name);
	return read_routine(scan, draft);
}

static bool read_summary_start(Scan *scan, Diagnostic *draft)
{
	scan->repeating = true;
	return read_routine(scan, draft);
}

static bool read_next_job(Scan *scan, Diagnostic *draft)
{
	scan_finish(scan);
	scan->ending = (LogEnding){ 0 };
	return read_routine(scan, draft);
}

static bool read_compiler_identity(Scan *scan, Diagnostic *draft)
{
	facts_set_compiler(scan->report, draft->name);
	return read_routine(scan, draft);
}

static bool read_cmake_command(Scan *scan, Diagnostic *draft)
{
	if (!scan->open_step && !scan->cmake.open && !scan->ending.failed)
		facts_read_cmake_command(scan->report, draft->message);
	return read_routine(scan, draft);
}

/* Make gives the rule's place first, and older ones give it on a line of its own above. */
static bool read_make_failure(Scan *scan, Diagnostic *draft)
{
	const char *above = scan->above.previous->str;
	if (!draft->object && strstr(above, "build.make:") && draft->output &&
	    strstr(above, draft->output))
		draft->object = above;
	return true;
}

static bool read_certain(G_GNUC_UNUSED Scan *scan, Diagnostic *draft)
{
	draft->certain = true;
	return true;
}

/* The words of a machine's failure also turn up in the output of tests that pass. */
static bool read_fault_if_error(G_GNUC_UNUSED Scan *scan, Diagnostic *draft)
{
	if (strcasestr(draft->text, "error") || strcasestr(draft->text, "fatal"))
		draft->role = ROLE_FAULT;
	return true;
}

static bool read_ignored(Scan *scan, G_GNUC_UNUSED Diagnostic *draft)
{
	steps_excuse(scan, EXCUSE_BUT_SOURCES);
	return true;
}

/* An error of the build tool itself, which names the output that cannot be made. */
static bool read_failed_output(Scan *scan, Diagnostic *draft)
{
	if (draft->output)
		draft->target = scan_hold(scan, log_target_of_output(draft->output));
	return read_certain(scan, draft);
}

/* A line that gives the reason for the error above it. */
static bool read_overrules_last(Scan *scan, Diagnostic *draft)
{
	Diagnostic *last = scan_recent(scan, REASON_REACH_LINES);
	if (last && kind_group(last->kind) == GROUP_LOAD) {
		draft->subject = last->subject;
		last->dropped = true;
	}
	return true;
}

static bool read_not_a_program(G_GNUC_UNUSED Scan *scan, Diagnostic *draft)
{
	static const char *const programs[] = { "bison", "flex", "pkg-config", "python", "perl",
		                                    "nasm",  "yasm", "makeinfo",   "m4",     NULL };
	return !g_strv_contains(programs, draft->subject);
}

static bool read_test_start(Scan *scan, Diagnostic *draft)
{
	g_string_assign(scan->above.test, draft->subject);
	scan->above.test_start = scan->diagnostics->len;
	return read_unfinished(scan, draft);
}

/* What a test that passes prints is no error. */
static bool read_test_pass(Scan *scan, Diagnostic *draft)
{
	if (scan->above.test->len) {
		for (guint i = scan->above.test_start; i < scan->diagnostics->len; i++) {
			Diagnostic *printed = scan->diagnostics->pdata[i];
			printed->dropped = true;
		}
	}

	g_string_truncate(scan->above.test, 0);
	return read_routine(scan, draft);
}

static bool read_ctest_pass(Scan *scan, Diagnostic *draft)
{
	GPtrArray *pending = scan->pending;
	for (guint i = pending->len; i-- > 0 && pending->len - i < MAX_ERRORS_OF_A_TEST;) {
		Diagnostic *printed = pending->pdata[i];
		if (printed->test && printed->test == draft->line) /* `line` has the test's number */
			printed->dropped = true;
	}
	return read_routine(scan, draft);
}

/* GoogleTest counts the tests that passed even when others failed. */
static bool read_tests_passed(Scan *scan, G_GNUC_UNUSED Diagnostic *draft)
{
	for (guint i = scan->pending->len; i-- > 0 && scan->pending->len - i < SCAN_CONTEXT_LINES;)
		if (((Diagnostic *)scan->pending->pdata[i])->kind == KIND_TEST_FAILED)
			return false;
	return true;
}

static bool read_test_failure(Scan *scan, G_GNUC_UNUSED Diagnostic *draft)
{
	g_string_truncate(scan->above.test, 0);
	return true;
}

static bool read_running_test(Scan *scan, Diagnostic *draft)
{
	draft->subject = scan->above.test->str;
	return scan->above.test->len;
}

/* On Windows, GoogleTest words a failed assertion like a compiler. */
static bool read_assertion(Scan *scan, Diagnostic *draft)
{
	if (!scan->above.test->len)
		return g_str_has_suffix(draft->text, ": Failure");

	draft->subject = scan->above.test->str;
	return true;
}

const NamedReader build_readers[] = {
	{ "routine", read_routine },
	{ "progress", read_progress },
	{ "unfinished", read_unfinished },
	{ "ctest-runs", read_ctest_runs },
	{ "ctest-ended", read_ctest_ended },
	{ "lane", read_lane },
	{ "summary-start", read_summary_start },
	{ "next-job", read_next_job },
	{ "compiler-identity", read_compiler_identity },
	{ "cmake-command", read_cmake_command },
	{ "make-failure", read_make_failure },
	{ "fault-if-error", read_fault_if_error },
	{ "ignored", read_ignored },
	{ "failed-output", read_failed_output },
	{ "overrules-last", read_overrules_last },
	{ "not-a-program", read_not_a_program },
	{ "certain", read_certain },
	{ "test-start", read_test_start },
	{ "test-pass", read_test_pass },
	{ "ctest-pass", read_ctest_pass },
	{ "tests-passed", read_tests_passed },
	{ "test-failure", read_test_failure },
	{ "running-test", read_running_test },
	{ "assertion", read_assertion },
	{ NULL, NULL },
};
