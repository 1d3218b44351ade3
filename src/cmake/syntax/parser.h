/* CMake's text as commands and arguments. Byte offsets point back into the text, so an editor can
 * change one word and keep everything else. */
#pragma once

#include "base/base.h"

typedef enum {
	ARGUMENT_UNQUOTED, /* a nested parenthesis is one of these too */
	ARGUMENT_QUOTED,
	ARGUMENT_BRACKET,
} ArgumentForm;

typedef struct {
	ArgumentForm form;
	const char *text;  /* without quotes or brackets; escapes and ${...} are as written */
	size_t start, end; /* with them */
	unsigned line;
} CmakeArgument;

typedef struct {
	const char *name;  /* in lower case */
	size_t start, end; /* from the name to just past the closing parenthesis */
	unsigned line, last_line;
	const CmakeArgument *arguments;
	unsigned argument_count;
} CmakeCommand;

typedef struct BlockStep BlockStep; /* see blocks.h */

typedef struct {
	GBytes *text;
	CmakeCommand *commands;
	unsigned command_count;
	BlockStep *steps;    /* one for each command, and a STEP_END after them */
	const char *problem; /* the first syntax error, with its line; parsing goes on after it */
	GStringChunk *strings;
	GArray *arguments;
} CmakeFile;

/* Never fails. Keeps a reference to `text`. */
CmakeFile *cmake_parse(GBytes *text);
void cmake_file_free(CmakeFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CmakeFile, cmake_file_free)
