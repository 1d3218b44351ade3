/* What a compiler or linker adds below an error is often the answer:
 *
 *     a.cc:3:20: error: 'array' is not a member of 'std'
 *     a.cc:2:1: note: 'std::array' is defined in header '<array>'; did you forget to ...
 *     fix-it:"a.cc":{2:1-2:1}:"#include <array>\n"
 *
 * Each note becomes a ToolNote of the report, and waits in its error's list for describe.c. A
 * fix-it joins the note above it, or a note without words if it stands directly below the error. */
#include "diagnose/readers.h"

#include "diagnose/paths.h"

enum {
	MAX_NOTES_OF_A_LOG = 20000,
	MAX_NOTES_OF_AN_ERROR = 12,
	MAX_FIX_ITS_OF_A_NOTE = 16,
	MAX_NOTE_BYTES = 1000,
	NOTE_REACH_LINES = 4 * SCAN_CONTEXT_LINES,
};

static Diagnostic *noted_error(const Scan *scan)
{
	Diagnostic *error = scan_recent(scan, NOTE_REACH_LINES);
	if (!error || scan->note_count >= MAX_NOTES_OF_A_LOG)
		return NULL;

	KindGroup group = kind_group(error->kind);
	if (group != GROUP_COMPILE && group != GROUP_LINK)
		return NULL;
	return error;
}

static const char *keep_words(Scan *scan, const char *text)
{
	if (!text)
		return NULL;

	g_autofree char *valid = g_utf8_make_valid(text, strnlen(text, MAX_NOTE_BYTES));
	return report_keep(scan->report, valid);
}

/* `place` gives the file, line and column. `words` may be NULL. */
static ToolNote *add_note(Scan *scan, Diagnostic *error, const Diagnostic *place, const char *words)
{
	ToolNote *note = report_new_tool_note(scan->report);
	note->site->file = log_path_keep(scan->report, place->file);
	note->site->line = place->line;
	note->site->column = place->column;
	note->site->message = keep_words(scan, words);

	Diagnostic offer = { 0 };
	if (words && scan_refine(scan, &offer, "suggestion", words)) {
		note->suggestion = keep_words(scan, offer.name);
		note->header = keep_words(scan, offer.subject);
	}

	error->notes = g_slist_append(error->notes, note);
	scan->note_count++;
	scan->last_note = note;
	scan->fix_its_are_stray = false;
	return note;
}

void notes_start(Scan *scan, Diagnostic *error)
{
	scan->last_note = NULL;
	scan->fix_its_are_stray = false;
	if (!strstr(error->message, " mean") || !noted_error(scan))
		return;

	Diagnostic guess = { 0 };
	if (scan_refine(scan, &guess, "guess-in-error", error->message))
		add_note(scan, error, error, guess.message);
}

void notes_add(Scan *scan, const Diagnostic *draft)
{
	Diagnostic *error = noted_error(scan);
	scan->fix_its_are_stray = true;
	if (!error || g_slist_length(error->notes) >= MAX_NOTES_OF_AN_ERROR)
		return;

	if (!scan_refine(scan, &(Diagnostic){ 0 }, "boilerplate", draft->message))
		add_note(scan, error, draft, draft->message);
}

static bool read_note(Scan *scan, Diagnostic *draft)
{
	notes_add(scan, draft);
	return true;
}

/* link.exe lists the similar symbols below a heading. */
static bool read_similar_symbol(Scan *scan, Diagnostic *draft)
{
	const Diagnostic *error = noted_error(scan);
	if (!error || g_strcmp0(error->tool, "link.exe") != 0)
		return false;

	draft->message = scan_hold(scan, g_strdup_printf("could match '%s'", draft->name));
	return read_note(scan, draft);
}

/* The note that a fix-it in hand belongs to, or NULL if that was left out. */
static ToolNote *note_of_fix_it(Scan *scan)
{
	Diagnostic *error = noted_error(scan);
	if (!error || scan->fix_its_are_stray)
		return NULL;
	if (scan->last_note)
		return scan->last_note;
	return add_note(scan, error, error, NULL);
}

static bool read_fix_it(Scan *scan, Diagnostic *draft)
{
	ToolNote *note = note_of_fix_it(scan);
	if (!note || note->fix_its->len >= MAX_FIX_ITS_OF_A_NOTE)
		return true;

	/* The text comes from the line itself, since the rules see its colons and quotes made plain. */
	const char *start = strstr(scan->line.text, "}:\"");
	const char *end = strrchr(scan->line.text, '"');
	if (!start || end - start > MAX_NOTE_BYTES)
		return true;
	start += strlen("}:\"");
	g_autofree char *escaped = g_strndup(start, MAX(end - start, 0));
	g_autofree char *text = g_strcompress(escaped);
	g_autofree char *file = g_strcompress(draft->file);

	FixIt *fix_it = report_new_fix_it(scan->report);
	fix_it->file = log_path_keep(scan->report, file);
	fix_it->line = draft->line;
	fix_it->column = draft->column;
	fix_it->end_line = g_ascii_strtoull(draft->name, NULL, 10);
	fix_it->end_column = g_ascii_strtoull(draft->code, NULL, 10);
	fix_it->text = keep_words(scan, text);
	g_ptr_array_add(note->fix_its, fix_it);
	return true;
}

/* Without that option, a compiler draws its fix-it on the line below the caret. */
static bool read_drawn_fix_it(Scan *scan, Diagnostic *draft)
{
	const char *above = scan->above.previous->str;
	if (!strchr(above, '^') || above[strspn(above, " |~^")])
		return false;

	ToolNote *note = note_of_fix_it(scan);
	if (note && !note->suggestion)
		note->suggestion = keep_words(scan, draft->name);
	return true;
}

const NamedReader note_readers[] = {
	{ "note", read_note },
	{ "similar-symbol", read_similar_symbol },
	{ "fix-it", read_fix_it },
	{ "drawn-fix-it", read_drawn_fix_it },
	{ NULL, NULL },
};
