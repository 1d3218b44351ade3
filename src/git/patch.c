#include "git/patch.h"

#include "git/library.h"

static const git_diff_line *line_at(git_patch *patch, size_t hunk, size_t index)
{
	const git_diff_line *line = NULL;
	git_patch_get_line_in_hunk(&line, patch, hunk, index);
	return line;
}

static bool is_context(const git_diff_line *line)
{
	return line->origin == GIT_DIFF_LINE_CONTEXT;
}

static bool is_utf8(const git_diff_line *line)
{
	return g_utf8_validate_len(line->content, line->content_len, NULL);
}

/* JSON and web pages carry only UTF-8, so the context stops short of a line in another encoding,
 * such as an old comment. git needs no line before a change, but one after it. */
static void append_hunk(GString *text, git_patch *patch, size_t index)
{
	const git_diff_hunk *hunk;
	size_t count, first = 0;
	git_patch_get_hunk(&hunk, &count, patch, index);
	for (size_t i = 0; is_context(line_at(patch, index, i)); i++)
		first = is_utf8(line_at(patch, index, i)) ? first : i + 1;
	size_t end = count;
	for (size_t i = count - 1;
	     is_context(line_at(patch, index, i)) && is_context(line_at(patch, index, i - 1)); i--)
		end = is_utf8(line_at(patch, index, i)) ? end : i;
	if ((int)first == hunk->old_lines) /* nothing would be left to match */
		first = 0;
	int skipped = (int)first, dropped = (int)(first + count - end);
	if (!dropped && g_utf8_validate(hunk->header, -1, NULL))
		g_string_append(text, hunk->header);
	else
		g_string_append_printf(text, "@@ -%d,%d +%d,%d @@\n", hunk->old_start + skipped,
		                       hunk->old_lines - dropped, hunk->new_start + skipped,
		                       hunk->new_lines - dropped);
	for (size_t i = first; i < end; i++) {
		const git_diff_line *line = line_at(patch, index, i);
		if (strchr(" +-", line->origin)) /* the others say that a last line has no end */
			g_string_append_c(text, line->origin);
		g_string_append_len(text, line->content, (gssize)line->content_len);
	}
}

static const void *data_of(GBytes *bytes, size_t *length)
{
	*length = 0;
	if (!bytes)
		return NULL;
	const void *data = g_bytes_get_data(bytes, length);
	return data ? data : "";
}

/* `old` or `new` is NULL for a file that is not there. An empty one that comes or goes has no lines
 * to show, only git's own header. That goes to `last`, as it would swallow the next file's. */
static void append_file(GString *text, GString *last, const char *path, GBytes *old, GBytes *new)
{
	git_diff_options options = { .version = GIT_DIFF_OPTIONS_VERSION,
		                         .flags = GIT_DIFF_FORCE_TEXT,
		                         .context_lines = 3 };
	size_t old_length, new_length;
	const void *old_data = data_of(old, &old_length);
	const void *new_data = data_of(new, &new_length);

	g_autoptr(git_patch) patch = NULL;
	git_buf printed = { 0 };
	if (git_patch_from_buffers(&patch, old_data, old_length, path, new_data, new_length, path,
	                           &options) != 0 ||
	    git_patch_to_buf(&printed, patch) != 0)
		return;

	/* The lines above the names give a file mode, which we neither know nor change. */
	const char *names = strstr(printed.ptr, "\n--- "), *hunks = strstr(printed.ptr, "\n@@ ");
	if (names && hunks)
		g_string_append_len(text, names + 1, hunks - names);
	else
		g_string_append(last, printed.ptr);
	git_buf_dispose(&printed);

	for (size_t i = 0; i < git_patch_num_hunks(patch); i++)
		append_hunk(text, patch, i);
}

char *patch_between(const SourceTree *before, const SourceTree *after)
{
	libgit_start();
	GString *text = g_string_new(NULL);
	g_autoptr(GString) last = g_string_new(NULL);
	g_autoptr(GPtrArray) paths = tree_changed_paths(before, after);
	FOR_EACH (const char *, path, paths) {
		g_autoptr(GBytes) old = tree_read(before, path);
		g_autoptr(GBytes) new = tree_read(after, path);
		append_file(text, last, path, old, new);
	}
	return g_string_free(g_string_append(text, last->str), false);
}
