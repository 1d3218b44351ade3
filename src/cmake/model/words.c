#include "cmake/model/words.h"

#include "project/value.h"

#define BLOCK_BYTES 4096

static void forget_text(Words *words)
{
	words->size = 0;
	words->blocks = NULL;
	words->spare = words->first_block;
	words->spare_end = words->first_block + sizeof words->first_block;
}

Words *words_new(void)
{
	Words *words = g_new(Words, 1);
	words->items = g_ptr_array_sized_new(8);
	forget_text(words);
	return words;
}

void words_clear(Words *words)
{
	g_ptr_array_set_size(words->items, 0);
	if (words->blocks)
		g_slist_free_full(words->blocks, g_free);
	forget_text(words);
}

void words_free(Words *words)
{
	g_ptr_array_unref(words->items);
	g_slist_free_full(words->blocks, g_free);
	g_free(words);
}

static char *keep(Words *words, const char *text, size_t length)
{
	if (length >= (size_t)(words->spare_end - words->spare)) {
		size_t size = MAX(length + 1, BLOCK_BYTES);
		words->spare = g_malloc(size);
		words->spare_end = words->spare + size;
		words->blocks = g_slist_prepend(words->blocks, words->spare);
	}

	char *kept = memcpy(words->spare, text, length + 1);
	words->spare += length + 1;
	return kept;
}

void words_borrow(Words *words, const char *text, size_t length)
{
	g_ptr_array_add(words->items, (char *)text);
	words->size += length + 1 + sizeof text;
}

void words_add(Words *words, const char *text)
{
	size_t length = strlen(text);
	words_borrow(words, keep(words, text, length), length);
}

Words *words_copy(const Words *words)
{
	Words *copy = words_new();
	FOR_EACH (const char *, text, words->items)
		words_add(copy, text);
	return copy;
}

static void add_list(Words *words, const char *list, bool keep_empty)
{
	size_t length = strcspn(list, "[]\\");
	if (list[length]) {
		g_autoptr(GString) element = g_string_new(NULL);
		for (const char *rest = list; list_next(&rest, element);)
			if (keep_empty || element->len)
				words_add(words, element->str);
			else
				words->size++;
		return;
	}

	/* Nearly every list is plain, and is cut up where its one copy lies. */
	for (char *at = keep(words, list, length), *end; at; at = end) {
		end = strchrnul(at, ';');
		if (keep_empty || end > at)
			words_borrow(words, at, end - at);
		else
			words->size++;

		if (*end)
			*end++ = '\0';
		else
			end = NULL;
	}
}

Words *words_split(const char *list)
{
	Words *words = words_new();
	if (list && *list)
		add_list(words, list, true);
	return words;
}

void words_add_elements(Words *words, const char *list)
{
	if (list && *list)
		add_list(words, list, false);
}

guint words_find(const Words *words, guint first, const char *keywords)
{
	for (guint i = first; i < words_count(words); i++)
		if (name_among(word(words, i), keywords))
			return i;
	return words_count(words);
}

bool words_have(const Words *words, const char *keywords)
{
	return words_find(words, 0, keywords) < words_count(words);
}

const char *words_after(const Words *words, const char *keyword, const char *fallback)
{
	guint at = words_find(words, 0, keyword) + 1;
	return at < words_count(words) ? word(words, at) : fallback;
}

char *words_join(const Words *words, guint first, guint end, const char *separator)
{
	end = MIN(end, words_count(words));
	size_t size = 1, separator_length = strlen(separator);
	for (guint i = first; i < end; i++)
		size += strlen(word(words, i)) + separator_length;
	char *joined = g_malloc(size), *at = joined;
	for (guint i = first; i < end; i++)
		at = stpcpy(i > first ? mempcpy(at, separator, separator_length) : at, word(words, i));
	*at = '\0';
	return joined;
}

char *words_list(const Words *words, guint first)
{
	return words_join(words, first, G_MAXUINT, ";");
}
