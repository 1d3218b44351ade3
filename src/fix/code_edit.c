#include "fix/code_edit.h"

#include "base/splice.h"
#include "base/text.h"

typedef struct {
	const char *file;
	const Outline *outline;
	const char *place;
	size_t length;
	char *text;
} Change;

struct CodeEdit {
	GPtrArray *changes;
	GHashTable *made; /* "place:text" of each */
};

static void free_change(void *data)
{
	Change *change = data;
	g_free(change->text);
	g_free(change);
}

CodeEdit *code_edit_new(void)
{
	CodeEdit *edit = g_new(CodeEdit, 1);
	edit->changes = g_ptr_array_new_with_free_func(free_change);
	edit->made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return edit;
}

void code_edit_free(CodeEdit *edit)
{
	g_ptr_array_unref(edit->changes);
	g_hash_table_unref(edit->made);
	g_free(edit);
}

static const char *text_end(const Outline *outline)
{
	return outline->text + g_bytes_get_size(outline->file);
}

/* After a byte order mark. */
static const char *text_start(const Outline *outline)
{
	return outline->text + text_bom_length(outline->text);
}

bool code_edit_replace(CodeEdit *edit, const char *file, const Outline *outline, const char *place,
                       size_t length, const char *text)
{
	char *key = g_strdup_printf("%p:%s", (const void *)place, text);
	if (!g_hash_table_add(edit->made, key))
		return false;

	GString *fitted = g_string_new(text);
	bool after_unended_line =
		place > outline->text && place == text_end(outline) && place[-1] != '\n';
	if (after_unended_line && strchr(text, '\n'))
		g_string_prepend_c(fitted, '\n');
	g_string_replace(fitted, "\n", splice_line_break(outline->file, place - outline->text), 0);

	Change change = { file, outline, place, length, g_string_free(fitted, false) };
	g_ptr_array_add(edit->changes, g_memdup2(&change, sizeof change));
	return true;
}

bool code_edit_insert(CodeEdit *edit, const char *file, const Outline *outline, const char *place,
                      const char *text)
{
	return code_edit_replace(edit, file, outline, place, 0, text);
}

static const char *start_of_line(const Outline *outline, const char *place)
{
	while (place > text_start(outline) && place[-1] != '\n')
		place--;
	return place;
}

const char *code_start_of_lines(const Outline *outline, const char *place)
{
	const char *start = start_of_line(outline, place);
	while (start > text_start(outline)) {
		const char *above = start_of_line(outline, start - 1);
		const char *close = g_strrstr_len(above, start - above, "*/");
		const char *open = close ? g_strrstr_len(outline->text, close - outline->text, "/*") : NULL;
		if (open && close + 2 + strspn(close + 2, " \t\r") == start - 1)
			above = start_of_line(outline, open);
		const char *first = above + strspn(above, " \t");
		if (first != open && !g_str_has_prefix(first, "//"))
			break;
		start = above;
	}
	/* A comment at the very top is about the file. */
	return start == text_start(outline) ? start_of_line(outline, place) : start;
}

const char *code_next_line(const Outline *outline, const char *place)
{
	for (;;) {
		const char *feed = memchr(place, '\n', text_end(outline) - place);
		if (!feed)
			return text_end(outline);
		const char *open = g_strstr_len(place, feed - place, "/*");
		const char *close = open ? strstr(open + 2, "*/") : NULL;
		if (!close || g_strstr_len(place, open - place, "//"))
			return feed + 1;
		place = close + 2;
	}
}

static bool adds_lines(const Change *change)
{
	return strchr(change->text, '\n') != NULL;
}

/* By file. Splices at one place keep their order, so whole lines are put before words. */
static int compare_changes(const void *a, const void *b)
{
	const Change *left = *(Change *const *)a;
	const Change *right = *(Change *const *)b;
	if (left->outline != right->outline)
		return strcmp(left->file, right->file);
	return adds_lines(right) - adds_lines(left);
}

static SourceTree *apply(const CodeEdit *edit, SourceTree *tree)
{
	g_autoptr(GPtrArray) changes = g_ptr_array_new();
	g_ptr_array_extend(changes, edit->changes, NULL, NULL);
	g_ptr_array_sort(changes, compare_changes);

	g_autoptr(GArray) splices = splices_new();
	FOR_EACH (const Change *, change, changes) {
		size_t start = change->place - change->outline->text;
		splices_add(splices, change->outline, start, start + change->length,
		            g_strdup(change->text));
	}

	SourceTree *edited = tree_ref(tree);
	const Outline *done = NULL;
	FOR_EACH (const Change *, change, changes) {
		if (change->outline == done)
			continue;
		done = change->outline;

		g_autoptr(GString) text = splices_apply(splices, change->outline, change->outline->file);
		g_autoptr(SourceTree) before = edited;
		edited = tree_edit(before, change->file, text->str, text->len);
	}
	return edited;
}

Candidate *code_edit_propose(const CodeEdit *edit, FixContext *context, const char *summary)
{
	if (edit->changes->len == 0)
		return NULL;
	g_autoptr(SourceTree) edited = apply(edit, context->view->tree);
	Candidate *candidate = candidate_new(context->view, context->report, edited, summary);
	if (!context_add_distinct_candidate(context, candidate))
		return NULL;
	const Change *first = edit->changes->pdata[0];
	candidate->fix->site =
		context_site(context, first->file, outline_line(first->outline, first->place));
	FOR_EACH (const Change *, change, edit->changes)
		FOR_EACH (const Target *, owner, context_owners(context, change->file))
			candidate_touch(candidate, owner);
	return candidate;
}
