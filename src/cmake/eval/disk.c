/* The files that a project sees: its tree, and over that what it has written during this run. */
#include "base/files.h"
#include "cmake/eval/interpreter.h"

#include <fnmatch.h>

char *disk_resolve(const Evaluator *ev, const char *base, const char *path)
{
	return path_resolve(base ? base : ev->model->folder->source, path);
}

const char *disk_model_path(const Evaluator *ev, const char *path)
{
	const char *below = path_below(ev->root, path);
	return below ? below : path;
}

bool disk_has_file(const Evaluator *ev, const char *path)
{
	const char *below = path_below(ev->root, path);
	return (below && tree_has_file(ev->tree, below)) || g_hash_table_contains(ev->written, path);
}

bool disk_has_folder(const Evaluator *ev, const char *path)
{
	const char *below = path_below(ev->root, path);
	return (below && tree_has_folder(ev->tree, below)) || g_hash_table_contains(ev->folders, path);
}

GBytes *disk_read(const Evaluator *ev, const char *path)
{
	const GString *written = g_hash_table_lookup(ev->written, path);
	if (written)
		return g_string_free_to_bytes(g_string_new_len(written->str, written->len));
	const char *below = path_below(ev->root, path);
	return below ? tree_read(ev->tree, below) : NULL;
}

void disk_write(Evaluator *ev, const char *path, const char *text, bool append)
{
	GString *content = g_hash_table_lookup(ev->written, path);
	if (!content) {
		content = g_string_new(NULL);
		g_hash_table_insert(ev->written, g_strdup(path), content);
		limits_hold(ev, strlen(path) + TABLE_ENTRY_BYTES);
	}
	if (!limits_hold(ev, strlen(text)))
		return;

	if (!append)
		g_string_truncate(content, 0);
	g_string_append(content, text);
}

void disk_add_generated(Evaluator *ev, const char *base, const char *name)
{
	if (ev->halted)
		return;

	g_autofree char *path = disk_resolve(ev, base, name);
	if (limits_hold(ev, strlen(path)))
		g_hash_table_add(ev->generated, g_steal_pointer(&path));
}

const Script *disk_make_script(Evaluator *ev, const char *name, GBytes *text)
{
	Script *script = script_new(name, text);
	g_ptr_array_add(ev->made_scripts, script);
	limits_hold(ev, script->size);
	return script;
}

const Script *disk_load_script(Evaluator *ev, const char *path)
{
	if (g_hash_table_contains(ev->written, path)) {
		/* It goes by its absolute path, so that no one takes it for a file to edit. */
		g_autoptr(GBytes) text = disk_read(ev, path);
		if (!limits_allow_value(ev, g_bytes_get_size(text)))
			return NULL;
		return disk_make_script(ev, path, text);
	}
	const char *below = path_below(ev->root, path);
	return below ? script_table_load(ev->scripts, ev->tree, below, &ev->held) : NULL;
}

/* Cuts `path` down to as many parts as `pattern` has. False if it has fewer. */
static bool cut_like(GString *path, const char *pattern)
{
	const char *end = strchrnul(path->str, '/');
	for (const char *slash = pattern; (slash = strchr(slash, '/')); slash++) {
		if (!*end)
			return false;
		end = strchrnul(end + 1, '/');
	}
	g_string_truncate(path, end - path->str);
	return true;
}

static bool glob_matches(const char *pattern, const char *path)
{
	/* Most files fail on the pattern's plain ending, which is far quicker to test. */
	const char *ending = pattern + strlen(pattern);
	while (ending > pattern && !strchr("*?]", ending[-1]))
		ending--;
	if (!g_str_has_suffix(path, ending))
		return false;

	/* A pattern with one '*', in its last part, needs no fnmatch() either. */
	size_t start = strcspn(pattern, "*?[");
	if (pattern[start] == '*' && pattern + start + 1 == ending && !strchr(ending, '/'))
		return strlen(path) >= start + strlen(ending) && !strncmp(path, pattern, start) &&
		       !strchr(path + start, '/');
	return fnmatch(pattern, path, FNM_PATHNAME | FNM_NOESCAPE) == 0;
}

static void add_found(const Evaluator *ev, const char *path, Words *found)
{
	g_autofree char *full = g_strconcat(ev->root, "/", path, NULL);
	if (!words_count(found) || !word_is(found, words_count(found) - 1, full))
		words_add(found, full);
}

void disk_glob(const Evaluator *ev, const char *pattern, bool recurse, bool with_folders,
               Words *found)
{
	pattern = path_below(ev->root, pattern);
	if (!pattern || strlen(pattern) > MAX_PATH_BYTES)
		return;

	/* Follow the symbolic links that the pattern names. */
	g_autofree char *written_folders = path_folder(pattern);
	g_autofree char *folders = tree_real_path(ev->tree, written_folders);
	g_autofree char *real = g_build_filename(folders, path_name(pattern), NULL);

	/* The tree is a sorted list of files. Each path is cut down to as many parts as `sought` has,
	 * and compared with that. A recursive glob takes the files at any depth below such a match. */
	const char *sought = recurse ? folders : real;
	g_autofree char *prefix = g_strndup(sought, strcspn(sought, "*?["));
	g_autoptr(GString) part = g_string_new(NULL);
	const GPtrArray *files = tree_files(ev->tree);

	guint at = tree_seek(ev->tree, prefix);
	while (at < files->len && g_str_has_prefix(files->pdata[at], prefix)) {
		const char *file = files->pdata[at++];
		if (recurse && !glob_matches(path_name(real), path_name(file)))
			continue;
		if (recurse && !*folders) {
			add_found(ev, file, found);
			continue;
		}

		g_string_assign(part, file);
		if (!cut_like(part, sought))
			continue;
		bool is_folder = file[part->len] == '/';
		bool matches = glob_matches(sought, part->str);

		if (matches && recurse && is_folder) {
			add_found(ev, file, found);
			continue;
		}
		if (matches && !recurse && (with_folders || !is_folder))
			add_found(ev, part->str, found);

		/* Skip the rest of this folder: '0' sorts just after '/'. */
		if (is_folder) {
			g_string_append_c(part, '0');
			at = tree_seek(ev->tree, part->str);
		}
	}
}
