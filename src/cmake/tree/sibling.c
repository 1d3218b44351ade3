/* Most of a cache carries over, but not what would be wrong in the new folder: paths into the old
 * one, and what CMake found for a toolchain that the new settings replace.
 *
 * Say that the tree has WITH_GPU=OFF, CMAKE_AR=/usr/bin/ar and ZLIB_LIBRARY=/usr/lib/libz.so. Under
 * -DCMAKE_BUILD_TYPE=Release all three stay. Under a toolchain file only the first does. */
#include "cmake/tree/sibling.h"

#include "base/files.h"
#include "base/text.h"

#include <fnmatch.h>

#define FETCHED_SOURCE "FETCHCONTENT_SOURCE_DIR_"

/* How much of what CMake found out no longer holds. */
typedef enum {
	CHANGES_NOTHING,
	CHANGES_FLAGS,
	CHANGES_COMPILER,
	CHANGES_SYSTEM,
} Change;

/* Takes apart "NAME[:TYPE]=VALUE". `value` is NULL for a pattern of -U. */
typedef struct {
	char *name;
	const char *type, *value;
} Setting;

static void setting_clear(Setting *setting)
{
	g_free(setting->name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Setting, setting_clear)

static Setting setting_parse(const char *text)
{
	Setting setting = { .name = g_strdup(text), .type = "UNINITIALIZED" };
	char *equals = strchr(setting.name, '=');
	if (!equals)
		return setting;
	*equals = '\0';
	setting.value = equals + 1;

	char *colon = strrchr(setting.name, ':');
	if (colon) {
		*colon = '\0';
		setting.type = colon + 1;
	}
	return setting;
}

/* The value of the flag at `*word`, which may be the next word; NULL if it is another flag. */
static const char *take_value(char ***word, const char *flag)
{
	if (!g_str_has_prefix(**word, flag))
		return NULL;

	const char *joined = **word + strlen(flag);
	if (*joined)
		return *joined == '=' ? joined + 1 : joined;
	if (!(*word)[1])
		return NULL;
	return *++*word;
}

GStrv cmake_flags_parse(const char *flags, GError **error)
{
	g_auto(GStrv) words = NULL;
	if (strchr(flags, '\n') || !g_shell_parse_argv(flags, NULL, &words, NULL)) {
		fail(error, ERROR_INPUT, "\"%s\" is no line of CMake flags, such as '-DWITH_GPU=OFF'",
		     flags);
		return NULL;
	}

	g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
	for (char **word = words; *word; word++) {
		const char *defined = take_value(&word, "-D");
		const char *removed = defined ? NULL : take_value(&word, "-U");
		const char *toolchain = defined || removed ? NULL : take_value(&word, "--toolchain");

		if (defined && strchr(defined, '=')) {
			g_strv_builder_add(settings, defined);
		} else if (removed && !strchr(removed, '=')) {
			g_strv_builder_add(settings, removed);
		} else if (toolchain) {
			g_autofree char *setting = g_strconcat("CMAKE_TOOLCHAIN_FILE=", toolchain, NULL);
			g_strv_builder_add(settings, setting);
		} else {
			fail(error, ERROR_INPUT,
			     "a reference configuration takes -DVAR=VALUE, -UVAR and --toolchain FILE, not "
			     "\"%s\"",
			     *word);
			return NULL;
		}
	}
	return g_strv_builder_end(settings);
}

bool cmake_flags_check(char **lines, GError **error)
{
	for (char **line = lines; line && *line; line++) {
		g_auto(GStrv) settings = cmake_flags_parse(*line, error);
		if (!settings)
			return false;
	}
	return true;
}

static Change change_by(const char *name)
{
	if (!g_str_has_prefix(name, "CMAKE_") || g_str_equal(name, "CMAKE_BUILD_TYPE"))
		return CHANGES_NOTHING;
	if (name_among(name,
	               "CMAKE_TOOLCHAIN_FILE CMAKE_SYSTEM_NAME CMAKE_SYSTEM_PROCESSOR CMAKE_SYSROOT"))
		return CHANGES_SYSTEM;
	return g_str_has_suffix(name, "_COMPILER") ? CHANGES_COMPILER : CHANGES_FLAGS;
}

static Change greatest_change(const char *const *settings)
{
	Change greatest = CHANGES_NOTHING;
	for (; *settings; settings++) {
		g_auto(Setting) setting = setting_parse(*settings);
		greatest = MAX(greatest, change_by(setting.name));
	}
	return greatest;
}

bool cmake_settings_change_tools(const char *const *settings)
{
	return greatest_change(settings) >= CHANGES_COMPILER;
}

static bool is_replaced(const char *name, const char *const *settings)
{
	for (; *settings; settings++) {
		g_auto(Setting) setting = setting_parse(*settings);
		if (fnmatch(setting.name, name, 0) == 0)
			return true;
	}
	return false;
}

static bool still_holds(const BuildTree *tree, const Setting *setting, Change change)
{
	const char *name = setting->name;
	bool is_only_read =
		name_among(name, "CMAKE_TOOLCHAIN_FILE CMAKE_PREFIX_PATH CMAKE_MODULE_PATH");
	bool in_source = path_below(tree->folder, tree->source);
	if (!in_source && path_below(tree->folder, setting->value) && !is_only_read)
		return false;

	if (change < CHANGES_COMPILER ||
	    name_among(name, "CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES CMAKE_MAKE_PROGRAM"))
		return true;

	bool is_cmakes = g_str_has_prefix(name, "CMAKE_");
	bool was_found = name_among(setting->type, "PATH FILEPATH");
	if (change == CHANGES_COMPILER)
		return !is_cmakes || !was_found || change_by(name) >= CHANGES_COMPILER;

	if (change_by(name) >= CHANGES_COMPILER)
		return false;
	if (is_cmakes)
		return g_str_equal(setting->type, "UNINITIALIZED");
	return !was_found || g_str_has_prefix(name, FETCHED_SOURCE);
}

/* Where FetchContent has put the sources that `setting` could name; NULL if it has not. */
static char *fetched_source(const BuildTree *tree, const Setting *setting)
{
	if (!g_str_has_prefix(setting->name, FETCHED_SOURCE) || *setting->value)
		return NULL;

	g_autofree char *name = g_ascii_strdown(setting->name + strlen(FETCHED_SOURCE), -1);
	g_autofree char *folder =
		g_strdup_printf("%s/%s-src", build_tree_get(tree, "FETCHCONTENT_BASE_DIR", ""), name);
	return g_file_test(folder, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&folder) : NULL;
}

static void add_entry(GString *cache, const char *name, const char *type, const char *value)
{
	g_string_append_printf(cache, "\"%s\":%s='%s'\n", name, type, value);
}

static void carry_over(GString *cache, const BuildTree *tree, const char *internal_name)
{
	const char *value = build_tree_get(tree, internal_name, NULL);
	if (value)
		add_entry(cache, internal_name, "INTERNAL", value);
}

static void add_settings(GString *cache, const BuildTree *tree, const char *const *settings)
{
	Change change = greatest_change(settings);
	FOR_EACH (const char *, text, tree->settings) {
		g_auto(Setting) own = setting_parse(text);
		if (!own.value)
			continue;

		g_autofree char *fetched = fetched_source(tree, &own);
		if (!is_replaced(own.name, settings) && still_holds(tree, &own, change))
			add_entry(cache, own.name, own.type, fetched ? fetched : own.value);
	}

	for (; *settings; settings++) {
		g_auto(Setting) given = setting_parse(*settings);
		if (given.value)
			add_entry(cache, given.name, given.type, given.value);
	}
}

static char *compiler_facts_folder(const BuildTree *tree, const char *folder)
{
	return g_strdup_printf("%s/CMakeFiles/%s.%s.%s", folder,
	                       build_tree_get(tree, "CMAKE_CACHE_MAJOR_VERSION", ""),
	                       build_tree_get(tree, "CMAKE_CACHE_MINOR_VERSION", ""),
	                       build_tree_get(tree, "CMAKE_CACHE_PATCH_VERSION", ""));
}

/* Spares CMake its test builds. */
static void reuse_compiler_facts(GString *cache, const BuildTree *tree, const char *to)
{
	g_autofree char *from = compiler_facts_folder(tree, tree->folder);
	g_autoptr(GDir) listing = g_dir_open(from, 0, NULL);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autoptr(GFile) original = g_file_new_build_filename(from, name, NULL);
		g_autoptr(GFile) copy = g_file_new_build_filename(to, name, NULL);
		if (g_str_has_suffix(name, ".cmake"))
			g_file_copy(original, copy, G_FILE_COPY_NONE, NULL, NULL, NULL, NULL);
	}

	carry_over(cache, tree, "CMAKE_PLATFORM_INFO_INITIALIZED");
	carry_over(cache, tree, "CMAKE_EXECUTABLE_FORMAT");
	carry_over(cache, tree, "CMAKE_UNAME");
}

BuildTree *build_tree_make_sibling(const BuildTree *tree, const char *folder,
                                   const char *const *settings, GError **error)
{
	g_autofree char *facts = compiler_facts_folder(tree, folder);
	files_remove_tree(facts);
	g_mkdir_with_parents(facts, 0777);

	g_autoptr(GString) cache = g_string_new(NULL);
	add_entry(cache, "CMAKE_CACHEFILE_DIR", "INTERNAL", folder);
	static const char *const kept[] = {
		"CMAKE_HOME_DIRECTORY",      "CMAKE_GENERATOR",           "CMAKE_COMMAND",
		"CMAKE_CACHE_MAJOR_VERSION", "CMAKE_CACHE_MINOR_VERSION", "CMAKE_CACHE_PATCH_VERSION"
	};
	for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
		carry_over(cache, tree, kept[i]);

	add_settings(cache, tree, settings);
	if (greatest_change(settings) == CHANGES_NOTHING)
		reuse_compiler_facts(cache, tree, facts);

	g_autofree char *path = g_build_filename(folder, "CMakeCache.txt", NULL);
	if (!g_file_set_contents_full(path, cache->str, -1, G_FILE_SET_CONTENTS_NONE, 0666, error))
		return NULL;
	return build_tree_open(folder, tree->top, error);
}
