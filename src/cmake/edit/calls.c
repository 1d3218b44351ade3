#include "cmake/edit/calls.h"

#include "base/files.h"

struct Scripts {
	SourceTree *tree;
	GHashTable *files; /* path to CmakeFile */
};

Scripts *scripts_open(SourceTree *tree)
{
	Scripts *scripts = g_new(Scripts, 1);
	scripts->tree = tree_ref(tree);
	scripts->files =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cmake_file_free);
	return scripts;
}

void scripts_free(Scripts *scripts)
{
	g_hash_table_unref(scripts->files);
	tree_unref(scripts->tree);
	g_free(scripts);
}

const CmakeFile *scripts_get(Scripts *scripts, const char *path)
{
	CmakeFile *file = g_hash_table_lookup(scripts->files, path);
	if (file)
		return file;

	g_autoptr(GBytes) text = tree_read(scripts->tree, path);
	if (!text)
		return NULL;

	file = cmake_parse(text);
	g_hash_table_insert(scripts->files, g_strdup(path), file);
	return file;
}

bool scripts_find(Scripts *scripts, const Call *call, CallText *written)
{
	if (!call || !call->file)
		return false;
	const CmakeFile *file = scripts_get(scripts, call->file);
	if (!file)
		return false;

	for (unsigned i = 0; i < file->command_count; i++) {
		const CmakeCommand *command = &file->commands[i];
		if (command->line <= call->line && call->line <= command->last_line) {
			*written = (CallText){ call->file, file, command };
			return true;
		}
	}
	return false;
}

/* NAME is passed over, as in wrapper(NAME widget). */
static bool starts_with(const CmakeCommand *command, const char *word)
{
	if (!command->argument_count)
		return false;

	const char *first = command->arguments[0].text;
	if (command->argument_count > 1 && g_str_equal(first, "NAME"))
		first = command->arguments[1].text;
	return g_ascii_strcasecmp(first, word) == 0;
}

GArray *scripts_starting_with(Scripts *scripts, const char *word)
{
	GArray *found = g_array_new(false, false, sizeof(CallText));
	FOR_EACH (const char *, path, tree_files(scripts->tree)) {
		if (!is_cmake_file(path))
			continue;
		g_autoptr(GBytes) text = tree_read(scripts->tree, path);
		if (!text || !strcasestr(g_bytes_get_data(text, NULL), word))
			continue;

		const CmakeFile *file = scripts_get(scripts, path);
		for (unsigned i = 0; i < file->command_count; i++) {
			CallText written = { path, file, &file->commands[i] };
			if (starts_with(written.command, word))
				g_array_append_val(found, written);
		}
	}
	return found;
}

SourceTree *scripts_apply(Scripts *scripts, const GArray *splices)
{
	g_autoptr(GHashTable) touched = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < splices->len; i++)
		g_hash_table_add(touched, (void *)g_array_index(splices, Splice, i).file);

	SourceTree *tree = tree_ref(scripts->tree);
	GHashTableIter files;
	void *path, *value;
	g_hash_table_iter_init(&files, scripts->files);
	while (g_hash_table_iter_next(&files, &path, &value)) {
		const CmakeFile *file = value;
		if (!g_hash_table_contains(touched, file))
			continue;

		g_autoptr(GString) text = splices_apply(splices, file, file->text);
		g_autoptr(SourceTree) earlier = tree;
		tree = tree_edit(earlier, path, text->str, text->len);
	}
	return tree;
}

static StepKind kind_of(const CmakeFile *file, const CmakeCommand *command)
{
	return file->steps[command - file->commands].kind;
}

const CmakeCommand *block_around(const CmakeFile *file, const CmakeCommand *command)
{
	unsigned at = command - file->commands;
	do
		at = file->steps[at].around;
	while (file->steps[at].kind == STEP_BLOCK);
	return at < file->command_count ? &file->commands[at] : NULL;
}

const CmakeCommand *block_end(const CmakeFile *file, const CmakeCommand *opener)
{
	unsigned end = blocks_end(file, opener - file->commands);
	return &file->commands[MIN(end, file->command_count - 1)];
}

static bool is_definition(const CmakeFile *file, const CmakeCommand *command)
{
	return kind_of(file, command) == STEP_FUNCTION || kind_of(file, command) == STEP_MACRO;
}

const CmakeCommand *loop_around(const CallText *written)
{
	const CmakeFile *file = written->file;
	const CmakeCommand *loop = NULL;
	const CmakeCommand *block = block_around(file, written->command);
	while (block && !is_definition(file, block)) {
		if (kind_of(file, block) != STEP_IF)
			loop = block;
		block = block_around(file, block);
	}
	return loop;
}

const CmakeCommand *definition_around(const CallText *written)
{
	const CmakeCommand *block = block_around(written->file, written->command);
	while (block && !is_definition(written->file, block))
		block = block_around(written->file, block);
	return block;
}

char *variable_of(const CmakeArgument *argument)
{
	const char *text = argument->text;
	if (!g_str_has_prefix(text, "${") || !g_str_has_suffix(text, "}"))
		return NULL;
	return g_strndup(text + 2, strlen(text) - 3);
}

bool call_enters_file(const Call *frame)
{
	return g_str_equal(frame->command, "include") || g_str_equal(frame->command, "find_package") ||
	       g_str_equal(frame->command, "add_subdirectory");
}

/* The name is the first argument, or the second after a keyword. A wrapper may put a prefix before
 * it, or take it from a file's name: add_unit_test(codec.cc) makes test_codec. */
static bool names_target(const CmakeCommand *command, const Target *target)
{
	for (unsigned i = 0; i < MIN(command->argument_count, 2); i++) {
		const CmakeArgument *argument = &command->arguments[i];
		if (cmake_is_keyword(argument))
			continue;

		g_autofree char *stem = path_stem(argument->text);
		if (*stem && g_str_has_suffix(target->name, stem))
			return true;
		return g_str_equal(argument->text, target->name);
	}
	return false;
}

bool call_is_for_target(const CallText *written, const Target *target)
{
	if (names_target(written->command, target))
		return true;
	return !definition_around(written) && !loop_around(written);
}

bool call_own_frame(Scripts *scripts, const Call *call, const Target *target, CallText *written)
{
	for (const Call *frame = call; frame && !call_enters_file(frame); frame = frame->caller)
		if (scripts_find(scripts, frame, written) && call_is_for_target(written, target))
			return true;
	return false;
}

int call_argument_of(const CallText *written, const Item *link)
{
	/* Computed arguments can be told apart only where each gives one value. */
	const CmakeCommand *command = written->command;
	const char *const *values = link->call->arguments;
	bool one_value_each = link->call->line == command->line &&
	                      g_strv_length((char **)values) == command->argument_count;

	for (unsigned i = 1; i < command->argument_count; i++) {
		const char *value = one_value_each ? values[i] : command->arguments[i].text;
		if (g_str_equal(value, link->value))
			return (int)i;
	}
	return -1;
}
