#include "cmake/tree/effects.h"

#include "base/files.h"
#include "base/text.h"
#include "project/value.h"

/* One command of the trace. */
typedef struct {
	Effects *effects;
	Trace *trace;
	const BuildTree *tree;
} Command;

static void free_glob(void *data)
{
	Glob *glob = data;
	g_free(glob->pattern);
	g_free(glob);
}

static GHashTable *new_set(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

Effects *effects_new(void)
{
	Effects *effects = g_new(Effects, 1);
	*effects = (Effects){
		.written = new_set(),
		.external = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
		                                  (GDestroyNotify)g_ptr_array_unref),
		.tests = new_set(),
		.excluded = new_set(),
		.globs = g_ptr_array_new_with_free_func(free_glob),
		.file_words = g_string_new(NULL),
	};
	return effects;
}

void effects_free(Effects *effects)
{
	g_hash_table_unref(effects->written);
	g_hash_table_unref(effects->external);
	g_hash_table_unref(effects->tests);
	g_hash_table_unref(effects->excluded);
	g_ptr_array_unref(effects->globs);
	g_string_free(effects->file_words, true);
	g_free(effects);
}

static const char *const *arguments_of(const Command *command)
{
	return trace_call(command->trace)->arguments;
}

/* NULL if the keyword is not there, or is the last word. */
static const char *value_after(const char *const *words, const char *keyword)
{
	for (; *words; words++)
		if (g_str_equal(*words, keyword))
			return words[1];
	return NULL;
}

/* A relative path stays so, since the trace does not show the folder that it starts from. */
static void add_written(const Command *command, const char *path)
{
	if (!path || !*path)
		return;

	g_autofree char *tidy = g_canonicalize_filename(path, "/");
	const char *kept = g_path_is_absolute(path) ? tidy : tidy + 1;
	if (!g_str_equal(kept, command->tree->folder))
		g_hash_table_add(command->effects->written, g_strdup(kept));
}

static void add_written_into(const Command *command, const char *folder, const char *input)
{
	g_autofree char *path = g_build_filename(folder, path_name(input), NULL);
	add_written(command, path);
}

static const char *const *keep_file_words(const Command *command)
{
	const char *const *words = trace_words(command->trace);
	for (const char *const *word = words; *word; word++)
		g_string_append_printf(command->effects->file_words, "%s\n", *word);
	return words;
}

static void note_configure_file(const Command *command)
{
	const char *const *words = keep_file_words(command);
	if (!words[0] || !words[1])
		return;

	bool is_folder = g_path_is_absolute(words[1]) && g_file_test(words[1], G_FILE_TEST_IS_DIR);
	if (is_folder)
		add_written_into(command, words[1], words[0]);
	else
		add_written(command, words[1]);
}

static void note_execute_process(const Command *command)
{
	add_written(command, value_after(keep_file_words(command), "OUTPUT_FILE"));
}

static void note_copy(const Command *command)
{
	const char *const *words = arguments_of(command);
	const char *folder = value_after(words, "DESTINATION");
	if (!folder)
		return;

	for (words++; !g_str_equal(*words, "DESTINATION"); words++)
		add_written_into(command, folder, *words);
}

static void add_glob(const Command *command, const char *pattern, bool recursive)
{
	Glob *glob = g_new(Glob, 1);
	*glob = (Glob){ g_canonicalize_filename(pattern, trace_folder(command->trace)), recursive,
		            trace_call(command->trace) };
	g_ptr_array_add(command->effects->globs, glob);
}

static void note_glob(const Command *command, bool recursive)
{
	const Call *call = trace_call(command->trace);
	if (g_strv_contains(call->arguments, "CONFIGURE_DEPENDS")) {
		command->effects->has_watched_glob = true;
		return;
	}
	if (!call->arguments[1])
		return;

	for (const char *const *word = call->arguments + 2; *word; word++)
		if (strpbrk(*word, "*?["))
			add_glob(command, *word, recursive);
}

static void note_source_folder(const Command *command)
{
	const Call *call = trace_call(command->trace);
	g_autofree char *pattern = g_build_filename(call->arguments[0], "*", NULL);
	add_glob(command, pattern, false);
}

static void note_file(const Command *command)
{
	const char *const *words = keep_file_words(command);
	if (!words[0] || !words[1])
		return;

	const char *mode = words[0];
	if (name_among(mode, "WRITE APPEND TOUCH"))
		add_written(command, words[1]);
	else if (name_among(mode, "COPY_FILE RENAME CREATE_LINK DOWNLOAD"))
		add_written(command, words[2]);
	else if (name_among(mode, "GENERATE CONFIGURE"))
		add_written(command, value_after(words, "OUTPUT"));
	else if (name_among(mode, "COPY INSTALL"))
		note_copy(command);
	else if (name_among(mode, "GLOB GLOB_RECURSE"))
		note_glob(command, g_str_equal(mode, "GLOB_RECURSE"));
}

static void add_external_folder(const Command *command, const char *path, const char *project)
{
	g_autofree char *folder = g_canonicalize_filename(path, "/");
	const char *inside = path_below(command->tree->folder, folder);
	if (!inside || !*inside)
		return;

	GPtrArray *projects = g_hash_table_lookup(command->effects->external, folder);
	if (!projects) {
		projects = g_ptr_array_new();
		g_hash_table_insert(command->effects->external, g_steal_pointer(&folder), projects);
	}
	strings_add_once(projects, project);
}

/* It declares no outputs, but names its folders: "PREFIX dir", "-DCMAKE_INSTALL_PREFIX=dir". */
static void note_external_project(const Command *command)
{
	const char *const *words = arguments_of(command);
	for (const char *const *word = words; *word; word++) {
		const char *path = strstr(*word, command->tree->folder);
		if (path)
			add_external_folder(command, path, words[0]);
	}
}

/* Where it was given no PREFIX, it makes the folders of its own in this property. */
static void note_external_property(const Command *command)
{
	const char *const *words = arguments_of(command);
	const char *target = value_after(words, "TARGET");
	static const char *const properties[] = { "_EP_SOURCE_DIR", "_EP_BINARY_DIR",
		                                      "_EP_INSTALL_DIR" };
	for (size_t i = 0; target && i < G_N_ELEMENTS(properties); i++)
		if (value_after(words, properties[i]))
			add_external_folder(command, value_after(words, properties[i]), target);
}

static void note_test(const Command *command)
{
	const char *const *words = arguments_of(command);
	const char *name = g_strcmp0(words[0], "NAME") == 0 ? words[1] : words[0];
	if (name)
		g_hash_table_add(command->effects->tests, g_strdup(name));
}

static void note_test_properties(const Command *command)
{
	const char *const *words = arguments_of(command);
	const char *disabled = value_after(words, "DISABLED");
	if (!disabled || !value_is_on(disabled))
		return;

	for (; *words && !name_among(*words, "PROPERTIES PROPERTY"); words++)
		g_hash_table_remove(command->effects->tests, *words);
}

static void note_target(const Command *command)
{
	if (trace_mentions(command->trace, "EXCLUDE_FROM_ALL"))
		g_hash_table_add(command->effects->excluded, g_strdup(arguments_of(command)[0]));
}

static void note_folder(const Command *command)
{
	if (!trace_mentions(command->trace, "EXCLUDE_FROM_ALL"))
		return;

	char *folder = build_tree_model_path(command->tree, trace_folder(command->trace),
	                                     arguments_of(command)[0]);
	g_hash_table_add(command->effects->excluded, folder);
}

static void note_target_properties(const Command *command)
{
	if (!trace_mentions(command->trace, "EXCLUDE_FROM_ALL"))
		return;

	const char *const *words = arguments_of(command);
	if (value_is_off(value_after(words, "EXCLUDE_FROM_ALL")))
		return;
	for (; *words && !name_among(*words, "PROPERTIES PROPERTY"); words++)
		g_hash_table_add(command->effects->excluded, g_strdup(*words));
}

static void note_property(const Command *command)
{
	if (trace_mentions(command->trace, "[\"TEST\""))
		note_test_properties(command);
	else if (trace_mentions(command->trace, "_DIR\"") && trace_mentions(command->trace, "\"_EP_"))
		note_external_property(command);
	else
		note_target_properties(command);
}

static const struct {
	const char *name;
	void (*note)(const Command *command);
} commands[] = {
	{ "configure_file", note_configure_file },
	{ "execute_process", note_execute_process },
	{ "file", note_file },
	{ "aux_source_directory", note_source_folder },
	{ "externalproject_add", note_external_project },
	{ "add_test", note_test },
	{ "gtest_discover_tests", note_test },
	{ "catch_discover_tests", note_test },
	{ "set_tests_properties", note_test_properties },
	{ "add_executable", note_target },
	{ "add_library", note_target },
	{ "add_subdirectory", note_folder },
	{ "set_target_properties", note_target_properties },
	{ "set_property", note_property },
};

void effects_note(Effects *effects, Trace *trace, const BuildTree *tree)
{
	Command command = { effects, trace, tree };
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (g_str_equal(trace_command(trace), commands[i].name))
			commands[i].note(&command);
}

bool effects_wrote(const Effects *effects, const char *path)
{
	g_autofree char *start = g_strdup(path);
	for (char *slash; (slash = strrchr(start, '/')); *slash = '\0') {
		if (g_hash_table_contains(effects->written, start))
			return true;

		/* A command may have spelled only the end of the path. */
		for (const char *end = start; (end = strchr(end, '/'));)
			if (g_hash_table_contains(effects->written, ++end))
				return true;
	}
	return false;
}
