/* Small changes to CMake text in the layout of what stands around them. Each is a Splice whose
 * file is the CmakeFile. A NUL must follow the parsed text, as it does one from a SourceTree. */
#pragma once

#include "base/splice.h"
#include "cmake/syntax/parser.h"

/* Some arguments of one command, from `first` to just before `end`. */
typedef struct {
	const CmakeFile *file;
	const CmakeCommand *command;
	unsigned first, end;
} ArgumentList;

/* Whether an argument looks like a keyword, such as DEPS or PRIVATE. */
bool cmake_is_keyword(const CmakeArgument *argument);
/* The run of values around argument `at`, up to the keywords on both sides. */
ArgumentList cmake_list_around(const CmakeFile *file, const CmakeCommand *command, unsigned at);
/* The values after `keyword`; false if the command does not have it. */
bool cmake_list_after(const CmakeFile *file, const CmakeCommand *command, const char *keyword,
                      ArgumentList *list);

/* Adds `items` at their place in a sorted list, else at its end. */
void cmake_add_items(GArray *splices, const ArgumentList *list, const GPtrArray *items);
/* Adds `item` right after argument `at` of `list`. */
void cmake_add_item_after(GArray *splices, const ArgumentList *list, unsigned at, const char *item);
/* Adds `items` inside argument `at`, as in "a;b". */
void cmake_join_items(GArray *splices, const ArgumentList *list, unsigned at,
                      const GPtrArray *items);
/* Ends the command with `keyword` and `items`. */
void cmake_add_keyword(GArray *splices, const CmakeFile *file, const CmakeCommand *command,
                       const char *keyword, const GPtrArray *items);
/* Adds the line `name(arguments)` after or before `neighbour`. */
void cmake_add_command(GArray *splices, const CmakeFile *file, const CmakeCommand *neighbour,
                       bool before, const char *name, const char *arguments);
/* Adds a line for each of `commands`, such as "name(arguments)", after `neighbour`. With a
 * `condition`, a new if() stands around them. */
void cmake_add_commands(GArray *splices, const CmakeFile *file, const CmakeCommand *neighbour,
                        const char *condition, const GPtrArray *commands);
void cmake_replace_argument(GArray *splices, const CmakeFile *file, const CmakeArgument *argument,
                            const char *text);
void cmake_remove_argument(GArray *splices, const CmakeFile *file, const CmakeArgument *argument);
