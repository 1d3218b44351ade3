/* What has to hold for a command to run, as a list of texts that an if() would take.
 *
 *     if(NOT WITH_NET)
 *       return()
 *     endif()
 *     if(WIN32)
 *     elseif(WITH_TLS AND OPENSSL_FOUND)
 *       add_library(tls tls.c)
 *
 * `tls` has four conditions: NOT WIN32, WITH_TLS, OPENSSL_FOUND and WITH_NET. To these come those
 * of the calls that led here, up through add_subdirectory() to the project's top. */
#include "cmake/edit/conditions.h"

#include "base/diff.h"
#include "base/files.h"
#include "git/patch.h"

#define MAX_FRAMES 256

static void free_condition(void *data)
{
	g_free(((Condition *)data)->text);
	g_free(data);
}

GPtrArray *conditions_new(void)
{
	return g_ptr_array_new_with_free_func(free_condition);
}

bool conditions_have(const GPtrArray *conditions, const char *text)
{
	FOR_EACH (const Condition *, condition, conditions)
		if (g_str_equal(condition->text, text))
			return true;
	return false;
}

void conditions_add(GPtrArray *conditions, const char *text, bool in_function)
{
	if (!*text || conditions_have(conditions, text))
		return;

	Condition *condition = g_new(Condition, 1);
	*condition = (Condition){ g_strdup(text), in_function };
	g_ptr_array_add(conditions, condition);
}

void conditions_add_all(GPtrArray *conditions, const GPtrArray *more)
{
	FOR_EACH (const Condition *, condition, more)
		conditions_add(conditions, condition->text, condition->in_function);
}

void conditions_remove(GPtrArray *conditions, const GPtrArray *implied)
{
	for (guint i = conditions->len; i-- > 0;)
		if (conditions_have(implied, ((const Condition *)conditions->pdata[i])->text))
			g_ptr_array_remove_index(conditions, i);
}

char *conditions_join(const GPtrArray *conditions)
{
	GString *text = g_string_new(NULL);
	FOR_EACH (const Condition *, condition, conditions) {
		if (text->len)
			g_string_append(text, " AND ");

		if (conditions->len > 1 && strstr(condition->text, " OR "))
			g_string_append_printf(text, "(%s)", condition->text);
		else
			g_string_append(text, condition->text);
	}
	return g_string_free(text, false);
}

CmakeFile *condition_parse(const char *text)
{
	char *command = g_strdup_printf("if(%s)\n", text);
	g_autoptr(GBytes) bytes = g_bytes_new_take(command, strlen(command));
	return cmake_parse(bytes);
}

static bool is_word(const CmakeArgument *argument, const char *word)
{
	return argument->form == ARGUMENT_UNQUOTED && g_str_equal(argument->text, word);
}

/* Arguments as they are written, on one line. */
static char *text_between(const CmakeFile *file, const CmakeCommand *command, unsigned first,
                          unsigned end)
{
	const char *source = g_bytes_get_data(file->text, NULL);
	GString *text = g_string_new(NULL);
	for (unsigned i = first; i < end; i++) {
		const CmakeArgument *argument = &command->arguments[i];
		if (i > first && !is_word(argument, ")") && !is_word(argument - 1, "("))
			g_string_append_c(text, ' ');
		g_string_append_len(text, source + argument->start,
		                    (gssize)(argument->end - argument->start));
	}
	return g_string_free(text, false);
}

/* The first `word` outside parentheses, from `first` on; the argument count if there is none. */
static unsigned find_operator(const CmakeCommand *command, unsigned first, const char *word)
{
	int depth = 0;
	for (unsigned i = first; i < command->argument_count; i++) {
		const CmakeArgument *argument = &command->arguments[i];
		depth += is_word(argument, "(") - is_word(argument, ")");
		if (depth == 0 && is_word(argument, word))
			return i;
	}
	return command->argument_count;
}

/* "A AND B" is two conditions, so that one of them can be found to be implied. */
static void add_branch(GPtrArray *conditions, const CmakeFile *file, const CmakeCommand *branch,
                       bool in_function)
{
	unsigned count = branch->argument_count;
	bool has_or = find_operator(branch, 0, "OR") < count;
	for (unsigned first = 0; first < count;) {
		unsigned end = has_or ? count : find_operator(branch, first, "AND");
		g_autofree char *text = text_between(file, branch, first, end);
		conditions_add(conditions, text, in_function);
		first = end + 1;
	}
}

char *condition_opposite(const char *text)
{
	if (strstr(text, " AND ") || strstr(text, " OR "))
		return g_strdup_printf("NOT (%s)", text);
	if (g_str_has_prefix(text, "NOT "))
		return g_strdup(text + strlen("NOT "));
	return g_strconcat("NOT ", text, NULL);
}

static void add_opposite(GPtrArray *conditions, const char *text, bool in_function)
{
	g_autofree char *opposite = condition_opposite(text);
	conditions_add(conditions, opposite, in_function);
}

/* Whether each compares the same thing with a constant, so that they cannot both hold. */
static bool exclude_each_other(const CmakeCommand *one, const CmakeCommand *other)
{
	return one->argument_count == 3 && other->argument_count == 3 &&
	       is_word(&one->arguments[1], "STREQUAL") && is_word(&other->arguments[1], "STREQUAL") &&
	       g_str_equal(one->arguments[0].text, other->arguments[0].text) &&
	       !strchr(one->arguments[2].text, '$') && !strchr(other->arguments[2].text, '$');
}

/* The branch that holds `command` was taken, and those before it were not. */
static void add_block(GPtrArray *conditions, const CallText *written, const CmakeCommand *opener,
                      bool in_function)
{
	const CmakeFile *file = written->file;
	unsigned at = written->command - file->commands;
	unsigned taken = opener - file->commands;
	while (file->steps[taken].next < at)
		taken = file->steps[taken].next;

	for (unsigned branch = opener - file->commands; branch != taken;
	     branch = file->steps[branch].next) {
		const CmakeCommand *passed = &file->commands[branch];
		g_autofree char *text = text_between(file, passed, 0, passed->argument_count);
		if (!exclude_each_other(passed, &file->commands[taken]))
			add_opposite(conditions, text, in_function);
	}

	if (file->steps[taken].kind != STEP_ELSE)
		add_branch(conditions, file, &file->commands[taken], in_function);
}

/* The outermost block comes first. */
static void add_blocks(GPtrArray *conditions, const CallText *written)
{
	const CmakeCommand *definition = definition_around(written);
	g_autoptr(GPtrArray) blocks = g_ptr_array_new();
	const CmakeCommand *block = block_around(written->file, written->command);
	for (; block != definition; block = block_around(written->file, block))
		if (g_str_equal(block->name, "if"))
			g_ptr_array_insert(blocks, 0, (CmakeCommand *)block);

	FOR_EACH (const CmakeCommand *, opener, blocks)
		add_block(conditions, written, opener, definition != NULL);
}

void conditions_add_at(GPtrArray *conditions, const CallText *written)
{
	add_blocks(conditions, written);

	const CmakeCommand *definition = definition_around(written);
	const CmakeCommand *first = definition ? definition : written->file->commands;
	for (const CmakeCommand *earlier = first; earlier < written->command; earlier++) {
		CallText way_out = { written->path, written->file, earlier };
		if (!g_str_equal(earlier->name, "return") || definition_around(&way_out) != definition)
			continue;

		g_autoptr(GPtrArray) leaves_if = conditions_new();
		add_blocks(leaves_if, &way_out);
		conditions_remove(leaves_if, conditions);
		g_autofree char *text = conditions_join(leaves_if);
		if (*text)
			add_opposite(conditions, text, definition != NULL);
	}
}

GPtrArray *conditions_of_call(Scripts *scripts, const Project *project, const Call *call)
{
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	for (; call && frames->len < MAX_FRAMES; call = project_outer_call(project, call))
		g_ptr_array_insert(frames, 0, (Call *)call);

	GPtrArray *conditions = conditions_new();
	FOR_EACH (const Call *, frame, frames) {
		CallText written;
		if (scripts_find(scripts, frame, &written))
			conditions_add_at(conditions, &written);
	}
	return conditions;
}

ConditionReader *condition_reader_new(SourceTree *tree, const Project *project)
{
	ConditionReader *reader = g_new(ConditionReader, 1);
	*reader = (ConditionReader){ tree, project, scripts_open(tree), NULL };
	return reader;
}

void condition_reader_free(ConditionReader *reader)
{
	g_clear_pointer(&reader->assignments, g_hash_table_unref);
	scripts_free(reader->scripts);
	g_free(reader);
}

GPtrArray *conditions_around(ConditionReader *reader, const Call *call)
{
	return conditions_of_call(reader->scripts, reader->project, call);
}

static bool names_file(const CmakeCommand *command, const char *name)
{
	for (unsigned i = 0; i < command->argument_count; i++)
		if (g_str_equal(path_name(command->arguments[i].text), name))
			return true;
	return false;
}

/* The source may have gone into a list under a condition, long before a target took the list. */
GPtrArray *conditions_around_source(ConditionReader *reader, const Item *source)
{
	GPtrArray *conditions = conditions_around(reader, source->call);
	for (const Call *frame = source->call; frame; frame = frame->caller) {
		const CmakeFile *file = scripts_get(reader->scripts, frame->file);
		for (unsigned i = 0; file && i < file->command_count; i++)
			if (names_file(&file->commands[i], path_name(source->value)))
				conditions_add_at(conditions, &(CallText){ frame->file, file, &file->commands[i] });
	}
	return conditions;
}

static void add_all_branches(GPtrArray *conditions, const CmakeFile *file)
{
	for (unsigned i = 0; file && i < file->command_count; i++)
		if (file->steps[i].kind == STEP_IF || file->steps[i].kind == STEP_ELSEIF)
			add_branch(conditions, file, &file->commands[i], false);
}

/* Appends what only `one` of two versions of a file asks. */
static void add_own_branches(GPtrArray *conditions, const CmakeFile *one, const CmakeFile *other)
{
	g_autoptr(GPtrArray) own = conditions_new();
	g_autoptr(GPtrArray) others = conditions_new();
	add_all_branches(own, one);
	add_all_branches(others, other);
	conditions_remove(own, others);
	FOR_EACH (const Condition *, condition, own)
		conditions_add(conditions, condition->text, false);
}

static void add_around_lines(GPtrArray *conditions, Scripts *scripts, const char *path,
                             unsigned first, const GString *lines)
{
	unsigned end = first;
	for (const char *at = lines->str; (at = strchr(at, '\n')); at++)
		end++;

	const CmakeFile *file = scripts_get(scripts, path);
	for (unsigned i = 0; file && i < file->command_count; i++)
		if (file->commands[i].line < end && file->commands[i].last_line >= first)
			add_blocks(conditions, &(CallText){ path, file, &file->commands[i] });
}

GPtrArray *conditions_changed(ConditionReader *reader, SourceTree *before, bool around_additions)
{
	GPtrArray *conditions = conditions_new();
	g_autoptr(Scripts) old_scripts = scripts_open(before);
	g_autofree char *patch = patch_between(before, reader->tree);
	g_autoptr(GPtrArray) changes = diff_changes(patch);

	const char *compared = NULL;
	FOR_EACH (const DiffChange *, change, changes) {
		const char *path = change->file;
		if (!is_cmake_file(path))
			continue;

		if (g_strcmp0(compared, path) != 0) {
			const CmakeFile *old = scripts_get(old_scripts, path);
			const CmakeFile *new = scripts_get(reader->scripts, path);
			add_own_branches(conditions, old, new);
			add_own_branches(conditions, new, old);
			compared = path;
		}

		if (!change->added->len)
			add_around_lines(conditions, old_scripts, path, change->old_line, change->removed);
		else if (around_additions)
			add_around_lines(conditions, reader->scripts, path, change->new_line, change->added);
	}
	return conditions;
}
