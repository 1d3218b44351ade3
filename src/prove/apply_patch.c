#include "prove/apply_patch.h"

#include <stdlib.h>

typedef struct {
	guint64 line; /* where it says that it starts */
	GString *old, *new;
} Hunk;

static const char *next_line(const char *line)
{
	const char *end = strchr(line, '\n');
	return end ? end + 1 : line + strlen(line);
}

/* From "+++ b/PATH". Git ends a path that has a blank with a tab, and quotes an unusual one. */
static char *read_path(const char *line)
{
	const char *start = line + strlen("+++ ");
	bool quoted = *start == '"';
	g_autofree char *raw = g_strndup(start + quoted, strcspn(start + quoted, "\t\r\n"));
	if (quoted && g_str_has_suffix(raw, "\""))
		raw[strlen(raw) - 1] = '\0';
	g_autofree char *path = quoted ? g_strcompress(raw) : g_strdup(raw);
	const char *slash = strchr(path, '/');
	return g_strdup(slash ? slash + 1 : path);
}

/* "START[,COUNT]" */
static guint64 read_range(const char **text, guint64 *start)
{
	char *end;
	*start = g_ascii_strtoull(*text, &end, 10);
	guint64 count = *end == ',' ? g_ascii_strtoull(end + 1, &end, 10) : 1;
	*text = end;
	return count;
}

/* Reads from "@@ -1,2 +1,3 @@" to just past the hunk's last line. */
static bool read_hunk(const char **rest, Hunk *hunk)
{
	const char *header = *rest + strlen("@@ -");
	guint64 new_line, old_left = read_range(&header, &hunk->line);
	if (!g_str_has_prefix(header, " +"))
		return false;
	header += 2;
	guint64 new_left = read_range(&header, &new_line);
	hunk->line += old_left == 0; /* an empty range names the line before it */
	for (*rest = next_line(*rest); old_left || new_left;) {
		const char *line = *rest, *end = next_line(line);
		bool trimmed = *line == '\n' || *line == '\r'; /* an editor took an empty line's blank */
		bool in_old = *line == '-' || *line == ' ' || trimmed;
		bool in_new = *line == '+' || *line == ' ' || trimmed;
		if ((!in_old && !in_new) || (in_old && !old_left) || (in_new && !new_left))
			return false;
		bool unended = *end == '\\'; /* "\ No newline at end of file" */
		const char *text = line + !trimmed;
		g_string_append_len(hunk->old, text, in_old ? end - text - unended : 0);
		g_string_append_len(hunk->new, text, in_new ? end - text - unended : 0);
		old_left -= in_old;
		new_left -= in_new;
		*rest = unended ? next_line(end) : end;
	}
	return true;
}

/* The start of the line, not before `from`, nearest to the hunk's own at which its old text is. */
static const char *find_place(const char *text, const char *from, const Hunk *hunk)
{
	const char *best = NULL;
	guint64 least = G_MAXUINT64, number = 1;
	for (const char *line = text;; line = next_line(line), number++) {
		guint64 distance = MAX(number, hunk->line) - MIN(number, hunk->line);
		if (line >= from && distance < least &&
		    strncmp(line, hunk->old->str, hunk->old->len) == 0) {
			best = line;
			least = distance;
		}
		if (!*line || number > hunk->line + MIN(least, G_MAXUINT32))
			return best;
	}
}

/* For a patch that was saved with CRLF, of a file that has none. */
static void drop_carriage_returns(const Hunk *hunk)
{
	g_string_replace(hunk->old, "\r\n", "\n", 0);
	g_string_replace(hunk->new, "\r\n", "\n", 0);
}

/* For a patch of a CRLF file that lost them, as one that is copied from a comment has. */
static void add_carriage_returns(const Hunk *hunk)
{
	drop_carriage_returns(hunk);
	g_string_replace(hunk->old, "\n", "\r\n", 0);
	g_string_replace(hunk->new, "\n", "\r\n", 0);
}

static SourceTree *apply_file(SourceTree *tree, const char **rest, GError **error)
{
	g_autofree char *path = read_path(*rest);
	g_autoptr(GBytes) bytes = tree_read(tree, path);
	const char *text = bytes && g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "";
	if (!bytes || strlen(text) != g_bytes_get_size(bytes)) {
		fail(error, ERROR_INPUT, "the patch changes %s, which is no text file of the project",
		     path);
		return NULL;
	}
	g_autoptr(GString) result = g_string_new(NULL);
	const char *copied = text;
	bool converted = (*rest)[strcspn(*rest, "\r\n")] == '\r' && !strchr(text, '\r');
	for (*rest = next_line(*rest); g_str_has_prefix(*rest, "@@ -");) {
		g_autoptr(GString) old = g_string_new(NULL);
		g_autoptr(GString) new = g_string_new(NULL);
		Hunk hunk = { 0, old, new };
		bool whole = read_hunk(rest, &hunk);
		if (converted)
			drop_carriage_returns(&hunk);
		const char *place = whole ? find_place(text, copied, &hunk) : NULL;
		if (whole && !place && !strchr(old->str, '\r')) {
			add_carriage_returns(&hunk);
			place = find_place(text, copied, &hunk);
		}
		if (!place) {
			fail(error, ERROR_INPUT, "the patch does not apply to %s at line %" G_GUINT64_FORMAT,
			     path, hunk.line);
			return NULL;
		}
		g_string_append(g_string_append_len(result, copied, place - copied), new->str);
		copied = place + old->len;
	}
	g_string_append(result, copied);
	return tree_edit(tree, path, result->str, result->len);
}

SourceTree *apply_patch(SourceTree *tree, const char *diff, GError **error)
{
	g_autoptr(SourceTree) patched = tree_ref(tree);
	for (const char *rest = diff; *rest;) {
		if (!g_str_has_prefix(rest, "+++ ")) {
			rest = next_line(rest);
			continue;
		}
		g_autoptr(SourceTree) before = g_steal_pointer(&patched);
		if (!(patched = apply_file(before, &rest, error)))
			return NULL;
	}
	g_autoptr(GPtrArray) changed = tree_changed_paths(tree, patched);
	if (!changed->len) {
		fail(error, ERROR_INPUT, "the patch is no unified diff, or changes nothing");
		return NULL;
	}
	return g_steal_pointer(&patched);
}
