#include "prove/apply_patch.h"

#include "base/files.h"
#include "base/text.h"

#include <stdlib.h>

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

/* NULL, with the reason, if a hunk does not fit. */
static GString *apply_hunks(const char *text, const DiffFile *file, GError **error)
{
	bool only_patch_has_crlf = file->has_crlf && !strchr(text, '\r');
	g_autoptr(GString) result = g_string_new(NULL);
	const char *copied = text;
	FOR_EACH (const DiffHunk *, hunk, file->hunks) {
		if (!hunk->is_whole) {
			fail(error, ERROR_INPUT,
			     "the patch does not apply to %s at line %" G_GUINT64_FORMAT
			     ": its hunk has other lines than its @@ line counts",
			     file->path, hunk->old_line);
			return NULL;
		}
		if (only_patch_has_crlf)
			drop_carriage_returns(hunk);

		const char *place = find_place(text, copied, hunk);
		if (!place && !strchr(hunk->old->str, '\r')) {
			add_carriage_returns(hunk);
			place = find_place(text, copied, hunk);
		}
		if (!place) {
			fail(error, ERROR_INPUT, "the patch does not apply to %s at line %" G_GUINT64_FORMAT,
			     file->path, hunk->old_line);
			return NULL;
		}

		g_string_append_len(result, copied, place - copied);
		g_string_append(result, hunk->new->str);
		copied = place + hunk->old->len;
	}

	g_string_append(result, copied);
	return g_steal_pointer(&result);
}

/* Git's paths start at the top, behind "a/" and "b/". Other tools leave those out, or start at the
 * folder of the project. */
static char *find_file(const SourceTree *tree, const DiffFile *file)
{
	bool has_prefix = g_regex_match_simple("^[abciwo]/", file->spelled, G_REGEX_RAW, 0);
	const char *names[] = { has_prefix ? file->path : file->spelled, file->path, file->spelled };
	const char *folders[] = { "", tree_opened_folder(tree) };
	for (size_t i = 0; file->action != DIFF_CREATES && !file->origin && i < G_N_ELEMENTS(folders);
	     i++) {
		for (size_t j = 0; j < G_N_ELEMENTS(names); j++) {
			g_autofree char *path = g_build_filename(folders[i], names[j], NULL);
			if (tree_has_file(tree, path))
				return g_steal_pointer(&path);
		}
	}
	return g_strdup(file->origin ? file->spelled : names[0]);
}

/* Whether a new file there would lie in the tree, and not in git's folder or behind a link. */
static bool stays_inside(const SourceTree *tree, const char *path)
{
	if (g_regex_match_simple("(^|/)(\\.?\\.?|\\.git)(/|$)", path, G_REGEX_RAW, 0))
		return false;

	g_autofree char *full = g_build_filename(tree_top(tree), path, NULL);
	while (!g_file_test(full, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK) && strrchr(full, '/'))
		*strrchr(full, '/') = '\0';
	g_autofree char *real = realpath(full, NULL);
	return real && path_below(tree_top(tree), real);
}

static char *read_text(const SourceTree *tree, const char *path, GError **error)
{
	g_autoptr(GBytes) bytes = tree_read(tree, path);
	const char *text = "";
	if (bytes && g_bytes_get_size(bytes))
		text = g_bytes_get_data(bytes, NULL);
	if (bytes && strlen(text) == g_bytes_get_size(bytes))
		return g_strdup(text);

	fail(error, ERROR_INPUT, "the patch changes %s, which is no text file of the project", path);
	return NULL;
}

/* `diff -N` shows a new file as an empty one that grows. */
static bool starts_from_nothing(const SourceTree *tree, const DiffFile *file, const char *path)
{
	if (file->action != DIFF_EDITS || file->hunks->len != 1)
		return file->action == DIFF_CREATES;

	const DiffHunk *hunk = file->hunks->pdata[0];
	return !hunk->old->len && !tree_has_file(tree, path);
}

static bool may_add(const SourceTree *tree, const char *path, GError **error)
{
	if (tree_has_file(tree, path) || tree_has_folder(tree, path))
		return fail(error, ERROR_INPUT, "the patch adds %s, which is there already", path);
	if (!stays_inside(tree, path))
		return fail(error, ERROR_INPUT, "the patch adds %s, which is outside the project", path);
	return true;
}

static SourceTree *apply_file(SourceTree *tree, const DiffFile *file, GError **error)
{
	if (file->other_change) {
		fail(error, ERROR_INPUT, "the patch %s, and only changes of text can be judged",
		     file->other_change);
		return NULL;
	}

	g_autofree char *path = find_file(tree, file);
	bool is_new = starts_from_nothing(tree, file, path);
	if ((is_new || file->origin) && !may_add(tree, path, error))
		return NULL;

	const char *origin = file->origin ? file->origin : path;
	g_autofree char *text = is_new ? g_strdup("") : read_text(tree, origin, error);
	g_autoptr(GString) result = text ? apply_hunks(text, file, error) : NULL;
	if (!result)
		return NULL;

	if (file->action == DIFF_DELETES) {
		if (!result->len)
			return tree_remove(tree, path);
		fail(error, ERROR_INPUT, "the patch deletes %s, but does not show all its lines", path);
		return NULL;
	}

	g_autoptr(SourceTree) edited = tree_edit(tree, path, result->str, result->len);
	if (file->action == DIFF_RENAMES)
		return tree_remove(edited, origin);
	return g_steal_pointer(&edited);
}

static SourceTree *apply_files(SourceTree *tree, const GPtrArray *files, GError **error)
{
	g_autoptr(SourceTree) patched = tree_ref(tree);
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

/* A patch that was pasted has often lost its last line feed. */
static GPtrArray *read_files(const char *diff)
{
	const char *ending = g_str_has_suffix(diff, "\n") ? "" : "\n";
	g_autofree char *whole = g_strconcat(diff + text_bom_length(diff), ending, NULL);
	return diff_files(whole);
}

SourceTree *apply_patch(SourceTree *tree, const char *diff, GError **error)
{
	g_autoptr(GPtrArray) files = read_files(diff);
	return apply_files(tree, files, error);
}

static void reverse_file(DiffFile *file)
{
	FOR_EACH (DiffHunk *, hunk, file->hunks)
		*hunk = (DiffHunk){ hunk->new_line, hunk->old_line, hunk->new, hunk->old, hunk->is_whole };

	if (file->action == DIFF_CREATES) {
		file->action = DIFF_DELETES;
	} else if (file->action == DIFF_DELETES) {
		file->action = DIFF_CREATES;
	} else if (file->origin) {
		char *origin = file->origin;
		file->origin = file->spelled;
		file->spelled = origin;
	}
}

SourceTree *apply_patch_in_reverse(SourceTree *tree, const char *diff)
{
	g_autoptr(GPtrArray) files = read_files(diff);
	g_autoptr(GPtrArray) backwards = g_ptr_array_new();
	FOR_EACH (DiffFile *, file, files) {
		reverse_file(file);
		g_ptr_array_insert(backwards, 0, file);
	}
	return apply_files(tree, backwards, NULL);
}

bool changes_collide(const DiffChange *one, const DiffChange *other)
{
	if (!g_str_equal(one->file, other->file))
		return false;
	if (one->old_line == other->old_line)
		return true;
	if (one->old_line < other->old_line)
		return one->old_line + one->removed_count > other->old_line;
	return other->old_line + other->removed_count > one->old_line;
}

static int last_line_first(const void *left, const void *right)
{
	const DiffChange *one = *(DiffChange *const *)left;
	const DiffChange *other = *(DiffChange *const *)right;
	return (int)other->old_line - (int)one->old_line;
}

static SourceTree *apply_changes_in(SourceTree *tree, const char *path, const GPtrArray *changes)
{
	g_autoptr(GBytes) bytes = tree_read(tree, path);
	g_autoptr(GString) text = g_string_new(bytes ? g_bytes_get_data(bytes, NULL) : NULL);
	FOR_EACH (const DiffChange *, change, changes) {
		if (!g_str_equal(change->file, path))
			continue;

		const char *line = text->str;
		for (unsigned number = 1; number < change->old_line; number++)
			line = next_line(line);

		gssize at = line - text->str;
		g_string_erase(text, at, (gssize)change->removed->len);
		g_string_insert(text, at, change->added->str);
	}
	return tree_edit(tree, path, text->str, text->len);
}

SourceTree *apply_changes(SourceTree *tree, const GPtrArray *changes)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	FOR_EACH (DiffChange *, change, changes) {
		g_ptr_array_add(sorted, change);
		strings_add_once(paths, change->file);
	}
	g_ptr_array_sort(sorted, last_line_first);

	SourceTree *patched = tree_ref(tree);
	FOR_EACH (const char *, path, paths) {
		g_autoptr(SourceTree) before = patched;
		patched = apply_changes_in(before, path, sorted);
	}
	return patched;
}
