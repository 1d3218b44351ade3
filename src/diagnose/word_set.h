/* Finds any of several hundred words in a text, at several gigabytes a second.
 *
 * Vectorscan would take longer to compile that many, on each start, than this takes for 300 MB. */
#pragma once

#include "base/base.h"

typedef struct WordSet WordSet;

WordSet *word_set_new(void);
void word_set_free(WordSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WordSet, word_set_free)

/* `word` must outlast the set. A search of the whole log finds it only if it has an anchor after
 * its third byte: a space, a tab, one of !"#$%&'()* or a character outside ASCII. */
void word_set_add(WordSet *set, const char *word, unsigned id);
/* A word of two bytes or more that only word_set_find_all() finds. A leading ^ ties it to the
 * start. */
void word_set_add_near(WordSet *set, const char *word, unsigned id);

/* The offset of a byte of the first match, or -1. */
ssize_t word_set_find(const WordSet *set, const char *text, size_t length);
/* Sets found[id] for each word, with an anchor or not, that is in the text. */
void word_set_find_all(const WordSet *set, const char *text, size_t length, bool *found);
