/* A list may not call a library by its name. A wrapper makes "Core" into "LLVMCore" or "io" into
 * "pc-io-static", and "${PROJECT_NAME}_core" is "nav_core". One such pair shows how to write the
 * next library. */
#pragma once

#include "base/base.h"

/* It borrows both strings. All zero where names are written as they are. */
typedef struct {
	const char *word, *name;
	/* The lengths of the parts that the two do not share: of "", "pc-" and "-static" for the word
	 * "io" and the name "pc-io-static". */
	size_t word_head, name_head, name_tail;
} Respelling;

/* Whether `word` can be a way to write `name` that also suits `next`. */
bool respelling_learn(Respelling *respelling, const char *word, const char *name, const char *next);

/* New text: `name` written in that way, or as it is if the way does not suit it. */
char *respelling_apply(const Respelling *respelling, const char *name);
