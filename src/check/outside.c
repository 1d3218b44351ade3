#include "check/outside.h"

#include "symbols/library_files.h"

#include <glob.h>

struct Outside {
	GPtrArray *folders;        /* of char * */
	GPtrArray *implicit_items; /* of char * */
	GHashTable *known_folders;
	GHashTable *binaries; /* the name that was asked for, to its Binary or NULL */
};

static void add_folder(Outside *outside, const char *folder)
{
	if (g_hash_table_contains(outside->known_folders, folder))
		return;
	char *copy = g_strdup(folder);
	g_ptr_array_add(outside->folders, copy);
	g_hash_table_add(outside->known_folders, copy);
}

static void add_folder_of(Outside *outside, const char *file)
{
	g_autofree char *folder = g_path_get_dirname(file);
	add_folder(outside, folder);
}

static void read_link_line(Outside *outside, const char *line)
{
	g_auto(GStrv) words = g_strsplit_set(line, " \n\"", -1);
	for (char **word = words; *word; word++) {
		if (g_str_has_prefix(*word, "-L/"))
			add_folder(outside, *word + 2);
		else if (**word == '/' && is_library_name(*word))
			add_folder_of(outside, *word);
	}
}

static GStrv read_list(const char *text, const char *variable_ending)
{
	const char *start = strstr(text, variable_ending);
	start = start ? start + strlen(variable_ending) : "";
	g_autofree char *list = g_strndup(start, strcspn(start, "\""));
	return g_strsplit(list, ";", -1);
}

/* CMake records what it learnt of each compiler in CMakeFiles/VERSION/CMake<LANG>Compiler.cmake. */
static void read_compiler(Outside *outside, const char *path)
{
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return;
	g_auto(GStrv) folders = read_list(text, "_IMPLICIT_LINK_DIRECTORIES \"");
	for (char **folder = folders; *folder; folder++)
		add_folder(outside, *folder);
	g_auto(GStrv) items = read_list(text, "_IMPLICIT_LINK_LIBRARIES \"");
	for (char **item = items; *item; item++)
		if (!strings_have(outside->implicit_items, *item))
			g_ptr_array_add(outside->implicit_items, g_strdup(*item));
}

static void read_compilers(Outside *outside, const char *build_folder)
{
	g_autoptr(GString) pattern = g_string_new(NULL);
	for (const char *at = build_folder; *at; at++)
		g_string_append_printf(pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
	g_string_append(pattern, "/CMakeFiles/*/CMake*Compiler.cmake");
	glob_t found = { 0 };
	glob(pattern->str, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		read_compiler(outside, found.gl_pathv[i]);
	globfree(&found);
}

Outside *outside_new(const BuildModel *model)
{
	Outside *outside = g_new(Outside, 1);
	*outside = (Outside){ .folders = g_ptr_array_new_with_free_func(g_free),
		                  .implicit_items = g_ptr_array_new_with_free_func(g_free),
		                  .known_folders = g_hash_table_new(g_str_hash, g_str_equal),
		                  .binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
		                                                    (GDestroyNotify)binary_free) };
	FOR_EACH (const BuildTarget *, build_target, model->targets)
		if (build_target->target->type == TARGET_SHARED && build_target->target->artifact)
			add_folder_of(outside, build_target->target->artifact);
	FOR_EACH (const BuildTarget *, build_target, model->targets)
		read_link_line(outside, build_target->linking);
	read_compilers(outside, model->project->build_folder);
	return outside;
}

void outside_free(Outside *outside)
{
	g_hash_table_unref(outside->binaries);
	g_hash_table_unref(outside->known_folders);
	g_ptr_array_unref(outside->folders);
	g_ptr_array_unref(outside->implicit_items);
	g_free(outside);
}

const GPtrArray *outside_implicit_items(const Outside *outside)
{
	return outside->implicit_items;
}

Binary *outside_file(Outside *outside, const char *name)
{
	if (g_hash_table_contains(outside->binaries, name))
		return g_hash_table_lookup(outside->binaries, name);
	Binary *binary = g_path_is_absolute(name) ? binary_open(name, NULL) : NULL;
	for (guint i = 0; !binary && !g_path_is_absolute(name) && i < outside->folders->len; i++) {
		g_autofree char *path = g_build_filename(outside->folders->pdata[i], name, NULL);
		binary = binary_open(path, NULL);
	}
	g_hash_table_insert(outside->binaries, g_strdup(name), binary);
	return binary;
}

Binary *outside_link_item(Outside *outside, const char *item)
{
	/* libc.so and a few others are linker scripts, which name a file such as libc.so.6. */
	static const char *const endings[] = { ".so", ".so.6", ".so.1", ".a" };
	item += g_str_has_prefix(item, "-l") ? 2 : 0;
	if (*item == '-')
		return NULL;
	if (is_library_name(item))
		return outside_file(outside, item + (*item == ':'));
	Binary *binary = NULL;
	for (size_t i = 0; !binary && i < G_N_ELEMENTS(endings); i++) {
		g_autofree char *name = g_strconcat("lib", item, endings[i], NULL);
		binary = outside_file(outside, name);
	}
	return binary;
}
