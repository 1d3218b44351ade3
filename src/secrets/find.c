/* One pass over a line looks each three bytes up in a table of the patterns' words and of the known
 * values. Most lines have none, and cost no more. A pattern runs only on a line with one of its
 * words, and is compiled only then. */
#include "secrets/find.h"

#define HASH_MULTIPLIER 2654435761U /* a prime near 2^32 divided by the golden ratio */

enum {
	RUN = 3, /* the bytes of a word that are looked up */
	HASH_BITS = 14,
	MAX_BUILT_IN_PATTERNS = 64,
	SHORTEST_VALUE = 6,
	LONGEST_PLAIN_WORD = 12,
};

typedef struct {
	char *section;
	bool in_source;
	GRegex *regex; /* compiled on first use */
} Pattern;

typedef struct Word {
	char *text;
	size_t length;
	uint64_t patterns; /* a bit for each that it calls for; none for a known value */
	bool stands_alone; /* a value such as "postgres" is no secret as part of a path or a symbol */
	struct Word *next;
} Word;

typedef struct {
	GKeyFile *file;
	Pattern built_in[MAX_BUILT_IN_PATTERNS];
	GPtrArray *team; /* of GRegex */
	Word *words[1 << HASH_BITS];
} Secrets;

/* Moves a window of RUN bytes on by one. Letter case is dropped. */
static uint32_t shift_run(uint32_t run, char next)
{
	return (run << 8 | (guchar)next | 0x20) & 0xffffff;
}

static uint32_t hash_run(uint32_t run)
{
	return run * HASH_MULTIPLIER >> (32 - HASH_BITS);
}

static Word *add_word(Secrets *secrets, const char *text, bool is_value)
{
	uint32_t run = 0;
	for (int i = 0; i < RUN; i++)
		run = shift_run(run, text[i]);

	Word **list = &secrets->words[hash_run(run)];
	for (Word *word = *list; word; word = word->next)
		if (g_str_equal(word->text, text) && is_value == !word->patterns)
			return word;

	Word word = { .text = g_strdup(text), .length = strlen(text), .next = *list };
	*list = g_memdup2(&word, sizeof word);
	return *list;
}

/* The value with each @term@ replaced. A term uses only those above it, so the last goes first. */
static char *expanded_value(GKeyFile *file, const char *section, const char *key)
{
	g_autofree char *value = g_key_file_get_value(file, section, key, NULL);
	GString *text = g_string_new(value);
	size_t count;
	g_auto(GStrv) names = g_key_file_get_keys(file, "terms", &count, NULL);

	while (count-- && strchr(text->str, '@')) {
		char mention[64];
		g_snprintf(mention, sizeof mention, "@%s@", names[count]);
		if (!strstr(text->str, mention))
			continue;
		g_autofree char *term = g_key_file_get_value(file, "terms", names[count], NULL);
		g_string_replace(text, mention, term, 0);
	}
	return g_string_free(text, false);
}

static GBytes *built_in_text(void)
{
	return embedded_file("src/secrets/patterns.rules");
}

static void *load_built_in(G_GNUC_UNUSED void *unused)
{
	static Secrets secrets;
	secrets.team = g_ptr_array_new();
	secrets.file = g_key_file_new();

	g_autoptr(GBytes) text = built_in_text();
	g_autoptr(GError) error = NULL;
	g_key_file_load_from_bytes(secrets.file, text, G_KEY_FILE_NONE, &error);
	g_assert_no_error(error);

	size_t count;
	g_auto(GStrv) sections = g_key_file_get_groups(secrets.file, &count);
	g_assert(count <= MAX_BUILT_IN_PATTERNS);

	/* The first section holds the terms. */
	for (size_t i = 1; i < count; i++) {
		g_autofree char *in_source =
			g_key_file_get_value(secrets.file, sections[i], "in-source", NULL);
		secrets.built_in[i].section = g_strdup(sections[i]);
		secrets.built_in[i].in_source = g_strcmp0(in_source, "false") != 0;

		g_autofree char *list = expanded_value(secrets.file, sections[i], "words");
		g_auto(GStrv) words = g_strsplit(list, "|", -1);
		for (char **word = words; *word; word++)
			add_word(&secrets, *word, false)->patterns |= UINT64_C(1) << i;
	}
	return &secrets;
}

static Secrets *all_secrets(void)
{
	static GOnce once = G_ONCE_INIT;
	return g_once(&once, load_built_in, NULL);
}

static GRegex *compile(const char *pattern, GError **error)
{
	return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE | G_REGEX_DUPNAMES, 0, error);
}

static const GRegex *pattern_regex(Secrets *secrets, Pattern *pattern)
{
	if (g_once_init_enter(&pattern->regex)) {
		g_autofree char *text = expanded_value(secrets->file, pattern->section, "pattern");
		g_autoptr(GError) error = NULL;
		GRegex *regex = compile(text, &error);
		g_assert_no_error(error);
		g_once_init_leave(&pattern->regex, regex);
	}
	return pattern->regex;
}

static void add_span(GArray *spans, size_t start, size_t end)
{
	SecretSpan span = { start, end };
	if (start < end)
		g_array_append_val(spans, span);
}

static void find_matches(const GRegex *regex, const char *text, size_t length, GArray *spans)
{
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GError) error = NULL;
	int searched = 0;

	g_regex_match_full(regex, text, (gssize)length, 0, 0, &match, &error);
	while (!error && g_match_info_matches(match)) {
		int start, end;
		if (!g_match_info_fetch_named_pos(match, "secret", &start, &end) || start < 0)
			g_match_info_fetch_pos(match, 0, &start, &end);
		add_span(spans, start, end);

		searched = end;
		g_match_info_next(match, &error);
	}

	/* What a pattern gave up on may hold anything. */
	if (error)
		add_span(spans, searched, length);
}

static bool is_name_part(char c)
{
	return g_ascii_isalnum(c) || c == '_' || c == '-' || c == '/' || c == '\\';
}

static bool is_value_at(const Word *value, const char *text, size_t length, size_t start)
{
	size_t end = start + value->length;
	if (memcmp(text + start, value->text, value->length) != 0)
		return false;
	if (!value->stands_alone)
		return true;

	if (start > 0 && is_name_part(text[start - 1]))
		return false;
	if (end + 1 < length && text[end] == '.')
		end++;
	return end == length || !is_name_part(text[end]);
}

/* Adds the known values to `spans`, and gives a bit for each pattern whose word is there. */
static uint64_t find_words(const Secrets *secrets, const char *text, size_t length, GArray *spans)
{
	uint64_t patterns = 0;
	uint32_t run = 0;

	for (size_t at = 0; at < length; at++) {
		run = shift_run(run, text[at]);
		const Word *word = secrets->words[hash_run(run)];
		if (G_LIKELY(!word) || at + 1 < RUN)
			continue;

		size_t start = at + 1 - RUN;
		for (; word; word = word->next) {
			if (word->length > length - start)
				continue;
			if (!word->patterns && is_value_at(word, text, length, start))
				add_span(spans, start, start + word->length);
			else if (g_ascii_strncasecmp(text + start, word->text, word->length) == 0)
				patterns |= word->patterns;
		}
	}
	return patterns;
}

void secrets_find(const char *text, size_t length, LineOrigin origin, GArray *spans)
{
	Secrets *secrets = all_secrets();

	for (uint64_t left = find_words(secrets, text, length, spans); left; left &= left - 1) {
		Pattern *pattern = &secrets->built_in[__builtin_ctzll(left)];
		if (pattern->in_source || origin != LINE_OF_SOURCE)
			find_matches(pattern_regex(secrets, pattern), text, length, spans);
	}

	FOR_EACH (const GRegex *, regex, secrets->team)
		find_matches(regex, text, length, spans);
}

bool secrets_have_value(const char *bytes, size_t length)
{
	g_autoptr(GArray) spans = g_array_new(false, false, sizeof(SecretSpan));
	find_words(all_secrets(), bytes, length, spans);
	return spans->len > 0;
}

static int compare_starts(const void *one, const void *other)
{
	const SecretSpan *a = one, *b = other;
	return (a->start > b->start) - (a->start < b->start);
}

static bool is_inside_character(char c)
{
	return (c & 0xc0) == 0x80;
}

bool secrets_append_masked(GString *into, const char *text, size_t length, GArray *spans)
{
	size_t first = into->len, copied = 0;
	g_array_sort(spans, compare_starts);

	for (guint i = 0; i < spans->len; i++) {
		SecretSpan span = g_array_index(spans, SecretSpan, i);
		while (span.start > 0 && is_inside_character(text[span.start]))
			span.start--;
		while (span.end < length && is_inside_character(text[span.end]))
			span.end++;

		/* Spans that touch share one mask. */
		if (i == 0 || span.start > copied) {
			g_string_append_len(into, text + copied, (gssize)(span.start - copied));
			g_string_append(into, SECRET_MASK);
		}
		copied = MAX(copied, span.end);
	}
	g_string_append_len(into, text + copied, (gssize)(length - copied));

	return spans->len &&
	       (into->len - first != length || memcmp(into->str + first, text, length) != 0);
}

bool secrets_add_pattern(const char *pattern, GError **error)
{
	g_autoptr(GRegex) regex = compile(pattern, error);
	if (!regex)
		return false;
	if (g_regex_match(regex, "", 0, NULL))
		return fail(error, ERROR_INPUT, "the pattern matches an empty line");

	g_ptr_array_add(all_secrets()->team, g_steal_pointer(&regex));
	return true;
}

static void add_spelling(const char *text)
{
	size_t length = strlen(text);
	bool is_plain_word = length <= LONGEST_PLAIN_WORD && strspn(text, G_CSET_a_2_z) == length;
	add_word(all_secrets(), text, true)->stands_alone = is_plain_word;
}

static void add_spellings(const char *line)
{
	add_spelling(line);

	g_autofree char *in_address = g_uri_escape_string(line, NULL, false);
	add_spelling(in_address);

	g_autoptr(GString) in_json = g_string_new(line);
	g_string_replace(in_json, "\\", "\\\\", 0);
	g_string_replace(in_json, "\"", "\\\"", 0);
	add_spelling(in_json->str);

	g_autoptr(GString) in_shell = g_string_new(line);
	g_string_replace(in_shell, "'", "'\\''", 0);
	add_spelling(in_shell->str);

	/* Base64 takes three bytes at a time, so the spelling depends on where the value starts. */
	size_t length = strlen(line);
	for (size_t skipped = 0; skipped < 3 && length - skipped >= SHORTEST_VALUE; skipped++) {
		size_t whole = (length - skipped) / 3 * 3;
		g_autofree char *in_base64 = g_base64_encode((const guchar *)line + skipped, whole);
		add_spelling(in_base64);
	}
}

void secrets_add_value(const char *value)
{
	g_auto(GStrv) lines = g_strsplit_set(value ? value : "", "\r\n", -1);
	for (char **line = lines; *line; line++)
		if (strlen(g_strstrip(*line)) >= SHORTEST_VALUE)
			add_spellings(*line);
}

GPtrArray *secrets_list_digests(void)
{
	GPtrArray *digests = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GBytes) text = built_in_text();
	g_ptr_array_add(digests, g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, text));

	FOR_EACH (const GRegex *, regex, all_secrets()->team) {
		const char *pattern = g_regex_get_pattern(regex);
		g_ptr_array_add(digests, g_compute_checksum_for_string(G_CHECKSUM_SHA256, pattern, -1));
	}
	return digests;
}
