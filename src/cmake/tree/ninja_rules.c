/* CMake writes each target's statements for Ninja under a heading:
 *
 *     # Object build statements for STATIC_LIBRARY target net
 *     build cmake_object_order_depends_target_net: phony || cmake_object_order_depends_target_util
 *     build CMakeFiles/net.dir/conn.c.o: C_COMPILER__net ../conn.c
 *       FLAGS = -Wall
 *     build libnet.a: C_STATIC_LIBRARY_LINKER__net CMakeFiles/net.dir/conn.c.o || libutil.a
 *
 * The first statement, and what follows || in the last, name what `net` waits for. Whether such a
 * name is a target's or a generated file's shows only when the whole file has been read. */
#include "cmake/tree/target_files.h"

#include "base/files.h"

#define OBJECTS_HEADING "# Object build statements for "
#define ORDER_PREFIX "cmake_object_order_depends_target_"

typedef struct {
	TargetFiles *target;
	const char *name;
} Awaited;

/* Its names point into `texts`. */
typedef struct {
	const BuildTree *tree;
	GPtrArray *targets;
	GPtrArray *texts;
	GPtrArray *words;     /* of the statement that is being read */
	TargetFiles *current; /* the target whose statements are being read, or NULL */
	GString *flags;       /* where the statement's flags go, or NULL */
	GHashTable *by_name;
	GHashTable *owners; /* the name of an artifact, or a phony name, to its TargetFiles */
	GHashTable *made;   /* the outputs of custom commands */
	GArray *awaited;    /* of Awaited */
} Reader;

static const char *const flag_variables[] = {
	"  DEFINES = ",   "  FLAGS = ",      "  INCLUDES = ",
	"  LINK_PATH = ", "  LINK_FLAGS = ", "  LINK_LIBRARIES = ",
};

static void await_words(Reader *reader, guint first)
{
	for (guint i = first; i < reader->words->len; i++) {
		Awaited awaited = { reader->current, reader->words->pdata[i] };
		g_array_append_val(reader->awaited, awaited);
	}
}

static void take_outputs(Reader *reader, guint count)
{
	TargetFiles *target = reader->current;
	for (guint i = 0; i < count; i++) {
		char *output = reader->words->pdata[i];
		if (g_str_equal(output, "|"))
			return;

		g_hash_table_insert(reader->owners, output, target);
		if (target->artifact)
			g_ptr_array_add(target->companions, rules_path(reader->tree, output));
		else
			target->artifact = rules_path(reader->tree, output);
	}
}

static void read_link(Reader *reader, guint rule)
{
	take_outputs(reader, rule);
	reader->flags = reader->current->link_flags;
	for (guint i = rule + 1; i < reader->words->len; i++) {
		const char *input = reader->words->pdata[i];
		if (g_str_equal(input, "||")) {
			await_words(reader, i + 1);
			return;
		}
		target_files_add_link_input(reader->current, input);
	}
}

/* A phony name stands for the target if it is its own, as in "net/docs" or "net/docs:Debug", or is
 * the one for what has to be there before its objects are compiled. */
static void read_phony(Reader *reader, guint rule)
{
	char *output = reader->words->pdata[0];
	g_autofree char *name = g_strndup(path_name(output), strcspn(path_name(output), ":"));
	bool is_own = g_str_equal(name, reader->current->name) && !strstr(output, "CMakeFiles/");
	if (!is_own && !g_str_has_prefix(output, ORDER_PREFIX))
		return;

	g_hash_table_insert(reader->owners, output, reader->current);
	await_words(reader, rule + 1);
}

/* "OUTPUT...: RULE INPUT... | MORE... || ORDER..." */
static void read_statement(Reader *reader, char *statement)
{
	GPtrArray *words = reader->words;
	guint rule = rules_split(statement, '$', words);
	reader->flags = NULL;
	if (!rule || rule >= words->len)
		return;

	const char *name = words->pdata[rule];
	if (g_str_equal(name, "CUSTOM_COMMAND")) {
		for (guint i = 0; i < rule; i++)
			g_hash_table_add(reader->made, words->pdata[i]);
		return;
	}

	TargetFiles *target = reader->current;
	if (!target)
		return;

	if (strstr(name, "_COMPILER__") && rule + 1 < words->len) {
		target_files_add_object(target, reader->tree, words->pdata[0], words->pdata[rule + 1]);
		reader->flags = target->compile_flags;
	} else if (strstr(name, "_LINKER__") && !strstr(name, "_DEVICE_LINKER__")) {
		read_link(reader, rule);
	} else if (g_str_has_prefix(name, "CMAKE_SYMLINK_")) {
		take_outputs(reader, rule);
	} else if (g_str_equal(name, "phony")) {
		read_phony(reader, rule);
	}
}

/* Most objects of a target have the same flags, which are kept once. */
static void read_variable(const Reader *reader, const char *line)
{
	for (size_t i = 0; i < G_N_ELEMENTS(flag_variables); i++) {
		if (!g_str_has_prefix(line, flag_variables[i]))
			continue;

		g_autofree char *whole = g_strconcat(line, "\n", NULL);
		if (!strstr(reader->flags->str, whole))
			g_string_append(reader->flags, whole);
	}
}

static bool is_heading(const char *line)
{
	return g_str_has_prefix(line, OBJECTS_HEADING) || g_str_has_prefix(line, "# Object library ") ||
	       g_str_has_prefix(line, "# Utility command for ");
}

static void start_target(Reader *reader, const char *heading)
{
	TargetType type = TARGET_UTILITY;
	if (g_str_has_prefix(heading, OBJECTS_HEADING)) {
		const char *type_name = heading + strlen(OBJECTS_HEADING);
		for (TargetType known = 0; known < TARGET_INTERFACE; known++)
			if (g_str_has_prefix(type_name, target_type_name(known)))
				type = known;
	}

	/* With several configurations, one target has headings in two files. */
	const char *name = strrchr(heading, ' ') + 1;
	reader->current = g_hash_table_lookup(reader->by_name, name);
	if (!reader->current) {
		reader->current = target_files_add(reader->targets, name, type);
		g_hash_table_insert(reader->by_name, reader->current->name, reader->current);
	}
}

static bool read_file(Reader *reader, const char *name, GError **error)
{
	g_autofree char *path = rules_path(reader->tree, name);
	char *text;
	if (!g_file_get_contents(path, &text, NULL, error))
		return false;
	g_ptr_array_add(reader->texts, text);

	reader->current = NULL;
	for (char *rest = text; rest;) {
		char *line = strsep(&rest, "\n");
		if (*line == ' ' && reader->flags)
			read_variable(reader, line);
		else if (g_str_has_prefix(line, "build "))
			read_statement(reader, line + strlen("build "));
		else if (is_heading(line))
			start_target(reader, line);
		else if (g_str_has_prefix(line, "# Target aliases"))
			reader->current = NULL;
	}
	return true;
}

static void sort_out_awaited(const Reader *reader)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < reader->awaited->len; i++) {
		const Awaited *awaited = &g_array_index(reader->awaited, Awaited, i);
		TargetFiles *target = awaited->target;
		if (i > 0 && target != awaited[-1].target)
			g_hash_table_remove_all(seen);

		TargetFiles *owner = g_hash_table_lookup(reader->owners, awaited->name);
		if (owner && owner != target && g_hash_table_add(seen, owner))
			g_ptr_array_add(target->needs, owner);
		else if (!owner && g_hash_table_contains(reader->made, awaited->name))
			g_ptr_array_add(target->generated, rules_path(reader->tree, awaited->name));
	}
}

static bool read_files(Reader *reader, const char *configuration, GError **error)
{
	if (!reader->tree->multi_config)
		return read_file(reader, "build.ninja", error);

	g_autofree char *own = g_strdup_printf("CMakeFiles/impl-%s.ninja", configuration);
	return read_file(reader, own, error) && read_file(reader, "CMakeFiles/common.ninja", error);
}

bool ninja_rules_read(const BuildTree *tree, const char *configuration, GPtrArray *targets,
                      GError **error)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) words = g_ptr_array_new();
	g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) made = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) awaited = g_array_new(false, false, sizeof(Awaited));
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	Reader reader = {
		tree,         targets,           texts, words, .by_name = by_name, .owners = owners,
		.made = made, .awaited = awaited
	};
	if (!read_files(&reader, configuration, error))
		return false;

	sort_out_awaited(&reader);
	return true;
}

char *ninja_rules_main_file(const BuildTree *tree)
{
	return rules_path(tree, tree->multi_config ? "CMakeFiles/common.ninja" : "build.ninja");
}

GPtrArray *ninja_rules_cmake_inputs(const BuildTree *tree)
{
	GPtrArray *inputs = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *path = ninja_rules_main_file(tree);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return inputs;

	char *statement = strstr(text, ": RERUN_CMAKE ");
	if (!statement)
		return inputs;

	g_autoptr(GPtrArray) words = g_ptr_array_new();
	statement += strlen(": RERUN_CMAKE ");
	rules_split(strsep(&statement, "\n"), '$', words);
	FOR_EACH (const char *, word, words)
		if (!g_str_equal(word, "|"))
			g_ptr_array_add(inputs, rules_path(tree, word));
	return inputs;
}
