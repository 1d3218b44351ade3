/* Properties of every kind. Those that the model keeps as Items are read and written there. */
#include "cmake/eval/commands/commands.h"
#include "cmake/model/genex.h"

#define TABLE_BYTES 512 /* about the memory of an empty hash table */

static void free_value(void *value)
{
	g_string_free(value, true);
}

GHashTable *properties_of(const Evaluator *ev, const char *kind, const char *owner)
{
	g_autofree char *key = g_strconcat(kind, " ", owner, NULL);
	return g_hash_table_lookup(ev->properties, key);
}

const char *property_get(const Evaluator *ev, const char *kind, const char *owner, const char *name)
{
	GHashTable *properties = properties_of(ev, kind, owner);
	if (!properties)
		return NULL;

	const GString *value = g_hash_table_lookup(properties, name);
	return value ? value->str : NULL;
}

void property_put(Evaluator *ev, const char *kind, const char *owner, const char *name,
                  const char *value, const char *separator)
{
	if (separator && (!value || !*value))
		return;

	GHashTable *properties = properties_of(ev, kind, owner);
	if (!properties) {
		properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
		g_hash_table_insert(ev->properties, g_strconcat(kind, " ", owner, NULL), properties);
		limits_hold(ev, strlen(owner) + TABLE_BYTES);
	}

	GString *text = g_hash_table_lookup(properties, name);
	if (text && !separator) {
		ev->held -= text->len;
		g_hash_table_remove(properties, name);
		text = NULL;
	}
	if (!value || ev->halted)
		return;

	if (!text) {
		text = g_string_new(NULL);
		g_hash_table_insert(properties, g_strdup(name), text);
		limits_hold(ev, strlen(name) + TABLE_ENTRY_BYTES);
	}

	size_t before = text->len;
	if (separator && text->len)
		text_add(ev, text, separator);
	text_add(ev, text, value);
	limits_hold(ev, text->len - before);
}

static Folder *find_folder(const Evaluator *ev, const char *path)
{
	g_autofree char *full = disk_resolve(ev, NULL, path);
	return g_hash_table_lookup(ev->folders, full);
}

/* The one name that an owner goes by, however it was spelled. NULL if there is no such owner. */
static char *owner_name(const Evaluator *ev, const char *kind, const char *given)
{
	if (g_str_equal(kind, "TARGET")) {
		const Target *target = project_find_target(ev->project, given);
		return target ? g_strdup(target->name) : NULL;
	}
	if (g_str_equal(kind, "DIRECTORY")) {
		const Folder *folder = find_folder(ev, given);
		return folder ? g_strdup(folder->source) : NULL;
	}
	if (g_str_equal(kind, "SOURCE"))
		return disk_resolve(ev, NULL, given);
	return g_strdup(given);
}

/* The model's Items for a folder's property, or NULL if the model does not keep it. */
static GPtrArray *folder_items(const Evaluator *ev, const char *kind, const char *owner,
                               const char *name)
{
	if (!g_str_equal(kind, "DIRECTORY"))
		return NULL;
	const Folder *folder = find_folder(ev, owner);
	if (!folder)
		return NULL;

	if (g_str_equal(name, "INCLUDE_DIRECTORIES"))
		return folder->includes;
	if (g_str_equal(name, "COMPILE_DEFINITIONS"))
		return folder->definitions;
	return NULL;
}

static void set_property(Evaluator *ev, const char *kind, const char *given, const char *name,
                         const char *value, const char *separator)
{
	if (!limits_step(ev))
		return;
	g_autofree char *owner = owner_name(ev, kind, given);
	if (!owner)
		return;

	if (g_str_equal(kind, "TARGET")) {
		Target *target = project_find_target(ev->project, owner);
		if (target && declarations_set_target_items(ev->model, target, name, value, separator))
			return;
	}

	GPtrArray *items = folder_items(ev, kind, owner, name);
	if (items) {
		declarations_set_items(ev->model, items, name, value, separator);
	} else if (g_str_equal(kind, "CACHE") && g_str_equal(name, "VALUE")) {
		variables_set_cached(ev->variables, owner, value);
	} else {
		property_put(ev, kind, owner, name, value, separator);
	}
}

static char *target_value(const Evaluator *ev, const char *given, const char *name)
{
	const Target *target = project_find_target(ev->project, given);
	const Folder *home = g_hash_table_lookup(ev->model->homes, target);
	if (g_str_equal(name, "SOURCE_DIR"))
		return g_strdup(home->source);
	if (g_str_equal(name, "BINARY_DIR"))
		return g_strdup(home->binary);
	if (g_str_equal(name, "ALIASED_TARGET"))
		return g_str_equal(given, target->name) ? NULL : g_strdup(target->name);
	if (target->imported && g_str_equal(name, "LOCATION"))
		return g_strdup(property_get(ev, "TARGET", target->name, "IMPORTED_LOCATION"));
	return genex_target_property(target, name);
}

static char *folder_value(const Evaluator *ev, const char *owner, const char *name)
{
	const Folder *folder = find_folder(ev, owner);
	const GPtrArray *items = folder_items(ev, "DIRECTORY", owner, name);
	g_autoptr(GPtrArray) values = g_ptr_array_new();
	if (items) {
		FOR_EACH (const Item *, item, items)
			g_ptr_array_add(values, (char *)item->value);
	} else if (name_among(name, "BUILDSYSTEM_TARGETS IMPORTED_TARGETS")) {
		bool imported = g_str_equal(name, "IMPORTED_TARGETS");
		FOR_EACH (const Target *, target, folder->targets)
			if (target->imported == imported)
				g_ptr_array_add(values, (char *)target->name);
	} else if (g_str_equal(name, "SUBDIRECTORIES")) {
		FOR_EACH (const Folder *, child, ev->model->folders)
			if (child->parent == folder)
				g_ptr_array_add(values, (char *)child->source);
	} else if (g_str_equal(name, "PARENT_DIRECTORY")) {
		return g_strdup(folder->parent ? folder->parent->source : "");
	} else if (g_str_equal(name, "SOURCE_DIR")) {
		return g_strdup(folder->source);
	} else if (g_str_equal(name, "BINARY_DIR")) {
		return g_strdup(folder->binary);
	} else {
		return NULL;
	}
	return strings_join(values, ";");
}

/* A property that is worked out and not stored; else NULL. */
static char *derived_value(const Evaluator *ev, const char *kind, const char *given,
                           const char *owner, const char *name)
{
	if (g_str_equal(kind, "TARGET"))
		return target_value(ev, given, name);
	if (name_among(name, "VARIABLES CACHE_VARIABLES")) {
		bool only_cached = g_str_equal(name, "CACHE_VARIABLES");
		g_autoptr(GPtrArray) names = variables_names(ev->variables, only_cached);
		return strings_join(names, ";");
	}
	if (g_str_equal(kind, "DIRECTORY"))
		return folder_value(ev, owner, name);
	if (g_str_equal(kind, "SOURCE") && g_str_equal(name, "LOCATION"))
		return g_strdup(owner);
	if (!g_str_equal(kind, "CACHE"))
		return NULL;

	const char *cached = variables_get_cached(ev->variables, owner);
	if (cached && g_str_equal(name, "TYPE"))
		return g_strdup(g_hash_table_contains(ev->declared, owner) ? "STRING" : "UNINITIALIZED");
	if (g_str_equal(name, "VALUE"))
		return g_strdup(cached);
	return NULL;
}

static char *get_property(const Evaluator *ev, const char *kind, const char *given,
                          const char *name)
{
	g_autofree char *owner = owner_name(ev, kind, given);
	if (!owner)
		return NULL;
	const char *stored = property_get(ev, kind, owner, name);
	if (stored)
		return g_strdup(stored);
	return derived_value(ev, kind, given, owner, name);
}

static void run_set_property(Evaluator *ev, const Words *args)
{
	PropertySetting setting = property_setting(args);
	const char *kind = word(args, 0), *name = word(args, setting.name);
	g_autofree char *value = NULL;
	if (setting.name + 1 < words_count(args))
		value = words_list(args, setting.name + 1);

	if (setting.owners_end == 1 && name_among(kind, "GLOBAL DIRECTORY"))
		set_property(ev, kind, "", name, value, setting.separator);
	for (guint i = 1; i < setting.owners_end; i++)
		set_property(ev, kind, word(args, i), name, value, setting.separator);
}

/* <owner>... PROPERTIES (<name> <value>)... */
static void set_pairs(Evaluator *ev, const char *kind, const char *owner, const Words *args)
{
	for (guint i = words_find(args, 0, "PROPERTIES") + 1; i + 1 < words_count(args); i += 2)
		set_property(ev, kind, owner, word(args, i), word(args, i + 1), NULL);
}

static void set_pairs_of_each(Evaluator *ev, const char *kind, const Words *args)
{
	guint end = words_find(args, 0, "PROPERTIES DIRECTORY TARGET_DIRECTORY");
	for (guint i = 0; i < end && limits_step(ev); i++)
		set_pairs(ev, kind, word(args, i), args);
}

static void run_set_target_properties(Evaluator *ev, const Words *args)
{
	set_pairs_of_each(ev, "TARGET", args);
}

static void run_set_source_properties(Evaluator *ev, const Words *args)
{
	set_pairs_of_each(ev, "SOURCE", args);
}

static void run_set_directory_properties(Evaluator *ev, const Words *args)
{
	set_pairs(ev, "DIRECTORY", "", args);
}

/* define_property(<kind> PROPERTY <name> ...) */
static void run_define_property(Evaluator *ev, const Words *args)
{
	property_put(ev, "DEFINED", word(args, 0), word(args, 2), "1", NULL);
}

/* get_property(<variable> <kind> [<owner>] PROPERTY <name> [SET | DEFINED]) */
static void run_get_property(Evaluator *ev, const Words *args)
{
	guint property = words_find(args, 2, "PROPERTY");
	const char *kind = word(args, 1), *name = word(args, property + 1);
	const char *owner = property > 2 ? word(args, 2) : "";

	g_autofree char *value = NULL;
	if (g_str_equal(kind, "VARIABLE"))
		value = g_strdup(variable(ev, name));
	else
		value = get_property(ev, kind, owner, name);

	if (word_is(args, property + 2, "SET"))
		set_number(ev, word(args, 0), value != NULL);
	else if (word_is(args, property + 2, "DEFINED"))
		set_number(ev, word(args, 0), property_get(ev, "DEFINED", kind, name) != NULL);
	else
		set_variable(ev, word(args, 0), value);
}

static void give_value(Evaluator *ev, const Words *args, char *value, const char *fallback)
{
	take_variable(ev, word(args, 0), value ? value : g_strdup(fallback));
}

static const char *last_word(const Words *args)
{
	return word(args, words_count(args) - 1);
}

static void run_get_target_property(Evaluator *ev, const Words *args)
{
	g_autofree char *missing = g_strconcat(word(args, 0), "-NOTFOUND", NULL);
	give_value(ev, args, get_property(ev, "TARGET", word(args, 1), word(args, 2)), missing);
}

static void run_get_source_property(Evaluator *ev, const Words *args)
{
	give_value(ev, args, get_property(ev, "SOURCE", word(args, 1), last_word(args)), "NOTFOUND");
}

static void run_get_cmake_property(Evaluator *ev, const Words *args)
{
	give_value(ev, args, get_property(ev, "GLOBAL", "", word(args, 1)), "NOTFOUND");
}

static void run_get_directory_property(Evaluator *ev, const Words *args)
{
	const char *folder = words_after(args, "DIRECTORY", "");
	const char *name = last_word(args);
	if (words_have(args, "DEFINITION"))
		give_value(ev, args, g_strdup(variable(ev, name)), "");
	else
		give_value(ev, args, get_property(ev, "DIRECTORY", folder, name), "");
}

const Builtin property_commands[] = {
	{ "set_property", run_set_property },
	{ "set_target_properties", run_set_target_properties },
	{ "set_source_files_properties", run_set_source_properties },
	{ "set_directory_properties", run_set_directory_properties },
	{ "define_property", run_define_property },
	{ "get_property", run_get_property },
	{ "get_target_property", run_get_target_property },
	{ "get_source_file_property", run_get_source_property },
	{ "get_cmake_property", run_get_cmake_property },
	{ "get_directory_property", run_get_directory_property },
	{ 0 },
};
