/* Rules will never know every tool, but a step that fails has mostly said why:
 *
 *     + patch -p1                              routine: the step starts below it
 *     patching file zip.cmake                  its own words
 *     Hunk #1 FAILED at 17.                    its own words, and a complaint: this is the cause
 *     1 out of 1 hunk FAILED                   a complaint that follows
 *     error: Bad exit status from /tmp/rpm     a rule knows it as a wrapper's verdict
 *
 * So the cause is the first line of the step's last run of complaints, or else its last line. The
 * patterns are in rules/own_words.rules. */
#include "diagnose/own_words.h"

#include "diagnose/wording.h"

enum {
	MAX_LINES_ABOVE = 24,
	MAX_OWN_LINES = 15,
	MAX_GAP_IN_A_RUN = 2, /* lines between two complaints, such as quoted input and a caret */
	LAST_OWN_LINES = 3,   /* an error counts as the log's end if it is among so many */
	NO_LINE = -1,
};

static const TranscriptLine *line_at(const Scan *scan, int at)
{
	return scan->transcript.lines->pdata[at];
}

/* It lasts until the scan takes another line. */
static const char *plain_text(Scan *scan, int at)
{
	const char *text = line_at(scan, at)->text;
	GString *plain = g_string_new(NULL);
	wording_make_plain(plain, text + strspn(text, " \t"));
	return scan_hold(scan, g_string_free(plain, false));
}

static bool line_is(Scan *scan, int at, const char *family)
{
	return scan_refine(scan, &(Diagnostic){ 0 }, family, plain_text(scan, at));
}

bool own_words_are_harmless(Scan *scan, const char *text)
{
	Diagnostic unused = { 0 };
	return scan_refine(scan, &unused, "harmless", text) &&
	       !scan_refine(scan, &unused, "failure-word", text);
}

static bool is_own(Scan *scan, int at)
{
	const TranscriptLine *line = line_at(scan, at);
	return !line->routine && !line->known && !line_is(scan, at, "wrapper") &&
	       !own_words_are_harmless(scan, plain_text(scan, at));
}

/* `own` holds indexes into the transcript, from the last line upwards. */
static int choose_line(Scan *scan, const GArray *own)
{
	int chosen = NO_LINE;
	for (guint i = 0; i < own->len; i++) {
		int at = g_array_index(own, int, i);
		if (chosen != NO_LINE && chosen - at - 1 > MAX_GAP_IN_A_RUN)
			break;
		if (line_is(scan, at, "complaint"))
			chosen = at;
	}

	if (chosen == NO_LINE && own->len)
		return g_array_index(own, int, 0);
	return chosen;
}

/* Ninja prints a command's output below its "FAILED:". */
static int find_below(Scan *scan, const Diagnostic *failure)
{
	g_autoptr(GArray) own = g_array_new(false, false, sizeof(int));
	for (int at = failure->transcript_at + 1; at < (int)scan->transcript.lines->len; at++) {
		if (line_at(scan, at)->number > failure->step->last_line)
			break;
		if (is_own(scan, at))
			g_array_prepend_val(own, at);
	}
	return choose_line(scan, own);
}

/* Other jobs' progress may stand between the words and the verdict. Above that, only a complaint
 * can be told from those jobs' output. */
static int find_above(Scan *scan, const Diagnostic *failure)
{
	g_autoptr(GArray) own = g_array_new(false, false, sizeof(int));
	bool passed_routine = false;
	int highest = MAX(failure->transcript_at - MAX_LINES_ABOVE, 0);

	for (int at = failure->transcript_at; at >= highest && own->len < MAX_OWN_LINES; at--) {
		const TranscriptLine *line = line_at(scan, at);
		if (failure->log_line - line->number > SCAN_CONTEXT_LINES)
			break;

		if (line->routine && !line_is(scan, at, "wrapper")) {
			if (own->len || line_is(scan, at, "step-start"))
				break;
			passed_routine = true;
		} else if (is_own(scan, at)) {
			if (own->len || !passed_routine || line_is(scan, at, "complaint"))
				g_array_append_val(own, at);
		}
	}
	return choose_line(scan, own);
}

/* A line that ends in a colon, such as "RuntimeError:", has its reason on the next. */
static const char *whole_sentence(Scan *scan, int at)
{
	const char *text = plain_text(scan, at);
	int next = at + 1;
	if (!g_str_has_suffix(text, ":") || next == (int)scan->transcript.lines->len)
		return text;
	if (line_at(scan, next)->routine || line_is(scan, next, "wrapper"))
		return text;
	return scan_hold(scan, g_strconcat(text, " ", plain_text(scan, next), NULL));
}

/* The lead is a line that no rule knows, or a driver's word that the linker failed. An earlier line
 * replaces it only if that is of `family`, since it may be a mere command or progress. */
static int find_better(Scan *scan, const Diagnostic *lead, const char *family)
{
	int at = find_above(scan, lead);
	if (at == NO_LINE || at == lead->transcript_at || !line_is(scan, at, family))
		return NO_LINE;
	return at;
}

/* The line that says more than the fault's lead, or NO_LINE. */
static int find_words(Scan *scan, const Fault *fault)
{
	const Diagnostic *lead = fault_lead(fault);
	if (lead->team_rule || lead->transcript_at < 0)
		return NO_LINE;

	if (lead->role <= ROLE_SUSPECT) {
		if (lead->kind != KIND_UNKNOWN || lead->file)
			return NO_LINE;
		return find_better(scan, lead, lead->role == ROLE_FAULT ? "complaint" : "placed");
	}

	if (fault->kind != KIND_UNKNOWN && fault->kind != KIND_COMMAND_FAILED &&
	    fault->kind != KIND_CONFIGURE_ERROR)
		return NO_LINE;

	int at = NO_LINE;
	if (lead->step->delimited)
		at = find_below(scan, lead);
	if (at == NO_LINE)
		at = find_above(scan, lead);
	return at;
}

static void lead_fault(Scan *scan, Fault *fault, int at)
{
	const Diagnostic *failure = fault_lead(fault);
	const char *text = whole_sentence(scan, at);
	Diagnostic draft = {
		.role = ROLE_SUSPECT,
		.kind = fault->kind,
		.tool = failure->tool,
		.target = failure->target,
		.text = text,
		.message = text,
		.log_line = line_at(scan, at)->number,
		.order = failure->order,
		.transcript_at = at,
		.step = failure->step,
	};
	scan_refine(scan, &draft, "own-words", text);

	Diagnostic *words = diagnostic_copy(&draft, scan->strings, &scan->string_bytes);
	g_ptr_array_add(scan->diagnostics, words);
	fault->kind = words->kind;
	fault->leads->pdata[0] = words;
	fault->members->pdata[0] = words;
}

void own_words_lead_faults(Scan *scan, const GPtrArray *faults)
{
	FOR_EACH (Fault *, fault, faults) {
		g_string_chunk_clear(scan->captures);
		int at = find_words(scan, fault);
		if (at != NO_LINE)
			lead_fault(scan, fault, at);
	}
}

/* Whether the line is the log's last known message, which only lacks a failure after it. */
static bool is_last_suspect(const Scan *scan, int at)
{
	if (!scan->diagnostics->len)
		return false;

	const Diagnostic *last = scan->diagnostics->pdata[scan->diagnostics->len - 1];
	if (last->transcript_at != at || last->role != ROLE_SUSPECT || last->dropped || last->team_rule)
		return false;

	/* A compiler's or linker's error is only suspect where a test or a probe printed it. */
	return kind_group(last->kind) != GROUP_COMPILE && kind_group(last->kind) != GROUP_LINK;
}

bool own_words_end_in_error(Scan *scan)
{
	int count = (int)scan->transcript.lines->len;
	if (count && line_is(scan, count - 1, "last-verdict"))
		return true;

	int own_lines = 0;
	for (int at = count - 1; at >= MAX(count - MAX_LINES_ABOVE, 0); at--) {
		const TranscriptLine *line = line_at(scan, at);
		if (line->number <= scan->ending.succeeded || line->routine)
			return false;
		if (!is_own(scan, at) && !is_last_suspect(scan, at))
			continue;

		if (line_is(scan, at, "last-error"))
			return true;
		if (++own_lines == LAST_OWN_LINES)
			return false;
	}
	return false;
}
