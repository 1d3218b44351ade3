/* Build logs are mostly paths, in which spaces, quotes and brackets are rare. One vector comparison
 * finds those anchors, and only the four bytes that end at each are looked up in a table. So
 * "fatal error" is filed under "tal ". */
#include "diagnose/word_set.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define HASH_MULTIPLIER 2654435761U /* a prime near 2^32 divided by the golden ratio */

enum {
	RUN = 4, /* the bytes that are looked up, of which the last is the anchor */
	HASH_BITS = 16,
	BUCKETS = 4096,
	CHUNK = 64,
	PAST_ANCHORS = '+', /* as a signed byte, so that all outside ASCII are below it too */
};

typedef struct Entry {
	uint32_t run;
	unsigned offset, length, id;
	const char *word;
	struct Entry *next;
} Entry;

struct WordSet {
	bool present[1 << HASH_BITS];
	Entry *buckets[BUCKETS];
	/* The words that only word_set_find_all() finds, by their first two bytes or their first. */
	Entry *anywhere[BUCKETS], *at_start[256];
};

static uint32_t run_at(const char *at)
{
	uint32_t run;
	memcpy(&run, at, RUN);
	return run;
}

static uint32_t hash(uint32_t run)
{
	return run * HASH_MULTIPLIER >> (32 - HASH_BITS);
}

WordSet *word_set_new(void)
{
	return g_new0(WordSet, 1);
}

static void free_entries(Entry *entry)
{
	for (Entry *next; entry; entry = next) {
		next = entry->next;
		g_free(entry);
	}
}

void word_set_free(WordSet *set)
{
	for (size_t i = 0; i < BUCKETS; i++) {
		free_entries(set->buckets[i]);
		free_entries(set->anywhere[i]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(set->at_start); i++)
		free_entries(set->at_start[i]);
	g_free(set);
}

static bool is_anchor(char c)
{
	return (signed char)c < PAST_ANCHORS;
}

/* Healthy builds print these all the time, so a word is filed under another run if it has one. */
static bool is_everyday(const char *run)
{
	static const char text[] = "Building CXX object library Built target warning: unused variable "
							   "note: file included from function make cmake ERROR     ";
	return memmem(text, sizeof text, run, RUN);
}

static unsigned pair_bucket(const char *at)
{
	return hash((guchar)at[0] << 8 | (guchar)at[1]) % BUCKETS;
}

static void prepend(Entry **list, Entry entry)
{
	entry.next = *list;
	*list = g_memdup2(&entry, sizeof entry);
}

void word_set_add_near(WordSet *set, const char *word, unsigned id)
{
	Entry **list;
	if (*word == '^') {
		word++;
		list = &set->at_start[(guchar)*word];
	} else {
		list = &set->anywhere[pair_bucket(word)];
	}
	prepend(list, (Entry){ .length = strlen(word), .id = id, .word = word });
}

void word_set_add(WordSet *set, const char *word, unsigned id)
{
	Entry entry = { .length = strlen(word), .id = id, .word = word };
	for (unsigned at = 0; at + RUN <= entry.length; at++)
		if (is_anchor(word[at + RUN - 1]) && (!entry.run || !is_everyday(word + at))) {
			entry.run = run_at(word + at);
			entry.offset = at;
		}

	if (!entry.run) {
		word_set_add_near(set, word, id);
		return;
	}
	set->present[hash(entry.run)] = true;
	prepend(&set->buckets[hash(entry.run) % BUCKETS], entry);
}

/* A bit for each anchor among the first `length` bytes, at most CHUNK. */
static uint64_t anchors_of(const char *at, size_t length)
{
	uint64_t bits = 0;
#ifdef __SSE2__
	if (length >= CHUNK) {
#pragma GCC unroll 4
		for (int i = 0; i < CHUNK; i += 16) {
			__m128i bytes = _mm_loadu_si128((const void *)(at + i));
			bits |= (uint64_t)_mm_movemask_epi8(_mm_cmplt_epi8(bytes, _mm_set1_epi8(PAST_ANCHORS)))
			        << i;
		}
		return bits;
	}
#endif
	for (size_t i = 0; i < MIN(length, CHUNK); i++)
		bits |= (uint64_t)is_anchor(at[i]) << i;
	return bits;
}

/* Without `found`, it stops at the first word. */
static bool match_at(const WordSet *set, const char *text, size_t length, size_t at, bool *found)
{
	uint32_t run = run_at(text + at);
	for (const Entry *entry = set->buckets[hash(run) % BUCKETS]; entry; entry = entry->next) {
		if (entry->run != run || at < entry->offset ||
		    at - entry->offset + entry->length > length ||
		    text[at - entry->offset] != *entry->word ||
		    memcmp(text + at - entry->offset, entry->word, entry->length) != 0)
			continue;
		if (!found)
			return true;
		found[entry->id] = true;
	}
	return false;
}

static ssize_t search(const WordSet *set, const char *text, size_t length, bool *found)
{
	for (size_t chunk = 0; chunk + RUN <= length; chunk += CHUNK) {
		uint64_t bits = anchors_of(text + chunk + RUN - 1, length - chunk - (RUN - 1));
		for (; bits; bits &= bits - 1) {
			size_t at = chunk + __builtin_ctzll(bits);
			if (G_UNLIKELY(set->present[hash(run_at(text + at))]) &&
			    match_at(set, text, length, at, found))
				return (ssize_t)at;
		}
	}
	return -1;
}

ssize_t word_set_find(const WordSet *set, const char *text, size_t length)
{
	return search(set, text, length, NULL);
}

static void find_prefixes(const Entry *entry, const char *text, size_t length, bool *found)
{
	for (; entry; entry = entry->next)
		if (entry->length <= length && memcmp(text, entry->word, entry->length) == 0)
			found[entry->id] = true;
}

void word_set_find_all(const WordSet *set, const char *text, size_t length, bool *found)
{
	search(set, text, length, found);
	if (length)
		find_prefixes(set->at_start[(guchar)*text], text, length, found);
	for (size_t at = 0; at + 1 < length; at++)
		find_prefixes(set->anywhere[pair_bucket(text + at)], text + at, length - at, found);
}
