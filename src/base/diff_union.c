/* The hunks of a patch show some lines of the old file, with their numbers. Those of all patches
 * are laid over each other, and each unbroken run of known lines becomes one hunk. */
#include "base/diff_union.h"

#include "base/diff.h"

/* What is known of one line of an old file, and what happens in front of it. */
typedef struct {
	char *text;     /* NULL past the end of what the hunks show */
	char *inserted; /* or NULL */
	bool is_removed;
} OldLine;

struct DiffUnion {
	GTree *files; /* path to a GTree of OldLine, by line number */
};

static int compare_paths(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	return strcmp(left, right);
}

static int compare_numbers(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	return (left > right) - (left < right);
}

static void old_line_free(void *data)
{
	OldLine *line = data;
	g_free(line->text);
	g_free(line->inserted);
	g_free(line);
}

DiffUnion *diff_union_new(void)
{
	DiffUnion *all = g_new(DiffUnion, 1);
	all->files = g_tree_new_full(compare_paths, NULL, g_free, (GDestroyNotify)g_tree_unref);
	return all;
}

void diff_union_free(DiffUnion *all)
{
	g_tree_unref(all->files);
	g_free(all);
}

static OldLine *line_at(DiffUnion *all, const char *path, gsize number)
{
	GTree *lines = g_tree_lookup(all->files, path);
	if (!lines) {
		lines = g_tree_new_full(compare_numbers, NULL, NULL, old_line_free);
		g_tree_insert(all->files, g_strdup(path), lines);
	}

	OldLine *line = g_tree_lookup(lines, GSIZE_TO_POINTER(number));
	if (!line) {
		line = g_new0(OldLine, 1);
		g_tree_insert(lines, GSIZE_TO_POINTER(number), line);
	}
	return line;
}

static size_t line_length(const char *text)
{
	size_t length = strcspn(text, "\n");
	return length + (text[length] == '\n');
}

static DiffUnion *read_patch(const char *patch)
{
	DiffUnion *one = diff_union_new();
	g_autoptr(GPtrArray) files = diff_files(patch);
	FOR_EACH (const DiffFile *, file, files) {
		FOR_EACH (const DiffHunk *, hunk, file->hunks) {
			gsize number = hunk->old_line;
			for (const char *text = hunk->old->str; *text; text += line_length(text)) {
				OldLine *line = line_at(one, file->path, number++);
				g_free(line->text);
				line->text = g_strndup(text, line_length(text));
			}
		}
	}

	g_autoptr(GPtrArray) changes = diff_changes(patch);
	FOR_EACH (const DiffChange *, change, changes) {
		for (unsigned i = 0; i < change->removed_count; i++)
			line_at(one, change->file, change->old_line + i)->is_removed = true;

		OldLine *line = line_at(one, change->file, change->old_line);
		g_free(line->inserted);
		line->inserted = g_strdup(change->added->str);
	}
	return one;
}

static bool is_changed(const OldLine *line)
{
	return line->inserted || line->is_removed;
}

static bool lines_clash(const OldLine *ours, const OldLine *theirs)
{
	if (ours->text && theirs->text && !g_str_equal(ours->text, theirs->text))
		return true;
	return is_changed(ours) && is_changed(theirs) &&
	       (ours->is_removed != theirs->is_removed ||
	        g_strcmp0(ours->inserted, theirs->inserted) != 0);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `node` is a declarator. */
#define FOR_EACH_NODE(node, tree) \
	for (GTreeNode *node = g_tree_node_first(tree); node; node = g_tree_node_next(node))
/* NOLINTEND(bugprone-macro-parentheses) */

static bool clashes(const DiffUnion *all, const DiffUnion *one)
{
	FOR_EACH_NODE(file, one->files)
	{
		GTree *known = g_tree_lookup(all->files, g_tree_node_key(file));
		FOR_EACH_NODE(line, g_tree_node_value(file))
		{
			const OldLine *ours = known ? g_tree_lookup(known, g_tree_node_key(line)) : NULL;
			if (ours && lines_clash(ours, g_tree_node_value(line)))
				return true;
		}
	}
	return false;
}

bool diff_union_add(DiffUnion *all, const char *patch)
{
	g_autoptr(DiffUnion) one = read_patch(patch);
	if (clashes(all, one))
		return false;

	FOR_EACH_NODE(file, one->files)
	{
		FOR_EACH_NODE(node, g_tree_node_value(file))
		{
			OldLine *theirs = g_tree_node_value(node);
			OldLine *ours =
				line_at(all, g_tree_node_key(file), GPOINTER_TO_SIZE(g_tree_node_key(node)));
			if (!ours->text)
				ours->text = g_steal_pointer(&theirs->text);
			if (!ours->inserted)
				ours->inserted = g_steal_pointer(&theirs->inserted);
			ours->is_removed |= theirs->is_removed;
		}
	}
	return true;
}

/* Returns how many lines `text`, which may be NULL, has. */
static int put_lines(GString *out, char mark, const char *text)
{
	int count = 0;
	for (; text && *text; text += line_length(text), count++) {
		g_string_append_c(out, mark);
		g_string_append_len(out, text, (gssize)line_length(text));
		if (out->str[out->len - 1] != '\n')
			g_string_append(out, "\n\\ No newline at end of file\n");
	}
	return count;
}

/* Returns the node after the hunk. `shift` is how many lines the hunks so far have added. */
static GTreeNode *put_hunk(GString *out, GTreeNode *node, int *shift)
{
	int start = GPOINTER_TO_INT(g_tree_node_key(node));
	int old_count = 0, new_count = 0;
	g_autoptr(GString) body = g_string_new(NULL);
	for (int number = start; node && GPOINTER_TO_INT(g_tree_node_key(node)) == number; number++) {
		const OldLine *line = g_tree_node_value(node);
		if (line->is_removed)
			old_count += put_lines(body, '-', line->text);
		new_count += put_lines(body, '+', line->inserted);
		if (!line->is_removed && put_lines(body, ' ', line->text)) {
			old_count++;
			new_count++;
		}
		node = g_tree_node_next(node);
	}

	/* An empty range names the line before it. */
	g_string_append_printf(out, "@@ -%d,%d +%d,%d @@\n%s", start - !old_count, old_count,
	                       start + *shift - !new_count, new_count, body->str);
	*shift += new_count - old_count;
	return node;
}

char *diff_union_print(const DiffUnion *all)
{
	GString *out = g_string_new(NULL);
	FOR_EACH_NODE(file, all->files)
	{
		const char *path = g_tree_node_key(file);
		GTreeNode *node = g_tree_node_first(g_tree_node_value(file));
		g_autofree char *escaped = g_strescape(path, NULL);
		const char *quote = g_str_equal(escaped, path) ? "" : "\"";

		if (((const OldLine *)g_tree_node_value(node))->text)
			g_string_append_printf(out, "--- %sa/%s%s\t\n", quote, escaped, quote);
		else
			g_string_append(out, "--- /dev/null\n");
		g_string_append_printf(out, "+++ %sb/%s%s\t\n", quote, escaped, quote);

		for (int shift = 0; node;)
			node = put_hunk(out, node, &shift);
	}
	return g_string_free(out, false);
}
