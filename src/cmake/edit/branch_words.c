/* What a branch that did not run would have added is in no model, but it is in the text.
 *
 *     if(REMOTE_LOG)
 *       target_link_libraries(logging PRIVATE wire)
 *     endif()
 *
 * The word `wire`, with the subject `logging`, tells the gates that REMOTE_LOG is worth a look. */
#include "base/text.h"
#include "cmake/edit/conditions.h"

#define MAX_FRAMES 256

static void free_word(void *data)
{
	BranchWord *word = data;
	g_free(word->condition);
	g_free(word->opposite.text);
	g_free(word);
}

static void add_scripts_around(GPtrArray *paths, const Project *project, const Call *call)
{
	for (unsigned depth = 0; call && depth < MAX_FRAMES; depth++) {
		strings_add_once(paths, call->file);
		call = project_outer_call(project, call);
	}
}

static void add_word(GPtrArray *words, const CallText *written, const char *text,
                     const GPtrArray *implied)
{
	g_autoptr(GPtrArray) conditions = conditions_new();
	conditions_add_at(conditions, written);
	conditions_remove(conditions, implied);
	if (!conditions->len)
		return;

	BranchWord *word = g_new(BranchWord, 1);
	char *condition = conditions_join(conditions);
	*word = (BranchWord){
		.text = text,
		.command = written->command->name,
		.subject = written->command->arguments[0].text,
		.script = written->path,
		.line = written->command->line,
		.condition = condition,
		.opposite = { condition_opposite(condition), definition_around(written) != NULL },
	};
	g_ptr_array_add(words, word);
}

/* Whether the command may give a target its links or its sources, as any wrapper may. */
static bool may_fill_target(const CmakeCommand *command)
{
	return !name_among(command->name, "if elseif message option install export add_test "
	                                  "set_target_properties set_source_files_properties");
}

GPtrArray *branch_words_find(ConditionReader *reader, const GPtrArray *targets, const Target *user,
                             WordTest *is_wanted, const void *data)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	FOR_EACH (const Target *, target, targets)
		add_scripts_around(paths, reader->project, target->call);

	GPtrArray *words = g_ptr_array_new_with_free_func(free_word);
	g_autoptr(GPtrArray) implied = conditions_around(reader, user->call);
	FOR_EACH (const char *, path, paths) {
		const CmakeFile *file = scripts_get(reader->scripts, path);
		for (unsigned i = 0; file && i < file->command_count; i++) {
			const CmakeCommand *command = &file->commands[i];
			if (!may_fill_target(command))
				continue;

			for (unsigned at = 1; at < command->argument_count; at++)
				if (is_wanted(command->arguments[at].text, data))
					add_word(words, &(CallText){ path, file, command }, command->arguments[at].text,
					         implied);
		}
	}
	return words;
}
