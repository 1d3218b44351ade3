/* How the commands of a file nest: if() with its branches, loops, functions and macros. */
#pragma once

#include "cmake/syntax/parser.h"

typedef enum {
	STEP_COMMAND,
	STEP_IF,
	STEP_ELSEIF,
	STEP_ELSE,
	STEP_FOREACH,
	STEP_WHILE,
	STEP_FUNCTION,
	STEP_MACRO,
	STEP_BLOCK,
	STEP_END, /* closes a block, or is out of place */
} StepKind;

/* The numbers are indexes of commands. The file's command_count stands for none. */
struct BlockStep {
	StepKind kind;
	unsigned next;   /* ends this block or branch */
	unsigned around; /* opens the innermost block around this one; the if() for any branch */
};

/* The Steps of a file, for the parser. */
BlockStep *blocks_pair(const CmakeFile *file);

/* The command that ends the whole block, all its branches included, which opens at `index`. */
unsigned blocks_end(const CmakeFile *file, unsigned index);
