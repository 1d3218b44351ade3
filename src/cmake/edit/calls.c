#include "cmake/edit/calls.h"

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
	g_autoptr(GBytes) text = file ? NULL : tree_read(scripts->tree, path);
	if (text) {
		file = cmake_parse(text);
		g_hash_table_insert(scripts->files, g_strdup(path), file);
	}
	return file;
}

bool scripts_find(Scripts *scripts, const Call *call, CallText *written)
{
	const CmakeFile *file = call && call->file ? scripts_get(scripts, call->file) : NULL;
	for (unsigned i = 0; file && i < file->command_count; i++) {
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
	unsigned at = command->argument_count > 1 && g_str_equal(command->arguments[0].text, "NAME");
	return command->argument_count && g_ascii_strcasecmp(command->arguments[at].text, word) == 0;
}

GArray *scripts_starting_with(Scripts *scripts, const char *word)
{
	GArray *found = g_array_new(false, false, sizeof(CallText));
	FOR_EACH (const char *, path, tree_files(scripts->tree)) {
		g_autoptr(GBytes) text = is_cmake_file(path) ? tree_read(scripts->tree, path) : NULL;
		if (!text || !strcasestr(g_bytes_get_data(text, NULL), word))
			continue;
		const CmakeFile *file = scripts_get(scripts, path);
		for (unsigned i = 0; i < file->command_count; i++)
			if (starts_with(&file->commands[i], word))
				g_array_append_vals(found, &(CallText){ path, file, &file->commands[i] }, 1);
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
	void *path, *file;
	g_hash_table_iter_init(&files, scripts->files);
	while (g_hash_table_iter_next(&files, &path, &file)) {
		if (!g_hash_table_contains(touched, file))
			continue;
		g_autoptr(GString) text = splices_apply(splices, file, ((const CmakeFile *)file)->text);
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
	const CmakeCommand *loop = NULL, *block = written->command;
	while ((block = block_around(written->file, block)) && !is_definition(written->file, block))
		if (kind_of(written->file, block) != STEP_IF)
			loop = block;
	return loop;
}

const CmakeCommand *definition_around(const CallText *written)
{
	const CmakeCommand *block = written->command;
	while ((block = block_around(written->file, block)) && !is_definition(written->file, block))
		continue;
	return block;
}

char *variable_of(const CmakeArgument *argument)
{
	const char *text = argument->text;
	if (!g_str_has_prefix(text, "${") || !g_str_has_suffix(text, "}"))
		return NULL;
	return g_strndup(text + 2, strlen(text) - 3);
}
