#include "symbols/source_unit.h"

#include "base/files.h"
#include "symbols/source_path.h"

#define MAX_MACROS_FOLLOWED 64

typedef struct {
	GPtrArray *headers; /* of const char *: those that the tree has */
	GPtrArray *macros;
} Directives;

struct SourceUnits {
	SourceTree *tree;
	GHashTable *by_name;    /* a file's name to an array of paths; filled at its first use */
	GHashTable *directives; /* path to Directives */
	GHashTable *units;      /* path to SourceUnit */
};

static void free_macro(void *data)
{
	Macro *macro = data;
	g_free(macro->name);
	g_free(macro->body);
	g_free(macro);
}

static void free_directives(void *data)
{
	Directives *directives = data;
	g_ptr_array_unref(directives->headers);
	g_ptr_array_unref(directives->macros);
	g_free(directives);
}

static void free_unit(void *data)
{
	SourceUnit *unit = data;
	g_ptr_array_unref(unit->files);
	g_hash_table_unref(unit->includers);
	g_hash_table_unref(unit->macros);
	g_free(unit);
}

static GHashTable *new_table_of_arrays(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void add_under(GHashTable *arrays, const char *key, const void *element)
{
	GPtrArray *array = g_hash_table_lookup(arrays, key);
	if (!array)
		g_hash_table_insert(arrays, (char *)key, array = g_ptr_array_new());
	g_ptr_array_add(array, (void *)element);
}

SourceUnits *source_units_new(SourceTree *tree)
{
	SourceUnits *units = g_new(SourceUnits, 1);
	*units = (SourceUnits){
		.tree = tree_ref(tree),
		.by_name = new_table_of_arrays(),
		.directives = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_directives),
		.units = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_unit),
	};
	return units;
}

void source_units_free(SourceUnits *units)
{
	g_hash_table_unref(units->units);
	g_hash_table_unref(units->directives);
	g_hash_table_unref(units->by_name);
	tree_unref(units->tree);
	g_free(units);
}

GPtrArray *source_units_named(SourceUnits *units, const char *header)
{
	if (g_hash_table_size(units->by_name) == 0)
		FOR_EACH (const char *, path, tree_files(units->tree))
			add_under(units->by_name, path_name(path), path);
	const GPtrArray *namesakes = g_hash_table_lookup(units->by_name, path_name(header));
	GPtrArray *paths = g_ptr_array_new();
	if (!namesakes)
		return paths;

	g_autofree char *tail = g_canonicalize_filename(header, "/");
	FOR_EACH (char *, path, namesakes)
		if (g_str_has_suffix(path, tail) || g_str_equal(path, tail + 1))
			g_ptr_array_add(paths, path);
	return paths;
}

/* Beside the includer, else the nearest of that name. */
static const char *find_nearest(SourceUnits *units, const char *from, const char *header)
{
	g_autoptr(GPtrArray) paths = source_units_named(units, header);
	if (paths->len < 2)
		return paths->len ? paths->pdata[0] : NULL;

	g_autofree char *folder = g_strdup_printf("/%.*s", (int)(path_name(from) - from), from);
	g_autofree char *beside = g_canonicalize_filename(header, folder);
	const char *best = NULL;
	FOR_EACH (const char *, path, paths) {
		if (g_str_equal(path, beside + 1))
			return path;
		if (!best || source_nearness(path, from) > source_nearness(best, from))
			best = path;
	}
	return best;
}

const char *source_units_resolve(SourceUnits *units, const char *from, const char *header)
{
	static const char *const endings[] = { "", ".in", ".cmake" };
	const char *found = NULL;
	for (size_t row = 0; !found && row < G_N_ELEMENTS(endings); row++) {
		g_autofree char *ending = g_strdelimit(g_strconcat(header, endings[row], NULL), "\\", '/');
		found = find_nearest(units, from, ending);
	}
	return found;
}

GPtrArray *source_includes(const SourceTree *tree, const char *path)
{
	GPtrArray *includes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GBytes) bytes = tree_read(tree, path);
	if (!bytes)
		return includes;

	g_autoptr(GPtrArray) directives = source_directives(bytes);
	FOR_EACH (const char *, directive, directives) {
		char *header = directive_header(directive);
		if (header)
			g_ptr_array_add(includes, header);
	}
	return includes;
}

static Macro *read_macro(const char *definition, const char *file)
{
	size_t length = strcspn(definition, " (");
	Macro *macro = g_new(Macro, 1);
	*macro = (Macro){ g_strndup(definition, length), g_strdup(definition + length), file };
	return macro;
}

static const Directives *read_directives(SourceUnits *units, const char *path)
{
	Directives *found = g_hash_table_lookup(units->directives, path);
	if (found)
		return found;

	found = g_new(Directives, 1);
	*found = (Directives){ g_ptr_array_new(), g_ptr_array_new_with_free_func(free_macro) };
	g_hash_table_insert(units->directives, (char *)path, found);
	g_autoptr(GBytes) bytes = tree_read(units->tree, path);
	if (!bytes)
		return found;

	g_autoptr(GPtrArray) lines = source_directives(bytes);
	FOR_EACH (const char *, line, lines) {
		g_autofree char *header = directive_header(line);
		const char *file = header ? source_units_resolve(units, path, header) : NULL;
		if (file)
			g_ptr_array_add(found->headers, (char *)file);
		else if (g_str_has_prefix(line, "define "))
			g_ptr_array_add(found->macros, read_macro(line + strlen("define "), path));
	}
	return found;
}

const SourceUnit *source_units_get(SourceUnits *units, const char *path)
{
	SourceUnit *unit = g_hash_table_lookup(units->units, path);
	if (unit)
		return unit;

	unit = g_new(SourceUnit, 1);
	*unit = (SourceUnit){ g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal),
		                  new_table_of_arrays() };
	char *kept = g_strdup(path);
	g_hash_table_insert(units->units, kept, unit);
	g_hash_table_insert(unit->includers, kept, NULL);
	g_ptr_array_add(unit->files, kept);

	FOR_EACH (char *, file, unit->files) {
		const Directives *directives = read_directives(units, file);
		FOR_EACH (char *, header, directives->headers) {
			if (unit->files->len < UNIT_MAX_FILES && !unit_has_file(unit, header)) {
				g_hash_table_insert(unit->includers, header, file);
				g_ptr_array_add(unit->files, header);
			}
		}
		FOR_EACH (const Macro *, macro, directives->macros)
			add_under(unit->macros, macro->name, macro);
	}
	return unit;
}

bool unit_has_file(const SourceUnit *unit, const char *path)
{
	return g_hash_table_contains(unit->includers, path);
}

const char *unit_includer(const SourceUnit *unit, const char *path)
{
	return g_hash_table_lookup(unit->includers, path);
}

/* Looks for `text` in one stretch of code, and queues the definitions of its words. */
static bool stretch_has(const SourceUnit *unit, const char *from, const char *to, const char *text,
                        GPtrArray *queue)
{
	g_autoptr(GArray) tokens = tokens_between(from, to);
	g_autoptr(GString) squeezed = g_string_new("");
	for (guint at = 0; at < tokens->len; at++) {
		g_autofree char *word = token_text(&g_array_index(tokens, Token, at));
		g_string_append(squeezed, word);
		GPtrArray *definitions = g_hash_table_lookup(unit->macros, word);
		if (definitions && queue->len < MAX_MACROS_FOLLOWED)
			array_add_once(queue, definitions);
	}
	return strstr(squeezed->str, text) != NULL;
}

static bool expansion_has(const SourceUnit *unit, const char *from, const char *to,
                          const char *text)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	if (stretch_has(unit, from, to, text, queue))
		return true;

	FOR_EACH (const GPtrArray *, definitions, queue)
		FOR_EACH (const Macro *, macro, definitions)
			if (stretch_has(unit, macro->body, strchr(macro->body, '\0'), text, queue))
				return true;
	return false;
}

bool unit_macro_has(const SourceUnit *unit, const char *name, const char *text)
{
	return expansion_has(unit, name, strchr(name, '\0'), text);
}

bool unit_specifiers_have(const SourceUnit *unit, const Entity *entity, const char *text)
{
	return expansion_has(unit, entity->start, entity->name, text);
}
