/* The log is from CI, and the proof is a build of the same commit somewhere else. The two need not
 * fail alike, so each cause of the log is looked for among those of the proof.
 *
 * Say that the log has an undefined `frame_decode` and a missing <windows.h>, and the proof met and
 * fixed only the first. That cause takes the proof's fixes, with their verdicts. The second one's
 * fixes stay unproven, since it "does not reproduce", and so does the report as a whole. */
#include "prove/reconcile.h"

#include "base/text.h"
#include "finding/cause_match.h"

static void mark_untried(Cause *cause, const char *why)
{
	FOR_EACH (Fix *, fix, cause->fixes) {
		fix->verdict = VERDICT_UNPROVEN;
		fix->why = why;
		fix->proof = NULL;
	}
}

/* The cause keeps its fingerprint and its places in the log. */
static void take_findings(Cause *logged, const Cause *seen, const char *why)
{
	if (seen->reason != REASON_NONE) {
		logged->reason = seen->reason;
		logged->title = seen->title;
		logged->advice = seen->advice;
		logged->providers = seen->providers;
		logged->evidence = seen->evidence;
	}

	if (seen->fixes->len)
		logged->fixes = seen->fixes;
	else
		mark_untried(logged, why);
}

static void add_later_cause(Report *report, Cause *cause, const char *place)
{
	report_add_line(report, cause->evidence, "this is not in the log: it showed under %s", place);
	g_ptr_array_add(report->causes, cause);
}

/* `renamed` leads from the proof's fingerprints to the log's. */
static void rename_prerequisites(Report *report, GHashTable *renamed)
{
	FOR_EACH (Cause *, cause, report->causes) {
		FOR_EACH (Fix *, fix, cause->fixes) {
			FOR_EACH (const char *, fingerprint, fix->after) {
				char *logged = g_hash_table_lookup(renamed, fingerprint);
				if (logged)
					fix->after->pdata[fingerprint_at] = logged;
			}
		}
	}
}

/* A fingerprint is the same under every linker, but a fix for one platform may not fix another. */
static bool is_other_system(const Report *report, const Report *proof)
{
	const char *logged = report->facts.system;
	const char *built = proof->facts.system;
	if (!logged)
		return false;

	/* A log's GNU or LLVM tools pass for Linux, whichever ELF system they build for. */
	if (g_str_equal(logged, "Linux"))
		return g_strcmp0(built, "Windows") == 0 || g_strcmp0(built, "Darwin") == 0;
	return g_strcmp0(logged, built) != 0;
}

/* A log only hints at its system: MinGW's ld passes for Linux, and bare metal's .obj files for
 * Windows. Any other difference means that the command built elsewhere, as through ssh or Wine. */
void prove_excuse_cross_build(const Report *report, Report *proof)
{
	const char *logged = report->facts.system;
	const char *built = proof->facts.system;
	if (!built)
		return;

	bool shows_in_logs = name_among(built, "Linux Windows Darwin");
	if (g_strcmp0(logged, "Linux") == 0 || !shows_in_logs)
		proof->facts.system = logged;
}

static const char *why_not_seen(Report *report, const Report *proof, const char *place)
{
	if (proof->status == STATUS_PASSED)
		return report_format(report, "the failure does not reproduce: the commit builds under %s",
		                     place);
	if (!proof->causes->len)
		return proof->why ? proof->why : "the proof came to no result";

	if (is_other_system(report, proof))
		return report_format(
			report, "the failure does not reproduce: the log is from %s, and %s builds for %s",
			report->facts.system, place,
			proof->facts.system ? proof->facts.system : "another system");

	const Cause *first = proof->causes->pdata[0];
	return report_format(report,
	                     "the failure does not reproduce: under %s the build stops at \"%s\"",
	                     place, first->title);
}

/* Whether the proof saw `target` fail, or built it with a patch. */
static bool has_met(const Report *proof, const char *target)
{
	FOR_EACH (const Cause *, seen, proof->causes) {
		if (cause_names_target(seen, target))
			return true;
		if (!seen->fixes->len)
			continue;

		const Fix *best = seen->fixes->pdata[0];
		const Proof *built = best->proof;
		if (!built)
			continue;
		if (strings_have(built->rebuilt, target) || strings_have(built->dependents, target) ||
		    strings_have(built->reference, target))
			return true;
	}
	return false;
}

/* A fingerprint says nothing of targets, and the proof's build may lack one of the log's. */
static const char *find_unmet_target(const Report *report, const Report *proof)
{
	FOR_EACH (const Cause *, cause, report->causes) {
		if (cause->target && !has_met(proof, cause->target))
			return cause->target;
		FOR_EACH (const char *, target, cause->targets)
			if (!has_met(proof, target))
				return target;
	}
	return NULL;
}

/* Why a proven patch may not fix all that the log shows; NULL if it does. */
static const char *find_doubt(Report *report, const Report *proof, const Cause *unseen,
                              const char *place)
{
	if (unseen)
		return report_format(report,
		                     "the patch builds under %s, but \"%s\" does not reproduce there",
		                     place, unseen->title);

	const char *target = find_unmet_target(report, proof);
	if (target)
		return report_format(
			report, "the patch builds under %s, but the failure of %s does not reproduce there",
			place, target);

	if (report->truncated)
		return "the log has more causes than its report could hold";
	return NULL;
}

static void take_verdict(Report *report, const Report *proof, const Cause *unseen,
                         const char *place)
{
	if (proof->patch || proof->verdict == VERDICT_REFUTED)
		report->patch = proof->patch;

	report->verdict = proof->verdict;
	report->why = proof->why;
	if (proof->verdict == VERDICT_NONE)
		report->verdict = VERDICT_UNPROVEN;

	if (proof->verdict == VERDICT_PROVEN) {
		report->why = find_doubt(report, proof, unseen, place);
		if (report->why)
			report->verdict = VERDICT_UNPROVEN;
	}
}

static void reconcile(Report *report, const Report *proof, const char *place)
{
	const char *not_seen = why_not_seen(report, proof, place);
	const char *not_tried = proof->why ? proof->why : "the proof did not try it";
	g_autoptr(GHashTable) renamed = g_hash_table_new(g_str_hash, g_str_equal);
	const Cause *unseen = NULL; /* the first of the log's causes that the proof did not meet */

	FOR_EACH (Cause *, logged, report->causes) {
		const Cause *seen = NULL;
		if (!is_other_system(report, proof))
			seen = cause_match_find_strict(logged, proof);

		if (seen) {
			take_findings(logged, seen, not_tried);
			g_hash_table_insert(renamed, (char *)seen->fingerprint, (char *)logged->fingerprint);
		} else {
			mark_untried(logged, not_seen);
			if (!unseen)
				unseen = logged;
		}
	}

	if (!g_hash_table_size(renamed)) {
		report->verdict = VERDICT_UNPROVEN;
		report->why = not_seen;
		return;
	}

	FOR_EACH (Cause *, seen, proof->causes)
		if (!g_hash_table_contains(renamed, seen->fingerprint))
			add_later_cause(report, seen, place);
	rename_prerequisites(report, renamed);
	take_verdict(report, proof, unseen, place);

	/* What the suggestion had to assume, a real build has settled. */
	if (!unseen && proof->patch)
		g_ptr_array_set_size(report->notes, 0);
	FOR_EACH (const char *, note, proof->notes)
		report_add_line(report, report->notes, "%s", note);
}

void prove_reconcile(Report *report, Report *proof, const char *place)
{
	reconcile(report, proof, place);
	report_adopt(report, proof);
}
