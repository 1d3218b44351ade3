/* When two builds show the same cause, and what a proof may then say of a log. Builds nothing. */
#include "finding/cause_match.h"
#include "prove/reconcile.h"

static Report *failed_report(const char *system)
{
	Report *report = report_new();
	report->status = STATUS_FAILED;
	report->facts.system = system;
	return report;
}

static Cause *add_cause(Report *report, Kind kind, const char *fingerprint, const char *target)
{
	Cause *cause = report_new_cause(report);
	cause->kind = kind;
	cause->logged_kind = kind;
	cause->fingerprint = fingerprint;
	cause->title = fingerprint;
	cause->target = target;
	g_ptr_array_add(report->causes, cause);
	return cause;
}

/* `symbols` has blanks between the names, and serves as the fingerprint too. */
static Cause *add_undefined(Report *report, const char *target, const char *symbols)
{
	Cause *cause = add_cause(report, KIND_UNDEFINED_SYMBOL, symbols, target);
	g_auto(GStrv) names = g_strsplit(symbols, " ", -1);
	for (char **name = names; *name; name++)
		report_add_line(report, cause->symbols, "%s", *name);
	return cause;
}

static Fix *add_fix(Report *report, Cause *cause)
{
	Fix *fix = report_new_fix(report);
	g_ptr_array_add(cause->fixes, fix);
	return fix;
}

/* A proof that fixed undefined `symbols` in `target`. */
static Report *proof_of(const char *system, const char *target, const char *symbols)
{
	Report *proof = failed_report(system);
	Fix *fix = add_fix(proof, add_undefined(proof, target, symbols));
	fix->verdict = VERDICT_PROVEN;
	fix->proof = report_new_proof(proof);
	proof->verdict = VERDICT_PROVEN;
	proof->patch = "the patch";
	return proof;
}

static const Fix *best_fix(const Cause *cause)
{
	g_assert_cmpuint(cause->fixes->len, >, 0);
	return cause->fixes->pdata[0];
}

static void assert_unproven(const Report *report, const char *why)
{
	g_assert_cmpint(report->verdict, ==, VERDICT_UNPROVEN);
	g_assert_nonnull(strstr(report->why, why));
}

static void test_links_go_by_symbols(void)
{
	g_autoptr(Report) before = failed_report(NULL);
	g_autoptr(Report) after = failed_report(NULL);
	const Cause *whole = add_undefined(before, "server", "encode decode");
	const Cause *rest = add_undefined(after, "server", "decode");

	g_assert_cmpuint(cause_match_weight(whole, after->causes), ==, 1);
	g_assert_false(cause_match_covered(whole, after->causes));
	g_assert_null(cause_match_find(whole, after->causes));
	g_assert_true(cause_match_find(rest, before->causes) == whole);
}

static void test_logged_kind_decides(void)
{
	g_autoptr(Report) before = failed_report(NULL);
	g_autoptr(Report) after = failed_report(NULL);
	Cause *cause = add_undefined(before, "server", "timer");
	Cause *again = add_undefined(after, "server", "timer");

	cause->kind = KIND_VEXING_PARSE;
	g_assert_true(cause_match_covered(cause, after->causes));
	again->logged_kind = KIND_DUPLICATE_SYMBOL;
	g_assert_false(cause_match_covered(cause, after->causes));
}

static void test_targets(void)
{
	g_autoptr(Report) before = failed_report(NULL);
	g_autoptr(Report) after = failed_report(NULL);
	const Cause *cause = add_undefined(before, "server", "decode");
	Cause *other = add_undefined(after, "client", "decode encode");

	g_assert_true(cause_match_covered(cause, after->causes));
	g_assert_null(cause_match_find(cause, after->causes));
	g_assert_null(cause_match_find_strict(cause, after));

	/* A cause without a target may be in any, but the strict match does not count on it. */
	other->target = NULL;
	g_assert_false(cause_names_target(other, NULL));
	g_assert_true(cause_match_find(cause, after->causes) == other);
	g_assert_null(cause_match_find_strict(cause, after));

	g_ptr_array_add(other->targets, "server");
	g_assert_true(cause_match_find_strict(cause, after) == other);
}

static void test_compile_errors_go_by_subject_or_place(void)
{
	g_autoptr(Report) before = failed_report(NULL);
	g_autoptr(Report) after = failed_report(NULL);
	Cause *cause = add_cause(before, KIND_MISSING_HEADER, "one", "net");
	Cause *other = add_cause(after, KIND_MISSING_HEADER, "two", "net");
	g_assert_null(cause_match_find(cause, after->causes));

	cause->file = other->file = "conn.c";
	cause->line = other->line = 3;
	g_assert_true(cause_match_find(cause, after->causes) == other);
	g_assert_null(cause_match_find_strict(cause, after));

	cause->subject = "zlib.h";
	other->subject = "png.h";
	g_assert_null(cause_match_find(cause, after->causes));
}

static void test_proof_sees_more_of_the_fault(void)
{
	g_autoptr(Report) report = failed_report("Linux");
	const Cause *logged = add_undefined(report, "server", "decode");
	Report *proof = proof_of("FreeBSD", "server", "decode encode");
	Fix *later = add_fix(proof, add_undefined(proof, "client", "connect"));
	g_ptr_array_add(later->after, "decode encode");
	prove_reconcile(report, proof, "Debug");

	g_assert_cmpint(report->verdict, ==, VERDICT_PROVEN);
	g_assert_cmpstr(report->patch, ==, "the patch");
	g_assert_cmpint(best_fix(logged)->verdict, ==, VERDICT_PROVEN);
	g_assert_cmpuint(report->causes->len, ==, 2);
	g_assert_cmpstr(later->after->pdata[0], ==, "decode");
}

static void test_proof_sees_less_of_the_fault(void)
{
	g_autoptr(Report) report = failed_report(NULL);
	Cause *logged = add_undefined(report, "server", "decode encode");
	const Fix *suggested = add_fix(report, logged);
	prove_reconcile(report, proof_of("Linux", "server", "decode"), "Debug");

	assert_unproven(report, "does not reproduce");
	g_assert_null(report->patch);
	g_assert_true(best_fix(logged) == suggested);
	g_assert_cmpint(suggested->verdict, ==, VERDICT_UNPROVEN);
}

static void test_one_cause_does_not_reproduce(void)
{
	g_autoptr(Report) report = failed_report(NULL);
	const Cause *met = add_undefined(report, "server", "decode");
	add_cause(report, KIND_MISSING_HEADER, "no windows.h", "server");
	prove_reconcile(report, proof_of("Linux", "server", "decode"), "Debug");

	assert_unproven(report, "\"no windows.h\" does not reproduce");
	g_assert_cmpint(best_fix(met)->verdict, ==, VERDICT_PROVEN);
}

static void test_one_target_is_not_built(void)
{
	g_autoptr(Report) report = failed_report(NULL);
	Cause *logged = add_undefined(report, "server", "decode");
	g_ptr_array_add(logged->targets, "client");
	prove_reconcile(report, proof_of("Linux", "server", "decode"), "Debug");

	assert_unproven(report, "the failure of client does not reproduce");
}

static void test_other_system(void)
{
	g_autoptr(Report) report = failed_report("Windows");
	add_undefined(report, "server", "decode");
	prove_reconcile(report, proof_of("Linux", "server", "decode"), "Debug");

	assert_unproven(report, "the log is from Windows");
}

static void test_truncated_log(void)
{
	g_autoptr(Report) report = failed_report(NULL);
	add_undefined(report, "server", "decode");
	report->truncated = true;
	prove_reconcile(report, proof_of("Linux", "server", "decode"), "Debug");

	assert_unproven(report, "more causes");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/match/links-go-by-symbols", test_links_go_by_symbols);
	g_test_add_func("/match/logged-kind-decides", test_logged_kind_decides);
	g_test_add_func("/match/targets", test_targets);
	g_test_add_func("/match/subject-or-place", test_compile_errors_go_by_subject_or_place);
	g_test_add_func("/reconcile/more-of-the-fault", test_proof_sees_more_of_the_fault);
	g_test_add_func("/reconcile/less-of-the-fault", test_proof_sees_less_of_the_fault);
	g_test_add_func("/reconcile/cause-does-not-reproduce", test_one_cause_does_not_reproduce);
	g_test_add_func("/reconcile/target-is-not-built", test_one_target_is_not_built);
	g_test_add_func("/reconcile/other-system", test_other_system);
	g_test_add_func("/reconcile/truncated-log", test_truncated_log);
	return g_test_run();
}
