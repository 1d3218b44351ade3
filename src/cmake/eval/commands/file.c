/* Commands that read the tree. What they write stays in memory, for later commands to read. */
#include "base/files.h"
#include "base/text.h"
#include "cmake/eval/commands/commands.h"
#include "project/value.h"

/* Some projects read thousands of their sources to generate code, which the model never shows. */
#define MAX_SOURCES_READ 20
#define SOURCE_ENDINGS ".c .cc .cpp .cxx .cu .hip .m .mm .C"

static char *read_text(Evaluator *ev, const char *given)
{
	g_autofree char *path = disk_resolve(ev, NULL, given);
	g_autoptr(GBytes) bytes = disk_read(ev, path);
	if (bytes && g_bytes_get_size(bytes) <= ev->value_limit)
		return g_strdup(g_bytes_get_data(bytes, NULL));
	note_skipped(ev, "the file %s is %s, and reads as empty", disk_model_path(ev, path),
	             bytes ? "too large" : "not in the tree");
	return g_strdup("");
}

/* As CMake reads it for file(READ) and file(STRINGS): with CRLF as LF. */
static char *read_lines(Evaluator *ev, const char *path)
{
	if (name_among(path_extension(path), SOURCE_ENDINGS) && ++ev->sources_read > MAX_SOURCES_READ) {
		note_skipped(ev, "after %d source files, file() reads the others as empty",
		             MAX_SOURCES_READ);
		return g_strdup("");
	}

	char *text = read_text(ev, path), *kept = text;
	for (const char *at = text; *at; at++)
		if (at[0] != '\r' || at[1] != '\n')
			*kept++ = *at;
	*kept = '\0';
	return text;
}

static size_t number_after(const Words *args, const char *keyword, size_t fallback)
{
	const char *text = words_after(args, keyword, NULL);
	return text ? g_ascii_strtoull(text, NULL, 10) : fallback;
}

static void run_read(Evaluator *ev, const Words *args)
{
	g_autofree char *text = read_lines(ev, word(args, 1));
	size_t length = strlen(text), offset = MIN(number_after(args, "OFFSET", 0), length);
	text[offset + MIN(number_after(args, "LIMIT", length), length - offset)] = '\0';

	if (words_have(args, "HEX"))
		take_variable(ev, word(args, 2), text_converted("HEX", text + offset));
	else
		set_variable(ev, word(args, 2), text + offset);
}

static void run_strings(Evaluator *ev, const Words *args)
{
	const char *pattern = words_after(args, "REGEX", NULL);
	size_t most = number_after(args, "LIMIT_COUNT", SIZE_MAX);
	size_t shortest = number_after(args, "LENGTH_MINIMUM", 0);
	g_autofree char *text = read_lines(ev, word(args, 1));

	g_autoptr(GString) out = g_string_new(NULL);
	size_t count = 0;
	const char *next = text + text_bom_length(text);
	while (*next && count < most) {
		const char *line = next;
		size_t length = strcspn(line, "\n");
		next = line + length;
		if (*next == '\n')
			next++;

		if (length < shortest)
			continue;
		if (pattern && !pattern_search(ev, pattern, line, length, NULL))
			continue;

		if (count > 0)
			g_string_append_c(out, ';');
		count++;
		for (size_t i = 0; i < length; i++) {
			if (line[i] == ';')
				g_string_append_c(out, '\\');
			g_string_append_c(out, line[i]);
		}
	}
	set_variable(ev, word(args, 2), out->str);
}

static void run_digest(Evaluator *ev, const Words *args)
{
	g_autofree char *text = read_text(ev, word(args, 1));
	if (word_is(args, 0, "SIZE"))
		set_number(ev, word(args, 2), (int64_t)strlen(text));
	else
		take_variable(ev, word(args, 2), digest_named(word(args, 0), text, strlen(text)));
}

static void run_write(Evaluator *ev, const Words *args)
{
	g_autofree char *path = disk_resolve(ev, NULL, word(args, 1));
	g_autofree char *text = words_join(args, 2, G_MAXUINT, "");
	disk_write(ev, path, text, word_is(args, 0, "APPEND"));
}

/* GENERATE and CONFIGURE: OUTPUT <file> CONTENT <text> */
static void run_generate(Evaluator *ev, const Words *args)
{
	g_autofree char *path =
		disk_resolve(ev, ev->model->folder->binary, words_after(args, "OUTPUT", ""));
	g_autofree char *text =
		expand_template(ev, words_after(args, "CONTENT", ""), words_have(args, "@ONLY"));
	disk_write(ev, path, text, false);
}

/* COPY <file>... DESTINATION <folder> */
static void run_copy(Evaluator *ev, const Words *args)
{
	guint end = words_find(args, 1, "DESTINATION");
	g_autofree char *folder = disk_resolve(ev, ev->model->folder->binary, word(args, end + 1));
	for (guint i = 1; i < end; i++)
		disk_add_generated(ev, folder, path_name(word(args, i)));
}

static void run_remove(Evaluator *ev, const Words *args)
{
	for (guint i = 1; i < words_count(args); i++) {
		g_autofree char *path = disk_resolve(ev, NULL, word(args, i));
		g_hash_table_remove(ev->written, path);
	}
}

static void run_make_directory(Evaluator *ev, const Words *args)
{
	for (guint i = 1; i < words_count(args); i++) {
		g_autofree char *path = disk_resolve(ev, NULL, word(args, i));
		if (!disk_has_folder(ev, path) && limits_hold(ev, strlen(path)))
			g_hash_table_insert(ev->folders, g_steal_pointer(&path), NULL);
	}
}

/* GLOB[_RECURSE] <name> [LIST_DIRECTORIES <flag>] [RELATIVE <folder>] <pattern>... */
static void run_glob(Evaluator *ev, const Words *args)
{
	bool recurse = word_is(args, 0, "GLOB_RECURSE");
	bool with_folders = !value_is_off(words_after(args, "LIST_DIRECTORIES", "ON"));
	const char *relative = words_after(args, "RELATIVE", NULL);
	g_autofree char *base = relative ? disk_resolve(ev, NULL, relative) : NULL;
	g_autoptr(Words) found = words_new();

	for (guint i = 2; i < words_count(args) && limits_step(ev); i++) {
		if (name_among(word(args, i), "LIST_DIRECTORIES RELATIVE")) {
			i++;
		} else if (!name_among(word(args, i), "CONFIGURE_DEPENDS FOLLOW_SYMLINKS") &&
		           limits_allow_value(ev, found->size / ARGUMENTS_IN_VALUES)) {
			g_autofree char *pattern = disk_resolve(ev, NULL, word(args, i));
			disk_glob(ev, pattern, recurse, with_folders, found);
		}
	}

	strings_sort(found->items);
	g_autoptr(GString) out = g_string_new(NULL);
	for (guint i = 0; i < words_count(found); i++) {
		if (i && word_is(found, i - 1, word(found, i)))
			continue;

		if (i > 0)
			text_add(ev, out, ";");
		if (base) {
			g_autofree char *shortened = path_relative(base, word(found, i));
			text_add(ev, out, shortened);
		} else {
			text_add(ev, out, word(found, i));
		}
	}
	set_variable(ev, word(args, 1), out->str);
}

static void run_relative_path(Evaluator *ev, const Words *args)
{
	g_autofree char *base = disk_resolve(ev, NULL, word(args, 2));
	g_autofree char *path = disk_resolve(ev, NULL, word(args, 3));
	take_variable(ev, word(args, 1), path_relative(base, path));
}

static void run_real_path(Evaluator *ev, const Words *args)
{
	take_variable(ev, word(args, 2),
	              disk_resolve(ev, words_after(args, "BASE_DIRECTORY", NULL), word(args, 1)));
}

static void run_convert_path(Evaluator *ev, const Words *args)
{
	take_variable(ev, word(args, 2), g_strdelimit(g_strdup(word(args, 1)), "\\", '/'));
}

static void run_download(Evaluator *ev, const Words *args)
{
	note_skipped(ev, "file(%s) is not run, and counts as a success", word(args, 0));
	if (words_have(args, "STATUS"))
		set_variable(ev, words_after(args, "STATUS", ""), "0;\"No error\"");
}

static void run_file(Evaluator *ev, const Words *args)
{
	static const Builtin subcommands[] = {
		{ "GLOB GLOB_RECURSE", run_glob },
		{ "READ", run_read },
		{ "STRINGS", run_strings },
		{ "WRITE APPEND", run_write },
		{ "GENERATE CONFIGURE", run_generate },
		{ "REMOVE REMOVE_RECURSE", run_remove },
		{ "MAKE_DIRECTORY", run_make_directory },
		{ "RELATIVE_PATH", run_relative_path },
		{ "REAL_PATH", run_real_path },
		{ "TO_CMAKE_PATH TO_NATIVE_PATH", run_convert_path },
		{ "SIZE " DIGESTS, run_digest },
		{ "DOWNLOAD UPLOAD", run_download },
		{ "COPY INSTALL", run_copy },
		{ "COPY_FILE RENAME TOUCH TOUCH_NOCREATE CHMOD CHMOD_RECURSE CREATE_LINK LOCK TIMESTAMP",
		  run_nothing },
		{ 0 },
	};
	run_subcommand(ev, subcommands, args);
}

/* A generated source or header is taken to be empty: only CMake code is worth the reading. */
/* No script needs a header's text, but the model keeps its #cmakedefine lines that are on. */
static void note_configured_macros(Evaluator *ev, const char *template)
{
	g_autofree char *path = disk_resolve(ev, NULL, template);
	g_autoptr(GBytes) bytes = disk_read(ev, path);
	if (bytes && g_bytes_get_size(bytes) <= ev->value_limit)
		g_free(expand_template(ev, g_bytes_get_data(bytes, NULL), true));
}

static void run_configure_file(Evaluator *ev, const Words *args)
{
	g_autofree char *path = disk_resolve(ev, ev->model->folder->binary, word(args, 1));
	bool is_code = name_among(path_extension(path), ".cmake .txt");
	g_autofree char *text = is_code ? read_text(ev, word(args, 0)) : g_strdup("");
	if (words_have(args, "COPYONLY")) {
		disk_write(ev, path, text, false);
		return;
	}

	if (name_among(path_extension(path), ".h .hh .hpp .hxx .inc"))
		note_configured_macros(ev, word(args, 0));

	g_autofree char *expanded = expand_template(ev, text, words_have(args, "@ONLY"));
	disk_write(ev, path, expanded, false);
}

static void run_aux_source_directory(Evaluator *ev, const Words *args)
{
	g_autofree char *folder = disk_resolve(ev, NULL, word(args, 0));
	g_autofree char *pattern = g_strconcat(folder, "/*", NULL);
	g_autoptr(Words) found = words_new();
	disk_glob(ev, pattern, false, false, found);

	FOR_EACH (const char *, path, found->items) {
		g_autofree char *source = g_strconcat(word(args, 0), "/", path_name(path), NULL);
		if (name_among(path_extension(path), SOURCE_ENDINGS) && !ev->halted)
			limits_allow_value(ev, variables_append(ev->variables, word(args, 1), ";", source));
	}
}

const Builtin file_commands[] = {
	{ "file", run_file },
	{ "configure_file", run_configure_file },
	{ "aux_source_directory", run_aux_source_directory },
	{ 0 },
};
