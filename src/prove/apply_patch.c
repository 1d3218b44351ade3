#include "prove/apply_patch.h"

#include "base/diff.h"

static const char *next_line(const char *line)
{
	const char *end = strchr(line, '\n');
	return end ? end + 1 : line + strlen(line);
}

/* The start of the line, not before `from`, nearest to the hunk's own at which its old text is. */
static const char *find_place(const char *text, const char *from, const DiffHunk *hunk)
{
	const char *best = NULL;
	guint64 best_distance = G_MAXUINT64;
	guint64 number = 1;
	for (const char *line = text;; line = next_line(line), number++) {
		guint64 distance = MAX(number, hunk->old_line) - MIN(number, hunk->old_line);
		if (line >= from && distance < best_distance &&
		    strncmp(line, hunk->old->str, hunk->old->len) == 0) {
			best = line;
			best_distance = distance;
		}

		bool only_further = number > hunk->old_line && distance > best_distance;
		if (!*line || only_further)
			return best;
	}
}

/* For a patch that was saved with CRLF, of a file that has none. */
static void drop_carriage_returns(const DiffHunk *hunk)
{
	g_string_replace(hunk->old, "\r\n", "\n", 0);
	g_string_replace(hunk->new, "\r\n", "\n", 0);
}

/* For a patch of a CRLF file that lost them, as one that is copied from a comment has. */
static void add_carriage_returns(const DiffHunk *hunk)
{
	drop_carriage_returns(hunk);
	g_string_replace(hunk->old, "\n", "\r\n", 0);
	g_string_replace(hunk->new, "\n", "\r\n", 0);
}

static SourceTree *apply_file(SourceTree *tree, const DiffFile *file, GError **error)
{
	g_autoptr(GBytes) bytes = tree_read(tree, file->path);
	const char *text = "";
	if (bytes && g_bytes_get_size(bytes))
		text = g_bytes_get_data(bytes, NULL);
	if (!bytes || strlen(text) != g_bytes_get_size(bytes)) {
		fail(error, ERROR_INPUT, "the patch changes %s, which is no text file of the project",
		     file->path);
		return NULL;
	}

	bool only_patch_has_crlf = file->has_crlf && !strchr(text, '\r');
	g_autoptr(GString) result = g_string_new(NULL);
	const char *copied = text;
	FOR_EACH (const DiffHunk *, hunk, file->hunks) {
		if (only_patch_has_crlf)
			drop_carriage_returns(hunk);

		const char *place = find_place(text, copied, hunk);
		if (!place && !strchr(hunk->old->str, '\r')) {
			add_carriage_returns(hunk);
			place = find_place(text, copied, hunk);
		}
		if (!place || !hunk->is_whole) {
			fail(error, ERROR_INPUT, "the patch does not apply to %s at line %" G_GUINT64_FORMAT,
			     file->path, hunk->old_line);
			return NULL;
		}

		g_string_append_len(result, copied, place - copied);
		g_string_append(result, hunk->new->str);
		copied = place + hunk->old->len;
	}

	g_string_append(result, copied);
	return tree_edit(tree, file->path, result->str, result->len);
}

SourceTree *apply_patch(SourceTree *tree, const char *diff, GError **error)
{
	g_autoptr(SourceTree) patched = tree_ref(tree);
	g_autoptr(GPtrArray) files = diff_files(diff);
	FOR_EACH (const DiffFile *, file, files) {
		g_autoptr(SourceTree) before = g_steal_pointer(&patched);
		patched = apply_file(before, file, error);
		if (!patched)
			return NULL;
	}

	g_autoptr(GPtrArray) changed = tree_changed_paths(tree, patched);
	if (!changed->len) {
		fail(error, ERROR_INPUT, "the patch is no unified diff, or changes nothing");
		return NULL;
	}
	return g_steal_pointer(&patched);
}
