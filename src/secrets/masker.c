/* Each line is searched by itself. Three things take a look at its neighbours too.
 *
 * A console breaks a line at its width, and CMake breaks one at a space:
 *
 *     ... fatal: unable to access 'https://ci:hunt        ... ./sign.sh --password
 *     er2@example.com/dep.git'                            hunter2 app.bin
 *
 * Lines that may be such pieces are held, and searched once more as one. Since a line may be that
 * wide by chance, a secret takes the next line's first word only if that looks like part of one.
 *
 * A private key is a block of base64. The diagnosis skips most of a log, and may so come upon a key
 * in its middle. A full line of one is therefore known by its own look.
 *
 * A line above a caret is source code, to which fewer patterns apply. */
#include "secrets/masker.h"

#include "secrets/find.h"

enum {
	MAX_HELD_LINES = 64,
	MAX_HELD_BYTES = 2 * LOG_MAX_LINE_BYTES,

	NARROWEST_CONSOLE = 78,
	WIDEST_CONSOLE = 400,
	CONSOLE_WIDTH_STEP = 20, /* usual consoles have 80, 100, 120 or 160 columns */
	CMAKE_WIDTH = 77,

	PEM_WIDTH = 64,
	OPENSSH_WIDTH = 70,
	BASE64_WIDTH = 76,
	FEWEST_OF_EACH_CASE = 12, /* in a full line of a key, which has 26 of each on average */
	SHORTEST_KEY_LINE = 16,
	KEY_REACH_LINES = 5, /* for a key's headers, and for what other programs print meanwhile */

	LONGEST_PLAIN_WORD = 12,
	SHORTEST_RANDOM_NUMBER = 4,
};

/* How a line follows the one above it. */
typedef enum {
	BREAK_REAL,
	BREAK_IN_WORD,
	BREAK_AT_SPACE,
} Break;

typedef struct {
	LogLine line; /* its text lives in `copy` */
	GString *copy;
	GArray *spans; /* of SecretSpan, in line.text */
	LineOrigin origin;
	Break follows;
	size_t indent;
	size_t joined_at; /* where its text, without the indentation, starts in the joined lines */
} Held;

struct LogMasker {
	LogLineTaker take;
	void *data;

	Held held[MAX_HELD_LINES];
	guint count;
	size_t bytes;

	int key_reach; /* how many more lines may belong to a private key */
	bool has_masked;

	GString *buffer;
	GArray *spans;
};

static GArray *new_spans(void)
{
	return g_array_new(false, false, sizeof(SecretSpan));
}

LogMasker *log_masker_new(LogLineTaker take, void *data)
{
	LogMasker *masker = g_new0(LogMasker, 1);
	masker->take = take;
	masker->data = data;
	masker->buffer = g_string_new(NULL);
	masker->spans = new_spans();
	return masker;
}

void log_masker_free(LogMasker *masker)
{
	for (size_t i = 0; i < MAX_HELD_LINES && masker->held[i].copy; i++) {
		g_string_free(masker->held[i].copy, true);
		g_array_unref(masker->held[i].spans);
	}
	g_string_free(masker->buffer, true);
	g_array_unref(masker->spans);
	g_free(masker);
}

bool log_masker_has_masked(const LogMasker *masker)
{
	return masker->has_masked;
}

static void add_span(Held *held, size_t start, size_t end)
{
	SecretSpan span = { start, end };
	g_array_append_val(held->spans, span);
}

/* Whether a word is more likely a piece of a secret than the start of a message. */
static bool looks_random(const char *word, size_t length)
{
	size_t digits = 0, letters = 0;
	bool odd_case = false;

	for (size_t i = 0; i < length; i++) {
		if (strchr(" :([", word[i]))
			return false;
		digits += g_ascii_isdigit(word[i]);
		letters += g_ascii_isalpha(word[i]);
		if (i > 0 && g_ascii_islower(word[i - 1]) && g_ascii_isupper(word[i]))
			odd_case = true;
	}

	if (odd_case || (digits && letters) || digits >= SHORTEST_RANDOM_NUMBER)
		return true;
	return letters == length ? length > LONGEST_PLAIN_WORD : word[length - 1] == '=';
}

/* Private keys */

static bool is_base64(char c)
{
	return g_ascii_isalnum(c) || c == '+' || c == '/' || c == '=';
}

/* The length of a line without the quotes and the \n that end a line of a string in source. */
static size_t length_unquoted(const LogLine *line)
{
	size_t end = line->length;
	while (end > 0 && strchr(" \t\"',;\\", line->text[end - 1]))
		end--;
	if (end >= 2 && memcmp(line->text + end - 2, "\\n", 2) == 0)
		end -= 2;
	return end;
}

static bool is_full_key_line(const char *word, size_t length)
{
	if (length != PEM_WIDTH && length != OPENSSH_WIDTH && length != BASE64_WIDTH)
		return false;

	size_t upper = 0, lower = 0, others = 0;
	for (size_t i = 0; i < length; i++) {
		upper += g_ascii_isupper(word[i]);
		lower += g_ascii_islower(word[i]);
		others += !g_ascii_isalpha(word[i]);
	}
	return upper >= FEWEST_OF_EACH_CASE && lower >= FEWEST_OF_EACH_CASE && others > 0;
}

static bool opens_key(const char *text, size_t length)
{
	static const char *const endings[] = { "PRIVATE KEY-----", "PRIVATE KEY BLOCK-----" };
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		size_t size = strlen(endings[i]);
		if (length >= size && memcmp(text + length - size, endings[i], size) == 0)
			return !strstr(text, "-----END");
	}
	return false;
}

/* A key's text is the last word of its line, whatever a wrapper has put in front. The span is
 * empty if that word is no base64. */
static SecretSpan last_base64_word(const LogLine *line)
{
	size_t end = length_unquoted(line), start = end;
	while (start > 0 && is_base64(line->text[start - 1]))
		start--;

	bool is_word = start == 0 || strchr(" \t\"'", line->text[start - 1]);
	return (SecretSpan){ is_word ? start : end, end };
}

static bool is_key_line(const LogMasker *masker, const Held *held, SecretSpan span,
                        const LogLine *next)
{
	const char *word = held->line.text + span.start;
	size_t length = span.end - span.start;
	if (!length)
		return false;
	if (is_full_key_line(word, length))
		return true;

	bool is_alone = span.start <= held->indent + 1;
	if (masker->key_reach > 0) {
		if (next && strstr(next->text, "-----END"))
			return true;
		if (length >= SHORTEST_KEY_LINE)
			return is_alone || looks_random(word, length);
		return is_alone && looks_random(word, length);
	}

	/* The text may have been cut in the middle of a key's line. */
	if (!next || !is_alone || !looks_random(word, length))
		return false;
	SecretSpan below = last_base64_word(next);
	return is_full_key_line(next->text + below.start, below.end - below.start);
}

static void find_key_line(LogMasker *masker, Held *held, const LogLine *next)
{
	const char *text = held->line.text;
	SecretSpan word = last_base64_word(&held->line);
	bool is_key = is_key_line(masker, held, word, next);
	if (is_key)
		add_span(held, word.start, word.end);

	if (is_key || opens_key(text, word.end))
		masker->key_reach = KEY_REACH_LINES;
	else if (masker->key_reach > 0)
		masker->key_reach = strstr(text, "-----END") ? 0 : masker->key_reach - 1;
}

/* Source lines */

/* As in "   12 | int token;". */
static bool has_line_number(const char *text)
{
	text += strspn(text, " ");
	size_t digits = strspn(text, G_CSET_DIGITS);
	return digits > 0 && g_str_has_prefix(text + digits, " |");
}

static bool is_caret_line(const char *text)
{
	text += strspn(text, " \t~");
	return *text == '^' && !text[strspn(text, " ~^")];
}

/* Wrapped lines */

static long columns(const LogLine *line)
{
	return line->margin + g_utf8_strlen(line->text, (gssize)line->length);
}

static bool fills_console(const Held *held, const LogLine *next)
{
	const LogLine *line = &held->line;
	if (line->length + line->margin < NARROWEST_CONSOLE || line->length > WIDEST_CONSOLE)
		return false;

	/* Some programs keep the last column free. */
	long width = columns(line);
	if (width % CONSOLE_WIDTH_STEP == 0 || (width + 1) % CONSOLE_WIDTH_STEP == 0)
		return true;

	/* MSBuild ends each message with its project. */
	if (g_str_has_suffix(line->text, "proj]"))
		return false;
	if (g_str_has_suffix(next->text, "proj]"))
		return true;
	return held->follows == BREAK_IN_WORD || next->length == line->length + line->margin;
}

static Break break_between(const Held *held, const LogLine *next)
{
	const LogLine *line = &held->line;
	if (next->lane || line->overwritten || !next->length || has_line_number(next->text))
		return BREAK_REAL;

	/* The reader hands a very long line over in pieces. */
	if (next->number == line->number)
		return line->length >= LOG_MAX_LINE_BYTES / 2 ? BREAK_IN_WORD : BREAK_REAL;
	if (fills_console(held, next))
		return BREAK_IN_WORD;

	size_t indent = strspn(next->text, " ");
	if (!indent || indent != held->indent || line->length > CMAKE_WIDTH)
		return BREAK_REAL;
	size_t first_word = strcspn(next->text + indent, " ");
	return line->length + 1 + first_word >= CMAKE_WIDTH ? BREAK_AT_SPACE : BREAK_REAL;
}

/* Whether the first `length` bytes of a line's text are the rest of a secret from the line above.
 */
static bool continues_secret(const Held *held, size_t length)
{
	const char *word = held->line.text + held->indent;
	char after = word[length];

	if (after && strchr("@\"'&", after))
		return true;
	if (held->follows == BREAK_AT_SPACE)
		return after != ':';
	if (memchr(word + length, ':', strcspn(word + length, " ")))
		return false;
	return looks_random(word, length) || (!after && !g_ascii_isupper(*word) && !strchr(word, ' '));
}

/* Gives each held line its share of a span of the joined lines. */
static void share_span(LogMasker *masker, SecretSpan span)
{
	for (guint i = 0; i < masker->count; i++) {
		Held *held = &masker->held[i];
		size_t first = held->joined_at, last = first + held->line.length - held->indent;
		if (span.end <= first || span.start >= last || held->origin == LINE_OF_SOURCE)
			continue;

		size_t start = MAX(span.start, first) - first, end = MIN(span.end, last) - first;
		if (i > 0 && start == 0 && !continues_secret(held, end))
			return;
		add_span(held, held->indent + start, held->indent + end);
	}
}

static void find_in_joined_lines(LogMasker *masker)
{
	GString *joined = g_string_truncate(masker->buffer, 0);
	for (guint i = 0; i < masker->count; i++) {
		Held *held = &masker->held[i];

		/* The first line stays indented, and a console's break may fall just before a space. */
		bool has_space = i == 0 ? held->indent > 0 : held->indent == 1;
		if (has_space || held->follows == BREAK_AT_SPACE)
			g_string_append_c(joined, ' ');
		held->joined_at = joined->len;
		g_string_append(joined, held->line.text + held->indent);
	}

	g_array_set_size(masker->spans, 0);
	secrets_find(joined->str, joined->len, LINE_OF_OUTPUT, masker->spans);
	for (guint i = 0; i < masker->spans->len; i++)
		share_span(masker, g_array_index(masker->spans, SecretSpan, i));
}

/* Holding and passing on */

static void pass_on(LogMasker *masker, Held *held)
{
	LogLine line = held->line;
	size_t prefix = line.text - line.whole;
	g_array_set_size(masker->spans, 0);
	if (prefix)
		secrets_find(line.whole, prefix, LINE_OF_OUTPUT, masker->spans);

	if (masker->spans->len || held->spans->len) {
		GString *masked = g_string_truncate(masker->buffer, 0);
		masker->has_masked |= secrets_append_masked(masked, line.whole, prefix, masker->spans);
		prefix = masked->len;
		masker->has_masked |= secrets_append_masked(masked, line.text, line.length, held->spans);

		line.whole = masked->str;
		line.text = masked->str + prefix;
		line.length = masked->len - prefix;
	}
	masker->take(&line, masker->data);
}

/* With `keeps_last`, the last line stays, to be searched together with those that follow. */
static void pass_on_held(LogMasker *masker, bool keeps_last)
{
	if (masker->count > 1)
		find_in_joined_lines(masker);

	guint passed = masker->count - keeps_last;
	for (guint i = 0; i < passed; i++)
		pass_on(masker, &masker->held[i]);

	if (keeps_last) {
		Held last = masker->held[passed];
		masker->held[passed] = masker->held[0];
		masker->held[0] = last;
	}
	masker->count = keeps_last;
	masker->bytes = 0;
}

static void hold(LogMasker *masker, const LogLine *line, Break follows)
{
	Held *held = &masker->held[masker->count++];
	if (!held->copy) {
		held->copy = g_string_new(NULL);
		held->spans = new_spans();
	}

	g_string_assign(held->copy, line->whole);
	g_array_set_size(held->spans, 0);
	held->line = *line;
	held->line.whole = held->copy->str;
	held->line.text = held->copy->str + (line->text - line->whole);
	held->follows = follows;
	held->indent = strspn(line->text, " ");
	masker->bytes += line->length;
}

/* Searches the last held line, and tells how `next` follows it. `next` is NULL at the end. */
static Break search_last_line(LogMasker *masker, const LogLine *next)
{
	Held *held = &masker->held[masker->count - 1];
	bool is_source = has_line_number(held->line.text) || (next && is_caret_line(next->text));
	held->origin = is_source ? LINE_OF_SOURCE : LINE_OF_OUTPUT;

	secrets_find(held->line.text, held->line.length, held->origin, held->spans);
	find_key_line(masker, held, next);
	return next && !is_source ? break_between(held, next) : BREAK_REAL;
}

void log_masker_add(const LogLine *line, void *data)
{
	LogMasker *masker = data;
	Break follows = masker->count ? search_last_line(masker, line) : BREAK_REAL;

	if (follows == BREAK_REAL)
		pass_on_held(masker, false);
	else if (masker->count == MAX_HELD_LINES || masker->bytes > MAX_HELD_BYTES)
		pass_on_held(masker, true);
	hold(masker, line, follows);
}

void log_masker_flush(LogMasker *masker)
{
	if (masker->count)
		search_last_line(masker, NULL);
	pass_on_held(masker, false);
	masker->key_reach = 0;
}
