/* The log is from CI, and the proof is a build of the same commit somewhere else. The two need not
 * fail alike, so each cause of the log is looked for among those of the proof.
 *
 * Say that the log has an undefined `frame_decode` and a missing <windows.h>, and the proof met and
 * fixed only the first. That cause takes the proof's fixes, with their verdicts. The second one's
 * fixes stay unproven, since it "does not reproduce", and so does the report as a whole. */
#include "prove/reconcile.h"

#include "base/text.h"
#include "cmake/tree/build_tree.h"
#include "finding/cause_match.h"

/* How the notes of fix/suggest.c begin. */
#define SUGGESTION_NOTES \
	"^(assumed |CMake did not run|the project has no target |fixes were sought )"

static void mark_untried(Cause *cause, const char *why)
{
	FOR_EACH (Fix *, fix, cause->fixes) {
		fix->verdict = VERDICT_UNPROVEN;
		fix->why = why;
		fix->proof = NULL;
	}
}

static void take_verdict_of(Fix *fix, const Fix *tried)
{
	fix->verdict = tried->verdict;
	fix->why = tried->why;
	fix->proof = tried->proof;
	FOR_EACH (char *, check, tried->checked)
		strings_add_once(fix->checked, check);
}

/* The proof is handed the suggestions of all causes as one patch, and knows nothing more of them.
 * Returns whether that patch is what `seen` ended with, so that the suggestion has its verdict. */
static bool settle_suggestion(const Report *report, const Cause *logged, const Cause *seen)
{
	FOR_EACH (Fix *, tried, seen->fixes) {
		if (tried->site || !logged->fixes->len || g_strcmp0(tried->patch, report->patch) != 0)
			continue;

		Fix *suggested = logged->fixes->pdata[0];
		if (tried_at == 0 && tried->verdict != VERDICT_REFUTED) {
			take_verdict_of(suggested, tried);
			return true;
		}

		bool is_alone = g_strcmp0(suggested->patch, tried->patch) == 0;
		tried->summary = is_alone ? suggested->summary : "the suggestions for all causes together";
	}
	return false;
}

/* The cause keeps its fingerprint and its places in the log. */
static void take_findings(const Report *report, Cause *logged, const Cause *seen, const char *why)
{
	if (settle_suggestion(report, logged, seen))
		return;

	if (seen->rejected->len)
		logged->rejected = seen->rejected;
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
static void excuse_cross_build(const Report *report, Report *proof)
{
	const char *logged = report->facts.system;
	const char *built = proof->facts.system;
	if (!built)
		return;

	bool shows_in_logs = name_among(built, "Linux Windows Darwin");
	if (g_strcmp0(logged, "Linux") == 0 || !shows_in_logs)
		proof->facts.system = logged;
}

/* A build tree that the command names, or runs in, if it names no `own`; else NULL. A word may be a
 * whole line for a shell. */
static char *find_other_tree(char **command, const BuildTree *own)
{
	g_autofree char *line = g_strjoinv(" ", command);
	g_auto(GStrv) parts = g_regex_split_simple("(?:^|\\s)-C|[\\s=;&|'\"]", line, G_REGEX_RAW, 0);
	g_autoptr(GPtrArray) folders = g_ptr_array_new();
	for (char **word = command; *word; word++)
		g_ptr_array_add(folders, *word);
	for (char **part = parts; *part; part++)
		g_ptr_array_add(folders, *part);
	g_ptr_array_add(folders, ".");

	g_autofree char *other = NULL;
	FOR_EACH (const char *, folder, folders) {
		bool only_runs_there = folder_at + 1 == folders->len;
		g_autoptr(BuildTree) tree = *folder ? build_tree_open(folder, NULL, NULL) : NULL;
		if (!tree || (only_runs_there && other))
			continue;

		if (g_str_equal(tree->real_folder, own->real_folder))
			return NULL;
		if (!other)
			other = g_strdup(tree->folder);
	}
	return g_steal_pointer(&other);
}

void prove_match_command(const Report *report, Report *proof, char **command, const char *folder)
{
	g_autoptr(BuildTree) own = build_tree_open(folder, NULL, NULL);
	g_autofree char *other = own ? find_other_tree(command, own) : NULL;
	if (!other) {
		excuse_cross_build(report, proof);
		return;
	}

	const char *why = report_format(proof, "the command built %s, and the proof another tree, %s",
	                                other, own->folder);
	FOR_EACH (Cause *, cause, proof->causes)
		mark_untried(cause, why);
	proof->verdict = VERDICT_UNPROVEN;
	proof->why = why;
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

/* The other notes are about the log, such as that it was cut short. */
static void drop_assumptions(const Report *report)
{
	for (guint i = report->notes->len; i-- > 0;)
		if (g_regex_match_simple(SUGGESTION_NOTES, report->notes->pdata[i], G_REGEX_RAW, 0))
			g_ptr_array_remove_index(report->notes, i);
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
			take_findings(report, logged, seen, not_tried);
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
		drop_assumptions(report);
}

void prove_reconcile(Report *report, Report *proof, const char *place)
{
	reconcile(report, proof, place);
	FOR_EACH (const char *, note, proof->notes)
		report_add_line(report, report->notes, "%s", note);
	report_adopt(report, proof);
}
