/* Turns a log's lines into diagnostics, one line at a time. A line is made plain, and the first
 * rule that matches it fills a draft. The rule's role says what becomes of the draft:
 *
 *     ld: conn.o: in function `send':               context: noted in `scan->above`
 *     conn.c:88: undefined reference to `encode'    fault: stored, with that object and function
 *     make[2]: *** [server] Error 1                 failure: makes a step, which claims the fault
 *
 * A draft's strings last only for its line; store() makes the lasting copy. The patterns are in
 * rules/, what a pattern cannot work out is in read_*.c, and steps.c makes the steps. */
#include "diagnose/scan.h"

#include "diagnose/own_words.h"
#include "diagnose/readers.h"
#include "diagnose/steps.h"
#include "diagnose/user_rules.h"
#include "diagnose/wording.h"

enum {
	MAX_DIAGNOSTICS = 100000,
	MAX_STRING_BYTES = 96 << 20,
	MAX_PREFIX_BYTES = 80, /* of what a wrapper puts before a line */
	FLAGGED_COPY_REACH_LINES = 2,
};

static void for_each_text_above(LinesAbove *above, void (*visit)(GString **text))
{
	GString **all[] = { &above->object,  &above->function, &above->skipped_library,
		                &above->unit,    &above->origin,   &above->linking,
		                &above->test,    &above->previous, &above->download,
		                &above->includer };
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		visit(all[i]);
	g_queue_clear_full(&above->objects, g_free);
}

static void empty_text(GString **text)
{
	if (*text)
		g_string_truncate(*text, 0);
	else
		*text = g_string_new(NULL);
}

static void free_text(GString **text)
{
	g_string_free(*text, true);
}

Scan *scan_new(Report *report, const UserRules *team_rules)
{
	Scan *scan = g_new(Scan, 1);
	*scan = (Scan){
		.report = report,
		.team_rules = team_rules,
		.search = rule_search_new(team_rules),
		.strings = g_string_chunk_new(16 << 10),
		.diagnostics = g_ptr_array_new_with_free_func((GDestroyNotify)diagnostic_free),
		.text = g_string_new(NULL),
		.captures = g_string_chunk_new(1024),
		.cmake.body = g_string_new(NULL),
		.said = g_hash_table_new(g_str_hash, g_str_equal),
		.steps = g_ptr_array_new_with_free_func((GDestroyNotify)step_free),
		.pending = g_ptr_array_new(),
		.projects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.lanes = g_hash_table_new(NULL, NULL),
	};
	transcript_init(&scan->transcript);
	for_each_text_above(&scan->above, empty_text);
	return scan;
}

void scan_free(Scan *scan)
{
	rule_search_free(scan->search);
	for_each_text_above(&scan->above, free_text);
	g_string_chunk_free(scan->strings);
	g_string_chunk_free(scan->captures);
	g_string_free(scan->text, true);
	g_string_free(scan->cmake.body, true);
	g_ptr_array_unref(scan->transcript.lines);
	g_ptr_array_unref(scan->diagnostics);
	g_ptr_array_unref(scan->steps);
	g_ptr_array_unref(scan->pending);
	g_hash_table_unref(scan->said);
	g_hash_table_unref(scan->projects);
	g_hash_table_unref(scan->lanes);
	g_free(scan);
}

const char *scan_keep(Scan *scan, const char *text)
{
	if (!text)
		return NULL;
	scan->string_bytes += strlen(text);
	return g_string_chunk_insert(scan->strings, text);
}

const char *scan_hold(Scan *scan, char *text)
{
	if (!text)
		return NULL;

	const char *copy = g_string_chunk_insert(scan->captures, text);
	g_free(text);
	return copy;
}

bool scan_is_full(const Scan *scan)
{
	return scan->diagnostics->len >= MAX_DIAGNOSTICS || scan->string_bytes >= MAX_STRING_BYTES;
}

void scan_read_on(Scan *scan, int64_t number)
{
	scan->read_until = MAX(scan->read_until, number + SCAN_CONTEXT_LINES);
}

Diagnostic *scan_recent(const Scan *scan, int lines)
{
	if (!scan->last || scan->line.number - scan->last->log_line > lines)
		return NULL;
	return scan->last;
}

static Diagnostic *store(Scan *scan, const Diagnostic *draft)
{
	Diagnostic *diagnostic = diagnostic_copy(draft, scan->strings, &scan->string_bytes);
	diagnostic->order = scan->diagnostics->len;
	diagnostic->transcript_at = transcript_keep(&scan->transcript);
	g_ptr_array_add(scan->diagnostics, diagnostic);
	g_hash_table_add(scan->said, (char *)diagnostic->text);
	scan_read_on(scan, scan->line.number);
	return diagnostic;
}

/* Azure prints each of MSBuild's errors twice: first flagged and shortened, then in full. */
static void drop_flagged_copy(Scan *scan, const Diagnostic *draft)
{
	Diagnostic *copy = scan_recent(scan, FLAGGED_COPY_REACH_LINES);
	if (!copy || !copy->flagged || draft->flagged || !draft->code)
		return;

	if (g_strcmp0(copy->code, draft->code) == 0 && copy->line == draft->line)
		copy->dropped = true;
}

static Diagnostic *add_error(Scan *scan, const Diagnostic *draft)
{
	drop_flagged_copy(scan, draft);

	Diagnostic *error = store(scan, draft);
	steps_place(scan, error);
	link_blame_needed_library(scan, error);
	if (!error->dropped)
		scan->ending.succeeded = 0;

	scan->last = error;
	notes_start(scan, error);
	return error;
}

static Diagnostic *add_failure(Scan *scan, const Diagnostic *draft)
{
	LogEnding *ending = &scan->ending;

	if (draft->role != ROLE_JOB_FAILED) {
		/* CMake and CTest give their own verdict on the tools that they run. */
		if (scan->cmake.open || draft->test)
			return NULL;
		/* Cancelling a job makes its running commands fail. */
		if (ending->cancelled && ending->cancelled >= ending->failed)
			return NULL;
	}
	if (steps_ends_probe(scan, draft))
		return NULL;

	Diagnostic *failure = store(scan, draft);
	steps_close(scan, failure);

	ending->failed = scan->line.number;
	if (draft->role == ROLE_JOB_FAILED)
		ending->job_failed = true;
	return failure;
}

/* The CI says that the job passed, so none of its errors mattered. */
static void pass_job(Scan *scan)
{
	for (guint i = scan->job_start; i < scan->diagnostics->len; i++) {
		Diagnostic *diagnostic = scan->diagnostics->pdata[i];
		diagnostic->dropped = true;
	}

	scan->job_start = scan->diagnostics->len;
	scan->ending = (LogEnding){ .succeeded = scan->line.number };
}

Diagnostic *scan_add(Scan *scan, const Diagnostic *draft)
{
	bool repeated = scan->repeating && g_hash_table_contains(scan->said, draft->text);
	if (draft->role <= ROLE_STOP && (repeated || scan_is_full(scan))) {
		scan->last = NULL;
		if (!repeated)
			scan->report->truncated = true;
		return NULL;
	}

	switch (draft->role) {
	case ROLE_FAULT:
	case ROLE_SUSPECT:
		return add_error(scan, draft);
	case ROLE_FAILURE:
	case ROLE_STOP:
	case ROLE_JOB_FAILED:
		if (scan_is_full(scan))
			return NULL;
		return add_failure(scan, draft);
	case ROLE_JOB_PASSED:
		pass_job(scan);
		break;
	case ROLE_CANCELLED:
		scan->ending.cancelled = scan->line.number;
		break;
	case ROLE_SUCCESS:
		scan->ending.succeeded = scan->line.number;
		steps_excuse(scan, EXCUSE_FOR_GOOD);
		break;
	case ROLE_CARRIED_ON:
		steps_excuse(scan, EXCUSE_FOR_NOW);
		break;
	case ROLE_CONTEXT:
		break;
	}
	return NULL;
}

/* Changes `draft` only if the rule's pattern and its reader both accept the text. */
static bool apply_rule(Scan *scan, const Rule *rule, const char *text, Diagnostic *draft)
{
	Diagnostic trial = *draft;
	if (!rule_match(rule, text, scan->captures, &trial))
		return false;

	trial.rule = rule;
	if (rule->tool)
		trial.tool = rule->tool;
	if (rule->has_kind)
		trial.kind = rule->kind;
	if (rule->has_role)
		trial.role = rule->role;

	if (rule->details) {
		const char *message = trial.message;
		if (trial.code)
			message = scan_hold(scan, g_strconcat(trial.code, ": ", message, NULL));
		scan_refine(scan, &trial, rule->details, message);
	}
	if (rule->read && !rule->read(scan, &trial))
		return false;

	*draft = trial;
	return true;
}

bool scan_refine(Scan *scan, Diagnostic *draft, const char *family, const char *text)
{
	FOR_EACH (const Rule *, rule, rules_of(family))
		if (apply_rule(scan, rule, text, draft))
			return true;
	return false;
}

/* What looks like a wrapper's prefix, such as "[lint] ", may be part of the team's own message. */
static bool matches_team_rule(Scan *scan, const Rule *rule, Diagnostic *draft)
{
	const LogLine *line = &scan->line;
	if (rule_match(rule, line->text + scan->indent, scan->captures, draft))
		return true;

	for (const char *at = line->whole; at < line->text; at++) {
		if (at - line->whole >= MAX_PREFIX_BYTES)
			break;
		bool starts_word = at == line->whole || at[-1] == ' ';
		if (starts_word && rule_match(rule, at, scan->captures, draft))
			return true;
	}
	return false;
}

/* Applies the first of the team's rules that matches. If a built-in rule has found an error in the
 * same line, the team's rule adds its title and advice, and cannot make the error harmless. */
static void apply_team_rules(Scan *scan, Diagnostic *draft)
{
	FOR_EACH (const Rule *, rule, user_rules_list(scan->team_rules)) {
		if (!matches_team_rule(scan, rule, draft))
			continue;
		draft->team_rule = rule;

		bool is_known_error = draft->rule && draft->role <= ROLE_SUSPECT;
		if (!is_known_error) {
			draft->rule = rule;
			draft->kind = rule->kind;
			draft->role = rule->role;
			return;
		}

		if (rule->has_kind)
			draft->kind = rule->kind;
		if (draft->role != ROLE_FAULT)
			draft->role = rule->role;
		return;
	}
}

static void apply_built_in_rules(Scan *scan, const char *text, Diagnostic *draft)
{
	FOR_EACH (const Rule *, rule, rule_search_candidates(scan->search, text, strlen(text)))
		if (apply_rule(scan, rule, text, draft))
			return;
}

/* Whether a rule has said what the line means, and not merely that it looks like an error. */
static bool is_known(const Diagnostic *draft)
{
	if (!draft->rule)
		return false;
	return draft->kind != KIND_UNKNOWN || draft->role > ROLE_SUSPECT || draft->team_rule;
}

/* A logger or a script may have put words of its own before a compiler's error. */
static void read_behind_prefix(Scan *scan, Diagnostic blank, Diagnostic *draft)
{
	Diagnostic found = { 0 };
	if (!scan_refine(scan, &found, "behind-prefix", blank.text))
		return;

	blank.text = found.message;
	blank.message = found.message;
	apply_built_in_rules(scan, found.message, &blank);
	if (is_known(&blank))
		*draft = blank;
}

static void read_text(Scan *scan)
{
	const char *text = scan->text->str;
	const Diagnostic blank = {
		.text = text,
		.message = text,
		.log_line = scan->line.number,
		.indent = scan->indent,
		.test = scan->line.test,
		.flagged = scan->line.flagged,
	};
	Diagnostic draft = blank;
	apply_built_in_rules(scan, text, &draft);
	if (draft.rule && !is_known(&draft))
		read_behind_prefix(scan, blank, &draft);

	if (!draft.rule && draft.flagged)
		scan_refine(scan, &draft, "flagged", text);
	if (scan->team_rules)
		apply_team_rules(scan, &draft);

	transcript_last(&scan->transcript)->known = is_known(&draft);
	if (draft.rule)
		scan_add(scan, &draft);
	else if (scan->ending.succeeded && !own_words_are_harmless(scan, text))
		scan->ending.doubted = scan->line.number;
}

void scan_line(Scan *scan, const LogLine *line)
{
	scan->line = *line;
	scan->indent = strspn(line->text, " \t");
	if (!line->text[scan->indent])
		return;

	g_string_chunk_clear(scan->captures);
	wording_make_plain(scan->text, line->text + scan->indent);
	scan->project = scan_hold(scan, wording_take_project(scan->text));
	transcript_add(&scan->transcript, line->number, line->text);

	cmake_message_continue(scan);
	if (!steps_take_command(scan))
		read_text(scan);

	g_string_assign(scan->above.previous, line->text);
	if (scan->open_step)
		scan->open_step->last_line = line->number;
	if (scan->open_step || scan->cmake.open)
		scan_read_on(scan, line->number);
}

void scan_gap(Scan *scan)
{
	cmake_message_end(scan);
	for_each_text_above(&scan->above, empty_text);
	scan->last = NULL;
	scan->open_step = NULL;
	scan->repeating = false;
}

void scan_finish(Scan *scan)
{
	scan_gap(scan);
	steps_finish(scan);
	scan->in_tests = false;

	if (scan->ending.failed)
		scan->earlier_job_failed = true;
	scan->job_start = scan->diagnostics->len;
}

void scan_blame(Scan *scan, const Diagnostic *draft)
{
	/* Suspect lines that no failure followed now have one, so let them wait again. */
	FOR_EACH (Diagnostic *, diagnostic, scan->diagnostics)
		if (diagnostic->role == ROLE_SUSPECT && !diagnostic->dropped)
			g_ptr_array_add(scan->pending, diagnostic);
	scan->project = NULL;
	steps_close(scan, store(scan, draft));
}
