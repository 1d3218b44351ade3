/* CMake's text: the offsets that an editor relies on must be in order and inside the text. */
#include "cmake/syntax/parser.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) text = g_bytes_new(data, size);
	g_autoptr(CmakeFile) file = cmake_parse(text);
	size_t reached = 0;
	for (unsigned i = 0; i < file->command_count; i++) {
		const CmakeCommand *command = &file->commands[i];
		g_assert_true(reached <= command->start);
		reached = command->start;
		for (unsigned j = 0; j < command->argument_count; j++) {
			const CmakeArgument *argument = &command->arguments[j];
			g_assert_true(reached <= argument->start && argument->start < argument->end);
			g_assert_true(strlen(argument->text) <= argument->end - argument->start);
			reached = argument->end;
		}
		g_assert_true(reached < command->end && command->end <= size);
		g_assert_true(data[command->end - 1] == ')');
		reached = command->end;
	}
	return 0;
}
