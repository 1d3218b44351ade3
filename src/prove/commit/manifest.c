/* CMake writes each statement on one line, with its variables below it:
 *
 *     build table.h | ${cmake_ninja_workdir}table.h: CUSTOM_COMMAND /src/table.py || tools
 *       COMMAND = cd /build && python3 /src/table.py
 */
#include "prove/commit/manifest.h"

#include "base/files.h"
#include "base/text.h"

#include <glib/gstdio.h>

#define WORKDIR "${cmake_ninja_workdir}"

char *read_plain_file(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	GStatBuf status;
	char *text = NULL;
	if (g_lstat(path, &status) == 0 && S_ISREG(status.st_mode))
		g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

static const char *relative(const Manifest *manifest, const char *path)
{
	const char *below = path_below(manifest->folder, path);
	return below ? below : path;
}

/* A path, a rule's name, or one of ":", "|" and "||". NULL at the end of the line. */
static char *next_word(const Manifest *manifest, const char **rest)
{
	const char *at = *rest + strspn(*rest, " ");
	if (!*at)
		return NULL;
	if (*at == ':') {
		*rest = at + 1;
		return g_strdup(":");
	}

	if (strncmp(at, WORKDIR, strlen(WORKDIR)) == 0)
		at += strlen(WORKDIR);
	g_autoptr(GString) word = g_string_new(NULL);
	for (; *at && *at != ' ' && *at != ':'; at++) {
		if (*at == '$' && at[1])
			at++;
		g_string_append_c(word, *at);
	}

	*rest = at;
	return g_strdup(relative(manifest, word->str));
}

static Statement *read_statement(Manifest *manifest, const char *rest)
{
	Statement *statement = g_new0(Statement, 1);
	statement->inputs = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(manifest->statements, statement);

	char *word;
	while ((word = next_word(manifest, &rest)) && !g_str_equal(word, ":"))
		g_hash_table_insert(manifest->by_output, word, statement);
	g_free(word);

	g_autofree char *rule = next_word(manifest, &rest);
	statement->phony = !rule || g_str_equal(rule, "phony");
	statement->compiles = rule && strstr(rule, "_COMPILER_");
	statement->custom = rule && g_str_equal(rule, "CUSTOM_COMMAND");

	bool order_only = false;
	while ((word = next_word(manifest, &rest))) {
		order_only = order_only || g_str_equal(word, "||");
		if (*word == '|') {
			g_free(word);
			continue;
		}
		g_ptr_array_add(statement->inputs, word);
		if (!order_only)
			statement->file_inputs++;
	}
	return statement;
}

static void read_variable(Statement *statement, char *line)
{
	char *equals = strstr(line, " = ");
	if (!equals)
		return;
	*equals = '\0';

	const char *value = equals + strlen(" = ");
	bool does_nothing = !*value || g_str_equal(value, ":");
	if (does_nothing || !name_among(g_strchug(line), "COMMAND PRE_LINK POST_BUILD"))
		return;

	g_autofree char *earlier = statement->commands;
	statement->commands = g_strconcat(value, "\n", earlier, NULL);
}

/* Adds the files that this one includes to `names`. */
static void read_file(Manifest *manifest, const char *name, GPtrArray *names)
{
	g_autofree char *text = read_plain_file(manifest->folder, name);
	Statement *statement = NULL;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (*line == ' ' && statement) {
			read_variable(statement, line);
			continue;
		}

		statement = NULL;
		if (g_str_has_prefix(line, "build ")) {
			statement = read_statement(manifest, line + strlen("build "));
		} else if (g_str_has_prefix(line, "include CMakeFiles/")) {
			const char *included = line + strlen("include ");
			if (!strings_have(names, included))
				g_ptr_array_add(names, g_strdup(included));
		}
	}
}

static void free_statement(void *data)
{
	Statement *statement = data;
	g_ptr_array_unref(statement->inputs);
	g_free(statement->commands);
	g_free(statement);
}

Manifest *manifest_read(const char *folder)
{
	Manifest *manifest = g_new(Manifest, 1);
	*manifest = (Manifest){ folder, g_ptr_array_new_with_free_func(free_statement),
		                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };

	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(names, g_strdup("build.ninja"));
	FOR_EACH (const char *, name, names)
		read_file(manifest, name, names);
	return manifest;
}

void manifest_free(Manifest *manifest)
{
	g_hash_table_unref(manifest->by_output);
	g_ptr_array_unref(manifest->statements);
	g_free(manifest);
}

const Statement *manifest_find(const Manifest *manifest, const char *path)
{
	return g_hash_table_lookup(manifest->by_output, relative(manifest, path));
}

GHashTable *manifest_needs(const Manifest *manifest, const GPtrArray *start, bool with_order_only)
{
	GHashTable *needed = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) waiting = g_ptr_array_new();
	g_ptr_array_extend(waiting, (GPtrArray *)start, NULL, NULL);

	FOR_EACH (Statement *, statement, waiting) {
		if (!g_hash_table_add(needed, statement))
			continue;

		guint count = with_order_only ? statement->inputs->len : statement->file_inputs;
		for (guint i = 0; i < count; i++) {
			const Statement *maker = manifest_find(manifest, statement->inputs->pdata[i]);
			if (maker)
				g_ptr_array_add(waiting, (Statement *)maker);
		}
	}
	return needed;
}
