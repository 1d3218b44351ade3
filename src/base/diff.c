#include "base/diff.h"

#define NO_FILE "/dev/null"
#define BINARY_CHANGE "changes a binary file"

typedef struct {
	const char *rest; /* the start of the next line to read */
	GPtrArray *files, *changes;
	DiffFile *announced;  /* by "diff --git", until its hunks have been read */
	const char *old_name; /* what follows "--- " on the line above; or NULL */
} Reader;

/* One side of a hunk. */
typedef struct {
	guint64 line; /* the number of its next line */
	guint64 left; /* how many lines are still to come */
} Range;

static void hunk_free(void *data)
{
	DiffHunk *hunk = data;
	g_string_free(hunk->old, true);
	g_string_free(hunk->new, true);
	g_free(hunk);
}

static void file_free(void *data)
{
	DiffFile *file = data;
	g_free(file->path);
	g_free(file->spelled);
	g_free(file->origin);
	g_ptr_array_unref(file->hunks);
	g_free(file);
}

static void change_free(void *data)
{
	DiffChange *change = data;
	g_free(change->file);
	g_string_free(change->removed, true);
	g_string_free(change->added, true);
	g_free(change);
}

/* g_str_has_prefix may measure all of `text`, which here is the rest of the patch. */
static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *next_line(const char *line)
{
	const char *end = strchr(line, '\n');
	return end ? end + 1 : line + strlen(line);
}

/* Git ends a path that has a blank with a tab, and quotes an unusual one. */
static char *read_path(const char *text)
{
	bool quoted = *text == '"';
	if (quoted)
		text++;

	g_autofree char *raw = g_strndup(text, strcspn(text, "\t\r\n"));
	if (quoted && g_str_has_suffix(raw, "\""))
		raw[strlen(raw) - 1] = '\0';

	/* GLib warns of an escape that is cut short. */
	bool unescape = quoted && !g_str_has_suffix(raw, "\\");
	return unescape ? g_strcompress(raw) : g_strdup(raw);
}

static void set_path(DiffFile *file, const char *text, bool has_prefix)
{
	g_free(file->spelled);
	g_free(file->path);
	file->spelled = read_path(text);

	const char *slash = has_prefix ? strchr(file->spelled, '/') : NULL;
	file->path = g_strdup(slash ? slash + 1 : file->spelled);
}

/* "START[,COUNT]". Returns what follows it. */
static const char *read_range(const char *text, Range *range)
{
	char *end;
	range->line = g_ascii_strtoull(text, &end, 10);
	range->left = 1;
	if (*end == ',')
		range->left = g_ascii_strtoull(end + 1, &end, 10);

	/* An empty range names the line before it. */
	if (range->left == 0)
		range->line++;
	return end;
}

/* Takes the next line of a hunk. Returns its mark: ' ', '-' or '+' in a sound diff. */
static char read_line(Reader *reader, GString *text)
{
	const char *start = reader->rest;
	const char *end = next_line(start);
	char mark = *start;
	if (mark == '\n' || mark == '\r')
		mark = ' '; /* an editor took the blank from an empty line */
	else if (mark)
		start++;

	reader->rest = end;
	if (*end == '\\') { /* "\ No newline at end of file" */
		reader->rest = next_line(end);
		end--;
	}

	g_string_truncate(text, 0);
	g_string_append_len(text, start, end - start);
	return mark;
}

static DiffChange *add_change(Reader *reader, const char *path, Range old, Range new)
{
	DiffChange *change = g_new(DiffChange, 1);
	*change = (DiffChange){ .file = g_strdup(path),
		                    .old_line = old.line,
		                    .new_line = new.line,
		                    .removed = g_string_new(NULL),
		                    .added = g_string_new(NULL) };
	g_ptr_array_add(reader->changes, change);
	return change;
}

static void add_to_side(GString *side, Range *range, const GString *text)
{
	g_string_append(side, text->str);
	range->line++;
	range->left--;
}

/* A hunk that was written by hand may go on after the lines that its header counts. A mail from git
 * ends with "-- ". */
static bool has_uncounted_change(const char *line)
{
	while (*line == ' ')
		line = next_line(line);

	bool is_header = starts_with(line, "--- ") || starts_with(line, "+++ ");
	bool is_rule = strchr("\r\n", line[strspn(line, "- ")]) && starts_with(line, "--");
	return (*line == '+' || *line == '-') && !is_header && !is_rule;
}

/* Reads from "@@ -1,2 +1,3 @@" to just past the hunk's last line. Returns whether it is whole. */
static bool read_hunk(Reader *reader, const char *path, DiffHunk *hunk)
{
	Range old, new;
	const char *header = read_range(reader->rest + strlen("@@ -"), &old);
	hunk->old_line = old.line;
	reader->rest = next_line(reader->rest);
	if (!starts_with(header, " +"))
		return false;
	read_range(header + strlen(" +"), &new);
	hunk->new_line = new.line;

	g_autoptr(GString) text = g_string_new(NULL);
	DiffChange *change = NULL;
	while (old.left || new.left) {
		char mark = read_line(reader, text);
		bool in_old = mark == ' ' || mark == '-';
		bool in_new = mark == ' ' || mark == '+';
		if ((!in_old && !in_new) || (in_old && !old.left) || (in_new && !new.left))
			return false;

		if (mark == ' ')
			change = NULL;
		else if (!change)
			change = add_change(reader, path, old, new);

		if (mark == '-') {
			g_string_append(change->removed, text->str);
			change->removed_count++;
		} else if (mark == '+') {
			g_string_append(change->added, text->str);
		}

		if (in_old)
			add_to_side(hunk->old, &old, text);
		if (in_new)
			add_to_side(hunk->new, &new, text);
	}
	return !has_uncounted_change(reader->rest);
}

/* What follows `prefix`; NULL if `line` starts otherwise. */
static const char *after(const char *line, const char *prefix)
{
	return starts_with(line, prefix) ? line + strlen(prefix) : NULL;
}

static DiffFile *add_file(Reader *reader, const char *name)
{
	DiffFile *file = g_new0(DiffFile, 1);
	set_path(file, name, true);
	file->hunks = g_ptr_array_new_with_free_func(hunk_free);
	g_ptr_array_add(reader->files, file);
	return file;
}

/* "diff --git a/PATH b/PATH". A path may have blanks, but the two are as long as each other unless
 * later lines name them again. */
static void announce_file(Reader *reader, const char *line)
{
	const char *names = after(line, "diff --git ");
	size_t length = strcspn(names, "\r\n");
	reader->announced = add_file(reader, names + MIN(length, length / 2 + 1));
}

/* The last digits of a mode are 644 or 755 for a plain file. */
static void read_mode(DiffFile *file, const char *line)
{
	g_autofree char *text = g_strchomp(g_strndup(line, strcspn(line, "\n")));
	if (g_str_has_suffix(text, " 120000"))
		file->other_change = "changes a symbolic link";
	else if (g_str_has_suffix(text, " 160000"))
		file->other_change = "moves a submodule";
	else if (g_str_equal(text, "old mode 100755"))
		file->other_change = "takes away the right to run a file";
}

static void read_git_header(DiffFile *file, const char *line)
{
	if (starts_with(line, "new file mode "))
		file->action = DIFF_CREATES;
	else if (starts_with(line, "deleted file mode "))
		file->action = DIFF_DELETES;
	else if (starts_with(line, "GIT binary patch") || starts_with(line, "Binary files "))
		file->other_change = BINARY_CHANGE;

	if (starts_with(line, "rename from ") || starts_with(line, "copy from ")) {
		file->action = *line == 'r' ? DIFF_RENAMES : DIFF_COPIES;
		g_free(file->origin);
		file->origin = read_path(strstr(line, " from ") + strlen(" from "));
	} else if (starts_with(line, "rename to ") || starts_with(line, "copy to ")) {
		set_path(file, strstr(line, " to ") + strlen(" to "), false);
	} else {
		read_mode(file, line);
	}
}

/* "+++ b/PATH", and the hunks that follow it. */
static void read_file(Reader *reader)
{
	const char *header = reader->rest;
	const char *old_name = g_steal_pointer(&reader->old_name);
	const char *name = after(header, "+++ ");
	DiffFile *file = g_steal_pointer(&reader->announced);
	if (!file)
		file = add_file(reader, name);
	file->has_crlf = header[strcspn(header, "\r\n")] == '\r';

	if (old_name && starts_with(name, NO_FILE)) {
		file->action = DIFF_DELETES;
		name = old_name;
	} else if (old_name && starts_with(old_name, NO_FILE)) {
		file->action = DIFF_CREATES;
	}
	if (!file->origin)
		set_path(file, name, true);

	reader->rest = next_line(header);
	while (starts_with(reader->rest, "@@ -")) {
		DiffHunk *hunk = g_new(DiffHunk, 1);
		*hunk = (DiffHunk){ .old = g_string_new(NULL), .new = g_string_new(NULL) };
		hunk->is_whole = read_hunk(reader, file->path, hunk);
		g_ptr_array_add(file->hunks, hunk);
	}
}

static Reader read_patch(const char *patch)
{
	Reader reader = { .rest = patch ? patch : "",
		              .files = g_ptr_array_new_with_free_func(file_free),
		              .changes = g_ptr_array_new_with_free_func(change_free) };
	while (*reader.rest) {
		const char *line = reader.rest;
		if (starts_with(line, "+++ ")) {
			read_file(&reader);
			continue;
		}

		reader.old_name = after(line, "--- ");
		if (starts_with(line, "diff --git "))
			announce_file(&reader, line);
		else if (starts_with(line, "Binary files ") && !reader.announced)
			add_file(&reader, "")->other_change = BINARY_CHANGE;
		else if (reader.announced)
			read_git_header(reader.announced, line);
		reader.rest = next_line(line);
	}
	return reader;
}

GPtrArray *diff_files(const char *patch)
{
	Reader reader = read_patch(patch);
	g_ptr_array_unref(reader.changes);
	return reader.files;
}

GPtrArray *diff_changes(const char *patch)
{
	Reader reader = read_patch(patch);
	g_ptr_array_unref(reader.files);
	return reader.changes;
}
