#include "base/diff.h"

typedef struct {
	GPtrArray *changes;
	char *file;
	unsigned old_line, new_line, old_left, new_left; /* of the current hunk */
	DiffChange *open;
	GString *last_side; /* what the line before went into */
} Reader;

static void change_free(void *data)
{
	DiffChange *change = data;
	g_free(change->file);
	g_string_free(change->removed, true);
	g_string_free(change->added, true);
	g_free(change);
}

/* "+++ b/path", which git quotes where the path is unusual. */
static char *read_file_name(const char *name)
{
	bool quoted = *name == '"';
	g_autofree char *bare = g_strndup(name + quoted, strcspn(name + quoted, "\t\r"));
	if (quoted && g_str_has_suffix(bare, "\""))
		bare[strlen(bare) - 1] = '\0';
	const char *path = bare + (g_str_has_prefix(bare, "b/") ? 2 : 0);
	return quoted && !g_str_has_suffix(path, "\\") ? g_strcompress(path) : g_strdup(path);
}

/* "-7,3" or "+7". An empty range names the line before it. */
static void read_range(const char *range, unsigned *line, unsigned *count)
{
	char *end = "";
	*line = range ? strtoul(range + 1, &end, 10) : 0;
	*count = *end == ',' ? strtoul(end + 1, NULL, 10) : 1;
	*line += *count == 0;
}

static void read_changed_line(Reader *reader, const char *line)
{
	if (!reader->open) {
		DiffChange change = { .file = g_strdup(reader->file),
			                  .old_line = reader->old_line,
			                  .new_line = reader->new_line,
			                  .removed = g_string_new(NULL),
			                  .added = g_string_new(NULL) };
		reader->open = g_memdup2(&change, sizeof change);
		g_ptr_array_add(reader->changes, reader->open);
	}
	reader->open->removed_count += *line == '-';
	reader->last_side = *line == '-' ? reader->open->removed : reader->open->added;
	g_string_append_printf(reader->last_side, "%s\n", line + 1);
}

static void read_hunk_line(Reader *reader, const char *line)
{
	if (*line == '-' || *line == '+')
		read_changed_line(reader, line);
	else
		reader->open = NULL;
	if (*line != '+' && reader->old_left)
		reader->old_line++, reader->old_left--;
	if (*line != '-' && reader->new_left)
		reader->new_line++, reader->new_left--;
}

static void read_line(Reader *reader, const char *line)
{
	GString *last_side = g_steal_pointer(&reader->last_side);
	if (*line == '\\') { /* "\ No newline at end of file" */
		if (last_side)
			g_string_truncate(last_side, last_side->len - 1);
	} else if (reader->old_left || reader->new_left) {
		read_hunk_line(reader, line);
	} else if (g_str_has_prefix(line, "+++ ")) {
		g_free(reader->file);
		reader->file = read_file_name(line + strlen("+++ "));
	} else if (reader->file && g_str_has_prefix(line, "@@ -")) {
		read_range(strchr(line, '-'), &reader->old_line, &reader->old_left);
		read_range(strchr(line, '+'), &reader->new_line, &reader->new_left);
		reader->open = NULL;
	}
}

GPtrArray *diff_changes(const char *patch)
{
	Reader reader = { .changes = g_ptr_array_new_with_free_func(change_free) };
	g_autofree char *copy = g_strdup(patch);
	for (char *rest = copy; rest;)
		read_line(&reader, strsep(&rest, "\n"));
	g_free(reader.file);
	return reader.changes;
}
