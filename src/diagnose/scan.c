#include "diagnose/scan.h"

#include "diagnose/readers.h"
#include "diagnose/steps.h"
#include "diagnose/user_rules.h"
#include "diagnose/wording.h"

enum {
	MAX_DIAGNOSTICS = 100000,
	MAX_STRING_BYTES = 96 << 20,
	MAX_PREFIX_BYTES = 80,
};

static void for_each_lead(Leads *leads, void (*visit)(GString **lead))
{
	GString **all[] = { &leads->object, &leads->function, &leads->skipped_library,
		                &leads->unit,   &leads->origin,   &leads->linking,
		                &leads->test,   &leads->previous, &leads->download };
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		visit(all[i]);
	g_queue_clear_full(&leads->objects, g_free);
}

static void empty_lead(GString **lead)
{
	*lead = *lead ? g_string_truncate(*lead, 0) : g_string_new(NULL);
}

static void free_lead(GString **lead)
{
	g_string_free(*lead, true);
}

Scan *scan_new(Report *report, const UserRules *team_rules)
{
	Scan *scan = g_new(Scan, 1);
	*scan = (Scan){
		.report = report,
		.team_rules = team_rules,
		.search = rule_search_new(team_rules),
		.strings = g_string_chunk_new(16 << 10),
		.diagnostics = g_ptr_array_new_with_free_func(g_free),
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
	for_each_lead(&scan->leads, empty_lead);
	return scan;
}

void scan_free(Scan *scan)
{
	rule_search_free(scan->search);
	for_each_lead(&scan->leads, free_lead);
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
	g_autofree char *owned = text;
	return owned ? g_string_chunk_insert(scan->captures, owned) : NULL;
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
	return scan->last && scan->line.number - scan->last->log_line <= lines ? scan->last : NULL;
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

/* Azure prints each of MSBuild's errors twice, the first time with less. */
static void drop_flagged_copy(Scan *scan, const Diagnostic *draft)
{
	Diagnostic *copy = scan_recent(scan, 2);
	if (copy && copy->flagged && !draft->flagged && draft->code &&
	    g_strcmp0(copy->code, draft->code) == 0 && copy->line == draft->line)
		copy->dropped = true;
}

static Diagnostic *add_error(Scan *scan, const Diagnostic *draft)
{
	drop_flagged_copy(scan, draft);
	Diagnostic *error = store(scan, draft);
	steps_place(scan, error);
	if (!error->dropped)
		scan->ending.succeeded = 0;
	return scan->last = error;
}

static Diagnostic *add_failure(Scan *scan, const Diagnostic *draft)
{
	/* CMake and CTest give their own verdict on the tools that they run. */
	bool quoted = (scan->cmake.open || draft->test) && draft->role != ROLE_JOB_FAILED;
	bool aborted = draft->role != ROLE_JOB_FAILED && scan->ending.cancelled &&
	               scan->ending.cancelled >= scan->ending.failed;
	if (quoted || aborted || steps_ends_probe(scan, draft))
		return NULL;
	Diagnostic *failure = store(scan, draft);
	steps_close(scan, failure);
	scan->ending.failed = scan->line.number;
	scan->ending.job_failed |= draft->role == ROLE_JOB_FAILED;
	return failure;
}

static void pass_job(Scan *scan)
{
	for (; scan->job_start < scan->diagnostics->len; scan->job_start++)
		((Diagnostic *)scan->diagnostics->pdata[scan->job_start])->dropped = true;
	scan->ending = (LogEnding){ .succeeded = scan->line.number };
}

Diagnostic *scan_add(Scan *scan, const Diagnostic *draft)
{
	bool repeated = scan->repeating && g_hash_table_contains(scan->said, draft->text);
	if (draft->role <= ROLE_STOP && (repeated || scan_is_full(scan))) {
		scan->last = NULL;
		scan->report->truncated |= !repeated;
		return NULL;
	}
	switch (draft->role) {
	case ROLE_FAULT:
	case ROLE_SUSPECT:
		return add_error(scan, draft);
	case ROLE_FAILURE:
	case ROLE_STOP:
	case ROLE_JOB_FAILED:
		return scan_is_full(scan) ? NULL : add_failure(scan, draft);
	case ROLE_JOB_PASSED:
		pass_job(scan);
		break;
	case ROLE_CANCELLED:
		scan->ending.cancelled = scan->line.number;
		break;
	case ROLE_SUCCESS:
		scan->ending.succeeded = scan->line.number;
		steps_pardon(scan, PARDON_ALL);
		break;
	case ROLE_PARDON:
		steps_pardon(scan, PARDON_FOR_NOW);
		break;
	case ROLE_CONTEXT:
		break;
	}
	return NULL;
}

static bool apply_rule(Scan *scan, const Rule *rule, const char *text, Diagnostic *draft)
{
	Diagnostic trial = *draft;
	if (!rule_match(rule, text, scan->captures, &trial))
		return false;
	trial.rule = rule;
	trial.tool = rule->tool ? rule->tool : trial.tool;
	trial.kind = rule->has_kind ? rule->kind : trial.kind;
	trial.role = rule->has_role ? rule->role : trial.role;
	if (rule->details) {
		const char *code = trial.code;
		scan_refine(scan, &trial, rule->details,
		            code ? scan_hold(scan, g_strconcat(code, ": ", trial.message, NULL))
		                 : trial.message);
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
	for (const char *at = line->whole; at < line->text; at++)
		if ((at == line->whole || at[-1] == ' ') && at - line->whole < MAX_PREFIX_BYTES &&
		    rule_match(rule, at, scan->captures, draft))
			return true;
	return false;
}

/* A team's rule gives its words to what a built-in rule made of the same line. */
static void apply_team_rules(Scan *scan, Diagnostic *draft)
{
	FOR_EACH (const Rule *, rule, user_rules_list(scan->team_rules)) {
		if (!matches_team_rule(scan, rule, draft))
			continue;
		bool known = draft->rule && draft->role <= ROLE_SUSPECT;
		draft->team_rule = rule;
		draft->rule = known ? draft->rule : rule;
		draft->kind = rule->has_kind || !known ? rule->kind : draft->kind;
		draft->role = known && draft->role == ROLE_FAULT ? ROLE_FAULT : rule->role;
		return;
	}
}

static void read_text(Scan *scan)
{
	const char *text = scan->text->str;
	Diagnostic draft = {
		.text = text,
		.message = text,
		.log_line = scan->line.number,
		.indent = scan->indent,
		.test = scan->line.test,
		.flagged = scan->line.flagged,
	};
	FOR_EACH (const Rule *, rule, rule_search_candidates(scan->search, text, scan->text->len))
		if (apply_rule(scan, rule, text, &draft))
			break;
	if (!draft.rule && draft.flagged)
		scan_refine(scan, &draft, "flagged", text);
	if (scan->team_rules)
		apply_team_rules(scan, &draft);
	if (draft.rule)
		scan_add(scan, &draft);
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
	g_string_assign(scan->leads.previous, line->text);
	if (scan->open_step || scan->cmake.open)
		scan_read_on(scan, line->number);
}

void scan_gap(Scan *scan)
{
	cmake_message_end(scan);
	for_each_lead(&scan->leads, empty_lead);
	scan->last = NULL;
	scan->open_step = NULL;
	scan->repeating = false;
}

void scan_finish(Scan *scan)
{
	scan_gap(scan);
	steps_finish(scan);
	scan->earlier_job_failed |= scan->ending.failed != 0;
	scan->job_start = scan->diagnostics->len;
}

void scan_blame(Scan *scan, const Diagnostic *draft)
{
	/* The suspects that ended the log harmlessly get another hearing. */
	FOR_EACH (Diagnostic *, diagnostic, scan->diagnostics)
		if (diagnostic->role == ROLE_SUSPECT && !diagnostic->dropped)
			g_ptr_array_add(scan->pending, diagnostic);
	scan->project = NULL;
	steps_close(scan, store(scan, draft));
}
