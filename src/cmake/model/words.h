/* A list of strings that owns its text: a command's arguments, or the elements of a CMake list. */
#pragma once

#include "base/base.h"
#include "base/text.h"

typedef struct {
	GPtrArray *items; /* of const char *; may be reordered or thinned freely */
	size_t size;      /* about the memory that it takes, with the text of dropped elements */
	GSList *blocks;   /* hold the text that did not fit in `first_block` */
	char *spare, *spare_end;
	char first_block[768];
} Words;

Words *words_new(void);
Words *words_copy(const Words *words);
/* The elements of a list, empty ones included. NULL has none. */
Words *words_split(const char *list);
/* Empties it for another use, which is much cheaper than a new one. */
void words_clear(Words *words);
void words_free(Words *words);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Words, words_free)

void words_add(Words *words, const char *text);
/* Adds without copying, so `text` must last as long as the Words. */
void words_borrow(Words *words, const char *text, size_t length);
/* Adds the elements of a list that are not empty, as an unquoted argument does. */
void words_add_elements(Words *words, const char *list);

static inline guint words_count(const Words *words)
{
	return words->items->len;
}

/* "" past the end, so that a command with too few arguments does no harm. */
static inline const char *word(const Words *words, guint index)
{
	return index < words->items->len ? words->items->pdata[index] : "";
}

static inline bool word_is(const Words *words, guint index, const char *text)
{
	return *word(words, index) == *text && g_str_equal(word(words, index), text);
}

/* The index of the first word from `first` on that is among `keywords`; the count if none is. */
guint words_find(const Words *words, guint first, const char *keywords);
bool words_have(const Words *words, const char *keywords);
/* The word after a keyword, or `fallback`. */
const char *words_after(const Words *words, const char *keyword, const char *fallback);

/* The words from `first` up to `end`, or up to the last if that comes sooner. */
char *words_join(const Words *words, guint first, guint end, const char *separator);
/* The words from `first` on, as a CMake list. */
char *words_list(const Words *words, guint first);
