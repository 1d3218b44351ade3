/* Commands that take paths apart, without looking at any file. */
#include "base/files.h"
#include "cmake/eval/commands/commands.h"

static Words *path_parts(const char *path)
{
	g_autofree char *list = g_strdelimit(g_strdup(path), "/", ';');
	Words *parts = words_new();
	words_add_elements(parts, list);
	return parts;
}

char *path_relative(const char *base, const char *path)
{
	const char *below = *base ? path_below(base, path) : NULL;
	if (below)
		return g_strdup(below);

	g_autoptr(Words) from = path_parts(base);
	g_autoptr(Words) to = path_parts(path);
	guint common = 0;
	while (common < words_count(from) && word_is(to, common, word(from, common)))
		common++;
	GString *out = g_string_new(NULL);
	for (guint i = common; i < words_count(from); i++)
		g_string_append(out, "../");
	g_autofree char *rest = words_join(to, common, G_MAXUINT, "/");
	return g_string_free(g_string_append(out, rest), false);
}

static char *parent_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	if (!slash)
		return g_strdup("");
	if (slash == path)
		return g_strdup("/");
	return g_strndup(path, slash - path);
}

/* Where the ending starts in a file's name, or that name's end. */
static const char *ending_in(const char *name, bool last_only)
{
	const char *dot = last_only ? strrchr(name, '.') : strchr(name, '.');
	return dot ? dot : name + strlen(name);
}

static char *filename_component(const Evaluator *ev, const Words *args)
{
	const char *path = word(args, 1), *name = path_name(path), *mode = word(args, 2);
	if (name_among(mode, "DIRECTORY PATH")) {
		g_autoptr(Words) parts = path_parts(path);
		g_autofree char *folder = words_join(parts, 0, MAX(words_count(parts), 1) - 1, "/");
		return g_strconcat(*path == '/' ? "/" : "", folder, NULL);
	}
	if (name_among(mode, "EXT LAST_EXT"))
		return g_strdup(ending_in(name, g_str_equal(mode, "LAST_EXT")));
	if (name_among(mode, "NAME_WE NAME_WLE"))
		return g_strndup(name, ending_in(name, g_str_equal(mode, "NAME_WLE")) - name);
	if (name_among(mode, "ABSOLUTE REALPATH"))
		return disk_resolve(ev, word_is(args, 3, "BASE_DIR") ? word(args, 4) : NULL, path);
	return g_strdup(g_str_equal(mode, "NAME") ? name : path);
}

static void run_get_filename_component(Evaluator *ev, const Words *args)
{
	g_autofree char *value = filename_component(ev, args);
	if (words_find(args, 3, "CACHE") < words_count(args))
		declare_cached(ev, word(args, 0), value, false);
	else
		set_variable(ev, word(args, 0), value);
}

static char *normalized(const char *path)
{
	g_autoptr(Words) parts = path_parts(path);
	g_autoptr(GPtrArray) kept = g_ptr_array_new();
	bool absolute = *path == '/';
	FOR_EACH (char *, part, parts->items) {
		bool up = g_str_equal(part, "..");
		if (up && kept->len && !g_str_equal(kept->pdata[kept->len - 1], ".."))
			g_ptr_array_set_size(kept, kept->len - 1);
		else if (!g_str_equal(part, ".") && !(up && absolute))
			g_ptr_array_add(kept, part);
	}

	if (!kept->len && absolute)
		return g_strdup("/");
	if (!kept->len)
		return g_strdup(*path ? "." : "");

	/* "a/b/", "a/b/." and "a/b/c/.." all end in a slash. */
	bool is_folder = (!*path_name(path) || name_among(path_name(path), ". ..")) &&
	                 !g_str_equal(kept->pdata[kept->len - 1], "..");
	g_autofree char *joined = strings_join(kept, "/");
	return g_strconcat(absolute ? "/" : "", joined, is_folder ? "/" : "", NULL);
}

/* The cmake_path() subcommands below work on the path in the variable that follows their name. */
static const char *subject(const Evaluator *ev, const Words *args)
{
	return variable_text(ev, word(args, 1));
}

/* Frees `path`. */
static void give_path(Evaluator *ev, const Words *args, char *path)
{
	const char *name = words_after(args, "OUTPUT_VARIABLE", word(args, 1));
	if (words_have(args, "NORMALIZE"))
		take_variable(ev, name, normalized(path));
	else
		set_variable(ev, name, path);
	g_free(path);
}

/* Unlike get_filename_component(), cmake_path() takes no leading dot for an ending's. */
static const char *path_ending(const char *path, const Words *args)
{
	const char *name = path_name(path);
	if (g_str_equal(name, ".."))
		return name + strlen("..");
	if (*name == '.')
		name++;
	return ending_in(name, words_have(args, "LAST_ONLY"));
}

static char *path_part(const char *path, const char *part, const Words *args)
{
	const char *name = path_name(path);
	if (g_str_equal(part, "FILENAME"))
		return g_strdup(name);
	if (g_str_equal(part, "EXTENSION"))
		return g_strdup(path_ending(path, args));
	if (g_str_equal(part, "STEM"))
		return g_strndup(name, path_ending(path, args) - name);
	if (g_str_equal(part, "PARENT_PATH"))
		return parent_of(path);
	if (g_str_equal(part, "RELATIVE_PART"))
		return g_strdup(path + strspn(path, "/"));
	return g_strdup(*path == '/' && !g_str_equal(part, "ROOT_NAME") ? "/" : "");
}

static void run_get(Evaluator *ev, const Words *args)
{
	take_variable(ev, word(args, words_count(args) - 1),
	              path_part(subject(ev, args), word(args, 2), args));
}

static void run_has(Evaluator *ev, const Words *args)
{
	g_autofree char *part = path_part(subject(ev, args), word(args, 0) + strlen("HAS_"), args);
	set_variable(ev, word(args, 2), *part ? "ON" : "OFF");
}

static void run_is_absolute(Evaluator *ev, const Words *args)
{
	bool holds = path_is_absolute(subject(ev, args)) == word_is(args, 0, "IS_ABSOLUTE");
	set_variable(ev, word(args, 2), holds ? "ON" : "OFF");
}

static void run_is_prefix(Evaluator *ev, const Words *args)
{
	g_autofree char *prefix = disk_resolve(ev, "/", subject(ev, args));
	g_autofree char *path = disk_resolve(ev, "/", word(args, 2));
	set_variable(ev, word(args, words_count(args) - 1), path_below(prefix, path) ? "ON" : "OFF");
}

static void run_compare(Evaluator *ev, const Words *args)
{
	bool holds = word_is(args, 1, word(args, 3)) == word_is(args, 2, "EQUAL");
	set_variable(ev, word(args, 4), holds ? "ON" : "OFF");
}

static void run_set(Evaluator *ev, const Words *args)
{
	const char *path = word(args, 2);
	if (g_str_equal(path, "NORMALIZE"))
		path = word(args, 3);
	give_path(ev, args, g_strdup(path));
}

static void run_append(Evaluator *ev, const Words *args)
{
	GString *path = g_string_new(subject(ev, args));
	bool as_parts = word_is(args, 0, "APPEND");
	for (guint i = 2, end = words_find(args, 2, "OUTPUT_VARIABLE"); i < end; i++) {
		if (as_parts && path_is_absolute(word(args, i)))
			g_string_truncate(path, 0);
		if (as_parts && path->len && path->str[path->len - 1] != '/')
			g_string_append_c(path, '/');
		g_string_append(path, word(args, i));
	}
	give_path(ev, args, g_string_free(path, false));
}

/* REMOVE_FILENAME, REPLACE_FILENAME, REMOVE_EXTENSION and REPLACE_EXTENSION */
static void run_replace(Evaluator *ev, const Words *args)
{
	const char *action = word(args, 0);
	const char *path = subject(ev, args);
	bool of_ending = g_str_has_suffix(action, "EXTENSION");

	const char *cut = of_ending ? path_ending(path, args) : path_name(path);
	GString *result = g_string_new_len(path, cut - path);

	if (g_str_has_prefix(action, "REPLACE")) {
		const char *added = word(args, 2);
		if (g_str_equal(added, "LAST_ONLY"))
			added = word(args, 3);
		if (of_ending && *added && *added != '.')
			g_string_append_c(result, '.');
		g_string_append(result, added);
	}
	give_path(ev, args, g_string_free(result, false));
}

static void run_normal_path(Evaluator *ev, const Words *args)
{
	give_path(ev, args, normalized(subject(ev, args)));
}

static void run_relative_path(Evaluator *ev, const Words *args)
{
	g_autofree char *path = path_relative(
		words_after(args, "BASE_DIRECTORY", ev->model->folder->source), subject(ev, args));
	give_path(ev, args, g_strdup(*path ? path : "."));
}

static void run_absolute_path(Evaluator *ev, const Words *args)
{
	const char *path = subject(ev, args);
	const char *base = words_after(args, "BASE_DIRECTORY", ev->model->folder->source);
	if (path_is_absolute(path))
		give_path(ev, args, g_strdup(path));
	else
		give_path(ev, args, g_build_filename(base, path, NULL));
}

static void run_native_path(Evaluator *ev, const Words *args)
{
	set_variable(ev, word(args, words_count(args) - 1), subject(ev, args));
}

static void run_convert(Evaluator *ev, const Words *args)
{
	set_variable(ev, word(args, 3), word(args, 1));
}

static void run_path(Evaluator *ev, const Words *args)
{
	static const Builtin subcommands[] = {
		{ "GET", run_get },
		{ "SET", run_set },
		{ "APPEND APPEND_STRING", run_append },
		{ "REMOVE_FILENAME REPLACE_FILENAME REMOVE_EXTENSION REPLACE_EXTENSION", run_replace },
		{ "NORMAL_PATH", run_normal_path },
		{ "RELATIVE_PATH", run_relative_path },
		{ "ABSOLUTE_PATH", run_absolute_path },
		{ "NATIVE_PATH", run_native_path },
		{ "CONVERT", run_convert },
		{ "COMPARE", run_compare },
		{ "IS_ABSOLUTE IS_RELATIVE", run_is_absolute },
		{ "IS_PREFIX", run_is_prefix },
		{ "HAS_FILENAME HAS_EXTENSION HAS_STEM HAS_PARENT_PATH HAS_RELATIVE_PART HAS_ROOT_NAME "
		  "HAS_ROOT_DIRECTORY HAS_ROOT_PATH",
		  run_has },
		{ 0 },
	};
	run_subcommand(ev, subcommands, args);
}

const Builtin path_commands[] = {
	{ "get_filename_component", run_get_filename_component },
	{ "cmake_path", run_path },
	{ 0 },
};
