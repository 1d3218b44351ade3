#include "report/tool_notes.h"

#include "report/shorten.h"

enum {
	MOST_NOTES = 6,
	MOST_FIX_ITS = 4,
	NOTE_COLUMNS = 3 * NAME_COLUMNS,
};

static bool proposes(const ToolNote *note)
{
	return note->suggestion || note->header || note->fix_its->len;
}

/* "a.cc:2: did you forget to '#include <array>'?"; NULL if the reader has seen it all. */
static const char *note_text(Page *page, const Cause *cause, const ToolNote *note)
{
	const Site *site = note->site;
	const char *words = site->message;
	if (words && cause->title && g_str_has_suffix(cause->title, words))
		return NULL;
	if (!words && (!note->suggestion || note->fix_its->len))
		return NULL;
	if (!words)
		words = page_format(page, "the compiler suggests `%s`", note->suggestion);

	g_autofree char *shorter = fold_templates(words, NOTE_COLUMNS);
	if (!site->file || !site->line)
		return page_format(page, "%s", shorter);
	return page_format(page, "%s:%u: %s", site->file, site->line, shorter);
}

static const char *fix_it_text(Page *page, const FixIt *fix_it)
{
	const char *place = page_format(page, "%s:%u:%u", fix_it->file, fix_it->line, fix_it->column);
	g_autofree char *text = g_strstrip(g_strdup(fix_it->text));
	if (fix_it->line == fix_it->end_line && fix_it->column == fix_it->end_column)
		return page_format(page, "%s: insert `%s`", place, text);

	const char *end = page_format(page, "%u:%u", fix_it->end_line, fix_it->end_column);
	if (!*text)
		return page_format(page, "%s: delete up to %s", place, end);
	return page_format(page, "%s: replace up to %s with `%s`", place, end, text);
}

static void add_fix_its(Page *page, const Cause *cause)
{
	size_t count = 0;
	FOR_EACH (const ToolNote *, note, cause->tool_notes)
		FOR_EACH (const FixIt *, fix_it, note->fix_its)
			if (count++ < MOST_FIX_ITS)
				page_add_row(page, "fix-it", NULL, fix_it_text(page, fix_it));
	page_add_rest(page, "fix-it", count, MOST_FIX_ITS);
}

/* Adds the rows of the notes that propose something, or of the others. Gives the new count. */
static size_t add_notes(Page *page, const Cause *cause, bool proposing, size_t count)
{
	FOR_EACH (const ToolNote *, note, cause->tool_notes) {
		const char *text = proposes(note) == proposing ? note_text(page, cause, note) : NULL;
		if (text && count++ < MOST_NOTES)
			page_add_row(page, "note", NULL, text);
	}
	return count;
}

void layout_tool_notes(Page *page, const Cause *cause)
{
	size_t count = add_notes(page, cause, true, 0);
	count = add_notes(page, cause, false, count);
	page_add_rest(page, "note", count, MOST_NOTES);
	add_fix_its(page, cause);
}
