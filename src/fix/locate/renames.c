/* Goes back through the uncommitted change and the recent commits, and compares each file that one
 * touched, as it was before, with the file of today:
 *
 *     - int Size() const;          the same line but for one name, and a declaration:
 *     + int Count() const;         Size became Count
 *
 * A function may also have been replaced by another that does something else. So a body that has
 * changed too refutes the rename, unless a caller was changed in the same way. */
#include "fix/locate/renames.h"

#include "base/diff.h"
#include "base/files.h"
#include "base/text.h"
#include "git/patch.h"
#include "symbols/source_outline.h"
#include "symbols/source_path.h"

#define MAX_LINES_PAIRED 200 /* of one run of changed lines */
#define MAX_NEW_FILES 2000

static Rename *rename_new(const RecentChanges *changes, const char *from, const char *to,
                          const char *file, unsigned line)
{
	Rename rename = { g_strdup(from), g_strdup(to), g_strdup(file), line,
		              recent_changes_name(changes) };
	return g_memdup2(&rename, sizeof rename);
}

void rename_free(Rename *rename)
{
	g_free(rename->from);
	g_free(rename->to);
	g_free(rename->file);
	g_free(rename->change);
	g_free(rename);
}

static const char *text_of(GBytes *bytes)
{
	return g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "";
}

static bool has_word(GBytes *bytes, const char *word)
{
	const char *text = text_of(bytes);
	if (!strstr(text, word))
		return false;

	g_autofree char *escaped = g_regex_escape_string(word, -1);
	g_autofree char *pattern = g_strdup_printf("(?<!\\w)%s(?!\\w)", escaped);
	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Names */

/* What one change shows of one name. */
typedef struct {
	RecentChanges *changes;
	const char *name;
	Rename *found;
	bool is_ambiguous;
	GPtrArray *in_callers; /* of char *: the names that took its place in other lines */
} Findings;

/* The tokens of a line; a directive is taken apart too. */
static GArray *line_tokens(const char *line)
{
	line += strspn(line, " \t#");
	return tokens_between(line, strchr(line, '\0'));
}

/* Whether a declaration's name can follow `before`, which is NULL at the start of a line. */
static bool precedes_declared_name(const Token *before, const Token *after)
{
	if (!before)
		return after->kind == TOKEN_END || token_mark(after) == ','; /* an enumerator */
	if (before->kind == TOKEN_WORD)
		return !token_among(before, " return co_return co_await throw new delete else case do goto"
		                            " sizeof and or not if ifdef ifndef elif defined ");
	return token_mark(before) && strchr("*&>", token_mark(before));
}

/* The word of `now` that stands where `old` has `name`, if the lines are the same otherwise. */
static const Token *replacing_word(const GArray *old, const GArray *now, const char *name)
{
	const Token *word = NULL;
	for (guint at = 0; old->len == now->len && at < old->len; at++) {
		const Token *was = &g_array_index(old, Token, at), *is = &g_array_index(now, Token, at);
		if (tokens_equal(was, is))
			continue;
		if (!token_is(was, name) || is->kind != TOKEN_WORD || (word && !tokens_equal(word, is)))
			return NULL;
		if (!word)
			word = is;
	}
	return word;
}

/* An enumerator or a member may also stand in one line with the braces around it. */
static bool is_outside_bodies(const Outline *outline, unsigned line)
{
	FOR_EACH (const Entity *, entity, outline->entities)
		if (entity->kind == ENTITY_FUNCTION && entity->defined &&
		    outline_line(outline, entity->name) <= line &&
		    line <= outline_line(outline, entity->end))
			return false;
	return true;
}

/* One file, before the change and today. */
typedef struct {
	const char *path;
	GBytes *before, *now;
} Versions;

static bool declares(const Versions *file, unsigned line, const GArray *tokens, const Token *word)
{
	const Token *before = word > &g_array_index(tokens, Token, 0) ? word - 1 : NULL;
	if (precedes_declared_name(before, word + 1))
		return true;

	g_autoptr(Outline) outline = outline_read(file->now);
	FOR_EACH (const Entity *, entity, outline->entities)
		if (token_is(word, entity->leaf) && outline_line(outline, entity->name) == line)
			return true;

	bool in_list = !before || token_mark(before) == '{' || token_mark(before) == ',';
	return in_list && token_mark(word + 1) != '(' && is_outside_bodies(outline, line);
}

static void note_replacement(Findings *findings, const Versions *file, unsigned line,
                             const GArray *tokens, const Token *word)
{
	g_autofree char *name = token_text(word);
	if (!declares(file, line, tokens, word)) {
		g_ptr_array_add(findings->in_callers, g_steal_pointer(&name));
		return;
	}

	/* A name that the file had before is another thing, which the line now uses instead. */
	if (has_word(file->before, name))
		return;
	if (!findings->found)
		findings->found = rename_new(findings->changes, findings->name, name, file->path, line);
	else if (!g_str_equal(findings->found->to, name))
		findings->is_ambiguous = true;
}

/* Where as many lines came as went, each has taken the place of the one at its position. */
static void pair_lines(Findings *findings, const Versions *file, const DiffChange *change)
{
	g_auto(GStrv) removed = g_strsplit(change->removed->str, "\n", MAX_LINES_PAIRED);
	g_auto(GStrv) added = g_strsplit(change->added->str, "\n", MAX_LINES_PAIRED);
	bool by_position = g_strv_length(removed) == g_strv_length(added);
	for (guint old_at = 0; removed[old_at]; old_at++) {
		if (!strstr(removed[old_at], findings->name))
			continue;

		g_autoptr(GArray) old = line_tokens(removed[old_at]);
		for (guint at = 0; added[at]; at++) {
			if (by_position && at != old_at)
				continue;

			g_autoptr(GArray) now = line_tokens(added[at]);
			const Token *word = replacing_word(old, now, findings->name);
			if (word)
				note_replacement(findings, file, change->new_line + at, now, word);
		}
	}
}

/* A checkout may have other line ends than its commits. */
static SourceTree *with_plain_lines(const SourceTree *tree, const char *path, GBytes *bytes)
{
	g_autoptr(GString) text = g_string_new(text_of(bytes));
	g_string_replace(text, "\r\n", "\n", 0);
	return tree_edit(tree, path, text->str, text->len);
}

static void compare_file(Findings *findings, const char *path)
{
	const SourceTree *tree = findings->changes->tree;
	g_autoptr(GBytes) before = recent_changes_read_before(findings->changes, path);
	if (!before || !has_word(before, findings->name))
		return;
	g_autoptr(GBytes) now = tree_read(tree, path);
	if (!now)
		return;

	g_autoptr(SourceTree) old_tree = with_plain_lines(tree, path, before);
	g_autoptr(SourceTree) new_tree = with_plain_lines(tree, path, now);
	g_autofree char *patch = patch_between(old_tree, new_tree);
	g_autoptr(GPtrArray) runs = diff_changes(patch);
	FOR_EACH (const DiffChange *, change, runs)
		pair_lines(findings, &(Versions){ path, before, now }, change);
}

/* Appends the parameters and bodies of the file's functions called `name`, without that name. */
static void append_bodies(GString *bodies, GBytes *file, const char *name)
{
	if (!file || !has_word(file, name))
		return;

	g_autoptr(Outline) outline = outline_read(file);
	FOR_EACH (const Entity *, entity, outline->entities) {
		if (entity->kind != ENTITY_FUNCTION || !entity->defined || !g_str_equal(entity->leaf, name))
			continue;

		const char *start = entity->parameters ? entity->parameters : entity->head_end;
		g_autoptr(GArray) tokens = tokens_between(start, entity->end);
		for (const Token *token = (const Token *)tokens->data; token->kind != TOKEN_END; token++)
			if (!token_is(token, name))
				g_string_append_len(bodies, token->start, token->length);
	}
}

static bool body_has_changed(RecentChanges *changes, const GPtrArray *paths, const Rename *rename)
{
	g_autoptr(GString) old = g_string_new("");
	g_autoptr(GString) now = g_string_new("");
	FOR_EACH (const char *, path, paths) {
		g_autoptr(GBytes) before =
			source_is_code(path) ? recent_changes_read_before(changes, path) : NULL;
		if (!before || !has_word(before, rename->from))
			continue;

		/* A definition that still has the old name is only left behind. */
		g_autoptr(GBytes) after = tree_read(changes->tree, path);
		append_bodies(old, before, rename->from);
		append_bodies(now, after, rename->to);
		append_bodies(now, after, rename->from);
	}
	return !g_string_equal(old, now);
}

static bool is_confirmed(Findings *findings, const GPtrArray *paths)
{
	if (findings->is_ambiguous)
		return false;
	if (!body_has_changed(findings->changes, paths, findings->found))
		return true;

	FOR_EACH (const char *, path, paths)
		if (source_is_code(path))
			compare_file(findings, path);
	return strings_have(findings->in_callers, findings->found->to);
}

Rename *renames_find_name(const SourceTree *tree, const char *name, const GPtrArray *files)
{
	g_auto(RecentChanges) changes = recent_changes_open(tree);
	for (const GPtrArray *paths; (paths = recent_changes_next(&changes));) {
		g_autoptr(GPtrArray) in_callers = g_ptr_array_new_with_free_func(g_free);
		Findings findings = { .changes = &changes, .name = name, .in_callers = in_callers };
		FOR_EACH (const char *, path, paths)
			if (source_is_code(path) && (!files || strings_have(files, path)))
				compare_file(&findings, path);

		if (!findings.found)
			continue;
		if (!is_confirmed(&findings, paths))
			g_clear_pointer(&findings.found, rename_free);
		return findings.found;
	}
	return NULL;
}

/* Files */

/* The set of the lines that say something: no comments, braces or includes. */
static GHashTable *telling_lines(GBytes *file)
{
	GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) lines = g_strsplit(text_of(file), "\n", -1);
	for (char **line = lines; *line; line++) {
		g_strstrip(*line);
		bool is_define =
			g_str_has_prefix(*line, "#define ") && strchr(*line + strlen("#define "), ' ');
		if (is_define || (**line && !strchr("/*#{}", **line)))
			g_hash_table_add(set, g_strdup(*line));
	}
	return set;
}

/* The share of the old lines that the file has. */
static double share_kept(GHashTable *old, GBytes *file)
{
	g_autoptr(GHashTable) lines = telling_lines(file);
	guint kept = 0;
	GHashTableIter each;
	g_hash_table_iter_init(&each, old);
	for (void *line; g_hash_table_iter_next(&each, &line, NULL);)
		kept += g_hash_table_contains(lines, line);
	return (double)kept / MAX(1, g_hash_table_size(old));
}

static Rename *find_successor(RecentChanges *changes, const GPtrArray *paths, const char *gone,
                              GBytes *before)
{
	g_autoptr(GHashTable) old = telling_lines(before);
	const char *best = NULL;
	double best_share = 0.5;
	guint compared = 0;
	FOR_EACH (const char *, path, paths) {
		if (source_is_header(path) != source_is_header(gone) ||
		    source_is_code(path) != source_is_code(gone) || compared == MAX_NEW_FILES)
			continue;
		g_autoptr(GBytes) earlier = recent_changes_read_before(changes, path);
		g_autoptr(GBytes) now = earlier ? NULL : tree_read(changes->tree, path);
		if (!now)
			continue;

		compared++;
		double share = g_bytes_equal(before, now) ? 1 : share_kept(old, now);
		if (share >= best_share)
			best = share > best_share ? path : NULL;
		best_share = MAX(share, best_share);
	}
	return best ? rename_new(changes, gone, best, best, 0) : NULL;
}

Rename *renames_find_file(const SourceTree *tree, const char *path)
{
	g_autofree char *tail = g_canonicalize_filename(path, "/");
	g_auto(RecentChanges) changes = recent_changes_open(tree);
	for (const GPtrArray *paths; (paths = recent_changes_next(&changes));) {
		FOR_EACH (const char *, changed, paths) {
			bool is_meant = g_str_has_suffix(changed, tail) || g_str_equal(changed, tail + 1);
			if (!is_meant || tree_has_file(tree, changed))
				continue;

			g_autoptr(GBytes) before = recent_changes_read_before(&changes, changed);
			if (before)
				return find_successor(&changes, paths, changed, before);
		}
	}
	return NULL;
}
