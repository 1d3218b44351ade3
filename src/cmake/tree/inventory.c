/* Lists each target's files from the rules that CMake has written for Ninja or Make, so it runs
 * nothing and writes nothing.
 *
 * Under the heading of `net`, "build CMakeFiles/net.dir/conn.c.o: C_COMPILER__net ../conn.c" gives
 * an object and its source. The statement with a linker's rule gives the artifact, and any absolute
 * path of a library among its inputs is a library from outside. */
#include "cmake/tree/inventory.h"

#include "base/files.h"
#include "symbols/library_files.h"

typedef struct {
	const BuildTree *tree;
	GPtrArray *targets;
	TargetFiles *current; /* the target whose rules are being read, or NULL */
	GPtrArray *linked;    /* of char *: the libraries on link lines */
	GHashTable *known;    /* the real paths of the artifacts so far */
} Inventory;

static void target_files_free(void *data)
{
	TargetFiles *target_files = data;
	g_free(target_files->name);
	g_free(target_files->artifact);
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
	if (strstr(path, ".dir/Unity/"))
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

/* "OUTPUT...: RULE INPUT... | MORE..." */
static void read_ninja_statement(Inventory *inventory, const char *statement)
{
	guint rule;
	g_autoptr(GPtrArray) words = split_rule(statement, '$', &rule);
	if (!rule || rule + 1 >= words->len)
		return;

	const char *name = words->pdata[rule];
	if (strstr(name, "_COMPILER__")) {
		add_object(inventory, words->pdata[0], words->pdata[rule + 1]);
	} else if (strstr(name, "_LINKER__") && !strstr(name, "_DEVICE_LINKER__")) {
		set_artifact(inventory, words->pdata[0]);
		for (guint i = rule + 1; i < words->len; i++)
			note_link_input(inventory, words->pdata[i]);
	}
}

/* CMake heads a target's statements with "# Object build statements for TYPE target NAME". */
static bool read_ninja(Inventory *inventory, const char *configuration, GError **error)
{
	const BuildTree *tree = inventory->tree;
	g_autofree char *path = NULL;
	if (tree->multi_config)
		path = g_strdup_printf("%s/CMakeFiles/impl-%s.ninja", tree->folder, configuration);
	else
		path = g_build_filename(tree->folder, "build.ninja", NULL);

	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, error))
		return false;

	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");
		if (g_str_has_prefix(line, "# Object build statements for ")) {
			inventory->current = add_target_files(inventory->targets, strrchr(line, ' ') + 1, NULL);
			inventory->current->is_program = strstr(line, " EXECUTABLE target ");
		} else if (inventory->current && g_str_has_prefix(line, "build ")) {
			read_ninja_statement(inventory, line + strlen("build "));
		}
	}
	return true;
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
		/* Of an object's inputs, its source is the one that it is named after. */
		g_autofree char *name = g_strdelimit(g_strdup(path_name(input)), ": ", '_');
		if (g_str_has_prefix(path_name(output), name))
			add_object(inventory, output, input);
	} else if (g_str_equal(path_name(input), "link.txt")) {
		set_artifact(inventory, output);
	} else {
		note_link_input(inventory, input);
	}
}

static void read_target_makefile(Inventory *inventory, const char *folder)
{
	g_autofree char *path = g_build_filename(folder, "build.make", NULL);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL) || !strstr(text, "/flags.make"))
		return;

	g_autofree char *name = path_stem(folder);
	inventory->current = add_target_files(inventory->targets, name, NULL);
	inventory->current->is_program = g_regex_match_simple("\"Linking \\S+ executable ", text, 0, 0);

	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");
		if (!strchr("#\t", *line))
			read_make_rule(inventory, line);
	}
}

static bool read_makefiles(Inventory *inventory, GError **error)
{
	g_autofree char *path = absolute(inventory, "CMakeFiles/TargetDirectories.txt");
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, error))
		return false;
	for (char *rest = text; rest && *rest;)
		read_target_makefile(inventory, strsep(&rest, "\n"));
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
	Inventory inventory = { .tree = tree, .targets = targets, .linked = linked, .known = known };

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
