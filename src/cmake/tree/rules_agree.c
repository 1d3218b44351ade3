/* Ninja runs CMake again when a CMakeLists.txt changes. But a project may also read a folder, the
 * environment or a program's output, and then rules can be old although Ninja takes them as new.
 *
 * Say that conn.c was added to a folder that file(GLOB) reads. The trace lists it for `net`, and
 * the rules have no object for it. A patch to any CMakeLists.txt would bring new rules with it, and
 * so would seem to cure the symbols that conn.c defines. */
#include "cmake/tree/rules_agree.h"

#include "base/file_kinds.h"
#include "base/files.h"

typedef struct {
	const BuildModel *model;
	const BuildTree *tree;
	GHashTable *listed;  /* the sources that any call names */
	GHashTable *visited; /* the Targets whose links have been looked for */
	GHashTable *folders; /* an include folder as the rules spell it, to the model's spelling */
} Comparison;

static bool is_in_build_folder(const BuildTree *tree, const char *path)
{
	g_autofree char *full = g_canonicalize_filename(path, tree->top);
	return path_below(tree->real_folder, full) || path_below(tree->folder, full);
}

/* CMake refuses a listed file that is gone, but only when it generates. */
static bool is_there_or_made(const Comparison *comparison, const char *path)
{
	g_autofree char *full = g_canonicalize_filename(path, comparison->tree->top);
	return g_file_test(full, G_FILE_TEST_EXISTS) ||
	       g_hash_table_contains(comparison->model->makers, full) ||
	       is_in_build_folder(comparison->tree, path);
}

static bool sources_agree(const Comparison *comparison, const BuildTarget *build_target)
{
	g_autoptr(GHashTable) compiled = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (char *, path, build_target->compiled) {
		g_hash_table_add(compiled, path);
		if (!g_hash_table_contains(comparison->listed, path) &&
		    !is_in_build_folder(comparison->tree, path))
			return false;
	}

	FOR_EACH (const Item *, source, build_target->target->sources) {
		if (source->scope == SCOPE_INTERFACE)
			continue;
		if (!is_there_or_made(comparison, source->value))
			return false;

		FileKind kind = file_kind(source->value);
		bool needs_object = kind == FILE_SOURCE || kind == FILE_ASSEMBLY;
		if (needs_object && !g_hash_table_contains(compiled, source->value))
			return false;
	}
	return true;
}

/* The folder that an option such as -I/src/net names, in the model's spelling; or NULL. */
static const char *folder_of_option(const Comparison *comparison, const char *word)
{
	const char *path = g_str_has_prefix(word, "-I") ? word + strlen("-I") : word;
	if (g_str_has_prefix(path, "-isystem="))
		path += strlen("-isystem=");

	char *folder = g_hash_table_lookup(comparison->folders, path);
	if (!folder) {
		folder = build_tree_model_path(comparison->tree, comparison->tree->folder, path);
		g_hash_table_insert(comparison->folders, g_strdup(path), folder);
	}
	return folder;
}

static GHashTable *searched_folders(const Comparison *comparison, const BuildTarget *build_target)
{
	GHashTable *folders = g_hash_table_new(g_str_hash, g_str_equal);
	const char *heading = "  INCLUDES = ";
	for (const char *at = build_target->compiling; (at = strstr(at, heading));) {
		at += strlen(heading);
		g_autofree char *line = g_strndup(at, strcspn(at, "\n"));
		g_auto(GStrv) words = NULL;
		if (!g_shell_parse_argv(line, NULL, &words, NULL))
			continue;

		for (char **word = words; *word; word++)
			g_hash_table_add(folders, (char *)folder_of_option(comparison, *word));
	}
	return folders;
}

/* CMake leaves out the compiler's own folders, so those outside the project do not count. */
static bool includes_agree(const Comparison *comparison, const BuildTarget *build_target)
{
	g_autoptr(GHashTable) searched = NULL;
	FOR_EACH (const Item *, folder, build_target->target->includes) {
		bool is_outside = g_path_is_absolute(folder->value) &&
		                  !is_in_build_folder(comparison->tree, folder->value);
		if (folder->scope == SCOPE_INTERFACE || is_outside)
			continue;

		if (!searched)
			searched = searched_folders(comparison, build_target);
		if (!g_hash_table_contains(searched, folder->value))
			return false;
	}
	return true;
}

static bool definitions_agree(const BuildTarget *build_target)
{
	FOR_EACH (const Item *, definition, build_target->target->definitions) {
		g_autofree char *name = g_strndup(definition->value, strcspn(definition->value, "="));
		if (definition->scope != SCOPE_INTERFACE && !strstr(build_target->compiling, name))
			return false;
	}
	return true;
}

/* For a link that names no target: a flag, a file, or the name of a system library. */
static bool is_on_line(const char *line, const char *item)
{
	g_autofree char *name = library_name(path_name(item));
	g_autofree char *option = g_strconcat("-l", name ? name : item, NULL);
	if (strstr(line, option))
		return true;
	return (name || *item == '-' || strchr(item, '/')) && strstr(line, path_name(item));
}

/* A library that is not linked itself is looked for on the line of the first user that is. */
static bool links_agree(const Comparison *comparison, const Target *target, const char *line,
                        bool is_own_line)
{
	FOR_EACH (const Item *, link, target->links) {
		if (is_own_line && link->scope == SCOPE_INTERFACE)
			continue;

		const Target *library = project_find_target(comparison->model->project, link->value);
		if (!library) {
			if (!is_on_line(line, link->value))
				return false;
			continue;
		}

		const char *file = library->import_library ? library->import_library : library->artifact;
		if (file && !library->imported && !strstr(line, path_name(file)))
			return false;

		bool is_passed_on = !library->imported && !target_is_linked(library);
		if (is_passed_on && g_hash_table_add(comparison->visited, (Target *)library) &&
		    !links_agree(comparison, library, line, false))
			return false;
	}
	return true;
}

static bool target_agrees(const Comparison *comparison, const Target *target)
{
	if (target->imported || target->type >= TARGET_INTERFACE)
		return true;

	/* One that no call has declared is in the rules alone. */
	const BuildTarget *build_target = build_model_find(comparison->model, target->name);
	if (!build_target || !target->call || !sources_agree(comparison, build_target))
		return false;

	if (target->objects->len &&
	    !(includes_agree(comparison, build_target) && definitions_agree(build_target)))
		return false;
	return !target_is_linked(target) ||
	       links_agree(comparison, target, build_target->linking, true);
}

bool rules_agree_with_trace(const BuildModel *model, const BuildTree *tree)
{
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const Target *, target, model->project->targets)
		FOR_EACH (const Item *, source, target->sources)
			if (source->call)
				g_hash_table_add(listed, (char *)source->value);

	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	Comparison comparison = { model, tree, listed, visited, folders };
	FOR_EACH (const Target *, target, model->project->targets)
		if (!target_agrees(&comparison, target))
			return false;
	return true;
}
