/* Lists each target's files from the rules that CMake has written for Ninja or Make, so it runs
 * nothing and writes nothing.
 *
 * Under the heading of `net`, "build CMakeFiles/net.dir/conn.c.o: C_COMPILER__net ../conn.c" gives
 * an object and its source. The statement with a linker's rule gives the artifact, and any absolute
 * path of a library among its inputs is a library from outside. */
#include "cmake/tree/inventory.h"

#include "base/file_kinds.h"
#include "base/files.h"
#include "base/object_path.h"
#include "symbols/library_files.h"

typedef struct {
	const BuildTree *tree;
	GPtrArray *targets;
	TargetFiles *current; /* the target whose rules are being read, or NULL */
	GPtrArray *linked;    /* of char *: the libraries on link lines */
	GHashTable *known;    /* the real paths of the artifacts so far */
	GHashTable *made;     /* the outputs of Ninja's custom commands */
	bool with_custom_targets;
} Inventory;

static void target_files_free(void *data)
{
	TargetFiles *target_files = data;
	g_free(target_files->name);
	g_free(target_files->artifact);
	g_free(target_files->rules);
	g_ptr_array_unref(target_files->object_sources);
	g_ptr_array_unref(target_files->generated);
	g_ptr_array_unref(target_files->objects);
	g_ptr_array_unref(target_files->sources);
	g_free(target_files);
}

static TargetFiles *add_target_files(GPtrArray *targets, const char *name, const char *artifact)
{
	TargetFiles *target_files = g_new0(TargetFiles, 1);
	target_files->name = g_strdup(name);
	target_files->artifact = g_strdup(artifact);
	target_files->objects = g_ptr_array_new_with_free_func(g_free);
	target_files->sources = g_ptr_array_new_with_free_func(g_free);
	target_files->object_sources = g_ptr_array_new();
	target_files->generated = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(targets, target_files);
	return target_files;
}

static char *absolute(const Inventory *inventory, const char *path)
{
	return g_canonicalize_filename(path, inventory->tree->folder);
}

/* Notes the file. Returns whether it exists, and had not been seen under any name. */
static bool note_file(Inventory *inventory, const char *path)
{
	char *real = realpath(path, NULL);
	return real && g_hash_table_add(inventory->known, real);
}

/* A unity build compiles a file of CMake's that includes the real sources. */
static void add_included_sources(Inventory *inventory, const char *unity_file)
{
	g_autofree char *text = NULL;
	if (!g_file_get_contents(unity_file, &text, NULL, NULL))
		return;

	for (const char *at = text; (at = strstr(at, "#include \""));) {
		at += strlen("#include \"");
		g_ptr_array_add(inventory->current->sources, g_strndup(at, strcspn(at, "\"")));
	}
}

static bool is_object_name(const char *path)
{
	return g_str_has_suffix(path, ".o") || g_str_has_suffix(path, ".obj");
}

/* Precompiled headers and Windows resources are compiled too, but hold no code of the target's. */
static void add_object(Inventory *inventory, const char *object, const char *source)
{
	if (!is_object_name(object) || strstr(object, "/cmake_pch.") || g_str_has_suffix(source, ".rc"))
		return;

	char *path = absolute(inventory, source);
	g_ptr_array_add(inventory->current->objects, absolute(inventory, object));
	g_ptr_array_add(inventory->current->sources, path);
	g_ptr_array_add(inventory->current->object_sources, path);
	if (strstr(path, "/Unity/unity_"))
		add_included_sources(inventory, path);
}

static void set_artifact(Inventory *inventory, const char *artifact)
{
	if (inventory->current->artifact)
		return;
	inventory->current->artifact = absolute(inventory, artifact);
	note_file(inventory, inventory->current->artifact);
}

static void note_link_input(Inventory *inventory, const char *path)
{
	if (g_path_is_absolute(path) && is_library_name(path))
		g_ptr_array_add(inventory->linked, g_strdup(path));
}

/* Splits at spaces and at the first colon, which `*colon` words precede. `escape` quotes the next
 * character. */
static GPtrArray *split_rule(const char *line, char escape, guint *colon)
{
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) word = g_string_new(NULL);
	*colon = 0;
	for (const char *at = line;; at++) {
		bool is_colon = *at == ':' && !*colon;
		if (*at && *at != ' ' && !is_colon) {
			if (*at == escape && at[1])
				at++;
			g_string_append_c(word, *at);
			continue;
		}

		if (word->len)
			g_ptr_array_add(words, g_strdup(word->str));
		g_string_truncate(word, 0);

		if (is_colon)
			*colon = words->len;
		if (!*at)
			return words;
	}
}

/* Whether `output` is the phony name for what a custom target makes, or for what has to be there
 * before the objects of another target are compiled. */
static bool gathers_generated(const TargetFiles *target, const char *output)
{
	g_autofree char *name = g_strndup(path_name(output), strcspn(path_name(output), ":"));
	if (g_str_equal(name, target->name) && !strstr(output, "CMakeFiles/"))
		return !target->objects->len;
	return g_str_has_prefix(output, "cmake_object_order_depends_target_");
}

/* "OUTPUT...: RULE INPUT... | MORE..." */
static void read_ninja_statement(Inventory *inventory, const char *statement)
{
	guint rule;
	g_autoptr(GPtrArray) words = split_rule(statement, '$', &rule);
	if (!rule || rule >= words->len)
		return;

	const char *name = words->pdata[rule];
	if (g_str_equal(name, "CUSTOM_COMMAND")) {
		for (guint i = 0; i < rule; i++)
			g_hash_table_add(inventory->made, g_strdup(words->pdata[i]));
		return;
	}

	TargetFiles *target = inventory->current;
	if (!target || rule + 1 == words->len)
		return;

	if (strstr(name, "_COMPILER__")) {
		add_object(inventory, words->pdata[0], words->pdata[rule + 1]);
	} else if (strstr(name, "_LINKER__") && !strstr(name, "_DEVICE_LINKER__")) {
		set_artifact(inventory, words->pdata[0]);
		for (guint i = rule + 1; i < words->len; i++)
			note_link_input(inventory, words->pdata[i]);
	} else if (g_str_equal(name, "phony") && gathers_generated(target, words->pdata[0])) {
		for (guint i = rule + 1; i < words->len; i++)
			g_ptr_array_add(target->generated, g_steal_pointer(&words->pdata[i]));
	}
}

/* The phony statements also name other targets. Which names are files shows only in the end. */
static void keep_generated_files(const Inventory *inventory, TargetFiles *target)
{
	g_autoptr(GPtrArray) names = target->generated;
	target->generated = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const char *, name, names)
		if (g_hash_table_contains(inventory->made, name))
			g_ptr_array_add(target->generated, absolute(inventory, name));
}

/* CMake heads a target's statements with "# Object build statements for TYPE target NAME", or with
 * "# Utility command for NAME". */
static bool read_ninja_file(Inventory *inventory, const char *name, GError **error)
{
	g_autofree char *path = absolute(inventory, name);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, error))
		return false;

	inventory->current = NULL;
	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");
		bool is_custom = g_str_has_prefix(line, "# Utility command for ");
		if (is_custom && !inventory->with_custom_targets) {
			inventory->current = NULL;
		} else if (is_custom || g_str_has_prefix(line, "# Object build statements for ")) {
			inventory->current = add_target_files(inventory->targets, strrchr(line, ' ') + 1, NULL);
			inventory->current->is_program = strstr(line, " EXECUTABLE target ");
		} else if (g_str_has_prefix(line, "build ")) {
			read_ninja_statement(inventory, line + strlen("build "));
		}
	}
	return true;
}

static bool read_ninja(Inventory *inventory, const char *configuration, GError **error)
{
	if (inventory->tree->multi_config) {
		g_autofree char *own = g_strdup_printf("CMakeFiles/impl-%s.ninja", configuration);
		if (!read_ninja_file(inventory, own, error) ||
		    !read_ninja_file(inventory, "CMakeFiles/common.ninja", error))
			return false;
	} else if (!read_ninja_file(inventory, "build.ninja", error)) {
		return false;
	}

	FOR_EACH (TargetFiles *, target, inventory->targets)
		keep_generated_files(inventory, target);
	return true;
}

/* Of an object's inputs, its source is the one that it is named after. One whose name is a hash has
 * its source first. */
static bool is_source_of(const Inventory *inventory, const char *object, const char *input)
{
	if (!object_path_is_short(object)) {
		g_autofree char *name = g_strdelimit(g_strdup(path_name(input)), ": ", '_');
		return g_str_has_prefix(path_name(object), name);
	}

	const GPtrArray *objects = inventory->current->objects;
	bool has_source = objects->len && g_str_has_suffix(objects->pdata[objects->len - 1], object);
	return !has_source && path_is_code(input);
}

/* CMake writes "OUTPUT: INPUT", a line for each input. */
static void read_make_rule(Inventory *inventory, const char *line)
{
	guint colon;
	g_autoptr(GPtrArray) words = split_rule(line, '\\', &colon);
	if (colon != 1 || words->len != 2)
		return;

	const char *output = words->pdata[0];
	const char *input = words->pdata[1];
	if (is_object_name(output)) {
		if (is_source_of(inventory, output, input))
			add_object(inventory, output, input);
	} else if (g_str_equal(path_name(input), "link.txt")) {
		set_artifact(inventory, output);
	} else {
		note_link_input(inventory, input);
	}
}

/* Only the script for `make clean` names byproducts too. It has a quoted path on each line, from
 * the folder in which the target is built. */
static void read_clean_script(const Inventory *inventory, const char *folder)
{
	g_autofree char *path = g_build_filename(folder, "cmake_clean.cmake", NULL);
	g_autofree char *built_in = g_canonicalize_filename("../..", folder);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return;

	for (char *rest = text; rest;) {
		char *line = g_strstrip(strsep(&rest, "\n"));
		if (*line != '"')
			continue;

		g_autofree char *name = g_strndup(line + 1, strcspn(line + 1, "\""));
		g_autofree char *file = g_canonicalize_filename(name, built_in);
		if (!path_below(folder, file))
			g_ptr_array_add(inventory->current->generated, g_steal_pointer(&file));
	}
}

static void read_target_makefile(Inventory *inventory, const char *name, const char *rules)
{
	g_autofree char *folder = absolute(inventory, rules);
	g_autofree char *path = g_build_filename(folder, "build.make", NULL);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return;
	if (!inventory->with_custom_targets && !strstr(text, "/flags.make"))
		return;

	inventory->current = add_target_files(inventory->targets, name, NULL);
	inventory->current->rules = g_strdup(rules);
	inventory->current->is_program = g_regex_match_simple("\"Linking \\S+ executable ", text, 0, 0);
	read_clean_script(inventory, folder);

	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");
		if (!strchr("#\t", *line))
			read_make_rule(inventory, line);
	}
}

/* Makefile2 has "NAME: FOLDER/rule" for each target. */
static bool read_makefiles(Inventory *inventory, GError **error)
{
	g_autofree char *path = absolute(inventory, "CMakeFiles/Makefile2");
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, error))
		return false;

	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");
		if (strchr("#\t", *line) || g_str_has_prefix(line, ".PHONY") ||
		    !g_str_has_suffix(line, "/rule"))
			continue;

		guint colon;
		g_autoptr(GPtrArray) words = split_rule(line, '\\', &colon);
		if (colon != 1 || words->len != 2)
			continue;
		g_autofree char *rules = path_folder(words->pdata[1]);
		read_target_makefile(inventory, words->pdata[0], rules);
	}
	return true;
}

static void add_imported(Inventory *inventory, const char *name, const char *path)
{
	if (path && is_library_name(path) && note_file(inventory, path))
		add_target_files(inventory->targets, name, path)->imported = true;
}

/* An installed package gives paths from its prefix, which is some folder above its own. */
static char *resolve_import(const char *package_folder, const char *location)
{
	const char *prefix = "${_IMPORT_PREFIX}";
	if (!g_str_has_prefix(location, prefix))
		return g_strdup(location);

	g_autofree char *folder = realpath(package_folder, NULL);
	for (char *slash; folder && (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		g_autofree char *path = g_strconcat(folder, location + strlen(prefix), NULL);
		if (g_file_test(path, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&path);
	}
	return NULL;
}

/* The targets that install(EXPORT) wrote into a package's folder. */
static void read_package(Inventory *inventory, const char *folder)
{
	g_autoptr(GRegex) import =
		g_regex_new("^set_target_properties\\((\\S+) "
	                "PROPERTIES\\s[^()]*?IMPORTED_(?:IMPLIB|LOCATION)\\w* \"([^\"]+)\"",
	                G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);

	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		g_autofree char *text = NULL;
		if (!g_str_has_suffix(name, ".cmake") || !g_file_get_contents(path, &text, NULL, NULL))
			continue;

		g_autoptr(GMatchInfo) match = NULL;
		for (g_regex_match(import, text, 0, &match); g_match_info_matches(match);
		     g_match_info_next(match, NULL)) {
			g_autofree char *target = g_match_info_fetch(match, 1);
			g_autofree char *location = g_match_info_fetch(match, 2);
			g_autofree char *library = resolve_import(folder, location);
			add_imported(inventory, target, library);
		}
	}
}

/* Packages come first, since they know their libraries' target names. */
static void add_outside_libraries(Inventory *inventory)
{
	FOR_EACH (const char *, setting, inventory->tree->settings) {
		const char *value = strchr(setting, '=') + 1;
		bool names_folder = strstr(setting, "_DIR:") && g_path_is_absolute(value);
		if (names_folder)
			read_package(inventory, value);
		else
			note_link_input(inventory, value);
	}

	FOR_EACH (const char *, path, inventory->linked)
		add_imported(inventory, path_name(path), path);
}

static GPtrArray *read_inventory(const BuildTree *tree, const char *configuration,
                                 bool with_outside, GError **error)
{
	g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func(target_files_free);
	g_autoptr(GPtrArray) linked = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
	g_autoptr(GHashTable) made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Inventory inventory = { .tree = tree,
		                    .targets = targets,
		                    .linked = linked,
		                    .known = known,
		                    .made = made,
		                    .with_custom_targets = !with_outside };

	bool is_read;
	if (tree->ninja)
		is_read = read_ninja(&inventory, configuration, error);
	else
		is_read = read_makefiles(&inventory, error);
	if (!is_read) {
		g_prefix_error(error, "CMake has not finished configuring %s: ", tree->folder);
		return NULL;
	}

	if (with_outside)
		add_outside_libraries(&inventory);
	return g_steal_pointer(&targets);
}

GPtrArray *inventory_of_build_tree(const BuildTree *tree, const char *configuration, GError **error)
{
	return read_inventory(tree, configuration, true, error);
}

GPtrArray *inventory_of_targets(const BuildTree *tree, const char *configuration, GError **error)
{
	return read_inventory(tree, configuration, false, error);
}

GPtrArray *inventory_of_folder(const char *folder)
{
	GPtrArray *targets = g_ptr_array_new_with_free_func(target_files_free);
	g_autoptr(GPtrArray) files = library_files_below(folder);
	FOR_EACH (const char *, file, files) {
		g_autofree char *relative = g_build_filename(folder, file, NULL);
		g_autofree char *path = g_canonicalize_filename(relative, NULL);
		add_target_files(targets, file, path)->imported = true;
	}
	return targets;
}
