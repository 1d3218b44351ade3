/* CMake's regular expressions, rewritten for GRegex. They know no {n}, \d or lazy repeat.
 *
 * Most searches fail, so the engine is only started where a match can begin. Each match of
 * "(lib|bin)/.*" opens with "lib" or "bin", and memmem() finds those much faster. */
#include "cmake/eval/interpreter.h"

#define MAX_OPENINGS 8
#define MAX_PATTERN_BYTES 65536 /* as in CMake */
#define MAX_KEPT_PATTERNS 2000
#define FIRST_REACH_BYTES 256
/* The engine counts its work afresh at each place where it starts, so a search would have no bound.
 * A pattern therefore starts once and steps ahead by itself. */
#define BOUNDS "(*LIMIT_MATCH=%zu)(*LIMIT_HEAP=65536)(*NO_AUTO_POSSESS)"
#define STEP_AHEAD ".*?\\K"

struct Pattern {
	GRegex *regex;
	GPtrArray *openings; /* every match starts with one of these texts; none if that is not known */
	bool anchored;
};

static void add_literal(GString *out, char c)
{
	if (g_ascii_ispunct(c))
		g_string_append_c(out, '\\');
	g_string_append_c(out, c);
}

/* set ::= '[' '^'? ']'? <any but ]>* ']'    where a backslash is itself. Returns its last byte. */
static const char *translate_set(const char *at, GString *out)
{
	g_string_append_c(out, *at++);
	if (*at == '^')
		g_string_append_c(out, *at++);
	for (const char *first = at; *at && (*at != ']' || at == first); at++) {
		if (*at == '-')
			g_string_append_c(out, '-');
		else
			add_literal(out, *at);
	}

	if (!*at)
		return at - 1;
	g_string_append_c(out, ']');
	return at;
}

static GRegex *compile(const char *pattern, bool anchored, size_t most_steps)
{
	if (strlen(pattern) > MAX_PATTERN_BYTES)
		return NULL;

	g_autoptr(GString) out = g_string_new(NULL);
	g_string_printf(out, BOUNDS "%s(?:", most_steps, anchored ? "" : STEP_AHEAD);
	for (const char *at = pattern; *at; at++) {
		if (*at == '[')
			at = translate_set(at, out);
		else if (*at == '\\' && at[1])
			add_literal(out, *++at);
		else if (*at == '{' || *at == '}')
			add_literal(out, *at);
		else if (strchr("(*+?", *at) && at[1] && strchr("*+?", at[1]))
			return NULL;
		else
			g_string_append_c(out, *at);
	}

	g_string_append_c(out, ')');
	return g_regex_new(out->str,
	                   G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY | G_REGEX_ANCHORED, 0,
	                   NULL);
}

/* The plain text at `*position`, less a last character that may be left out. Moves past it. */
static char *read_opening(const char **position)
{
	GString *text = g_string_new(NULL);
	const char *at = *position;
	for (; *at && !strchr("^$.[()|*+?", *at); at++) {
		if (*at == '\\') {
			if (!at[1])
				break;
			at++;
		}
		g_string_append_c(text, *at);
	}

	if (text->len && (*at == '*' || *at == '?'))
		g_string_truncate(text, text->len - 1);
	*position = at;
	return g_string_free(text, false);
}

/* Knows the two usual shapes, `text...` and `(text|text)...`, where no '|' follows. */
static GPtrArray *find_openings(const char *at)
{
	GPtrArray *openings = g_ptr_array_new_with_free_func(g_free);
	bool usable = true;

	if (*at == '(') {
		do {
			at++;
			g_ptr_array_add(openings, read_opening(&at));
		} while (*at == '|' && openings->len < MAX_OPENINGS);

		/* The group must hold nothing else, and not be optional. */
		usable = *at == ')' && at[1] != '*' && at[1] != '?';
	} else {
		g_ptr_array_add(openings, read_opening(&at));
	}

	if (!usable || strchr(at, '|') || strings_have(openings, ""))
		g_ptr_array_set_size(openings, 0);
	return openings;
}

void pattern_free(Pattern *pattern)
{
	g_regex_unref(pattern->regex);
	g_ptr_array_unref(pattern->openings);
	g_free(pattern);
}

static const Pattern *find_pattern(Evaluator *ev, const char *text)
{
	Pattern *pattern = g_hash_table_lookup(ev->patterns, text);
	if (pattern)
		return pattern;

	bool anchored = *text == '^' && !strchr(text, '|');
	GRegex *regex = compile(text, anchored, MIN(2 * ev->step_limit, G_MAXINT));
	if (!regex) {
		note_skipped(ev, "the regular expression \"%s\" is malformed", text);
		return NULL;
	}
	if (g_hash_table_size(ev->patterns) == MAX_KEPT_PATTERNS)
		g_hash_table_remove_all(ev->patterns);

	const char *after_anchor = anchored ? text + 1 : text;
	pattern = g_new(Pattern, 1);
	*pattern = (Pattern){ regex, find_openings(after_anchor), anchored };
	g_hash_table_insert(ev->patterns, g_strdup(text), pattern);
	return pattern;
}

static const char *find_opening(const Pattern *pattern, const char *text, size_t length,
                                size_t reach)
{
	const char *first = NULL;
	FOR_EACH (const char *, opening, pattern->openings) {
		size_t size = strlen(opening);
		const char *found = memmem(text, MIN(length, reach + size), opening, size);
		if (found && (!first || found < first))
			first = found;
	}
	return first;
}

/* The first place where a match may start, or NULL. The engine is slow to step there by itself.
 * The reach doubles, so that an opening which is absent does not cost the whole text each time. */
static const char *first_possible_start(const Pattern *pattern, const char *text, size_t length)
{
	if (!pattern->openings->len)
		return text;
	if (pattern->anchored)
		return find_opening(pattern, text, length, 0);

	for (size_t reach = FIRST_REACH_BYTES;; reach *= 2) {
		const char *first = find_opening(pattern, text, length, reach);
		if (first || reach >= length)
			return first;
	}
}

bool pattern_search(Evaluator *ev, const char *pattern, const char *text, size_t length,
                    Match *match)
{
	if (!limits_step(ev))
		return false;
	const Pattern *compiled = find_pattern(ev, pattern);
	if (!compiled)
		return false;

	const char *from = first_possible_start(compiled, text, length);
	if (!from)
		return false;

	g_autoptr(GMatchInfo) found = NULL;
	g_autoptr(GError) error = NULL;
	if (!g_regex_match_full(compiled->regex, text, length, (int)(from - text), 0, &found, &error)) {
		if (error)
			note_skipped(ev, "the regular expression \"%s\" takes too long", pattern);
		return false;
	}
	if (!match)
		return true;

	*match = (Match){ 0 };
	int groups = MIN(g_match_info_get_match_count(found), MATCH_GROUPS);
	for (int i = 0; i < groups; i++) {
		int start = -1, end = -1;
		g_match_info_fetch_pos(found, i, &start, &end);
		if (start >= 0) {
			match->start[i] = text + start;
			match->end[i] = text + end;
		}
	}
	return true;
}

void pattern_publish(Evaluator *ev, const Match *match)
{
	const char *published = variable(ev, "CMAKE_MATCH_COUNT");
	int last_published = -1;
	if (published)
		last_published = *published - '0';

	int last = 0;
	char name[] = "CMAKE_MATCH_0";
	for (int i = 0; i < MATCH_GROUPS; i++) {
		name[sizeof name - 2] = (char)('0' + i);
		if (match && match->end[i] != match->start[i]) {
			take_variable(ev, name, g_strndup(match->start[i], match->end[i] - match->start[i]));
			last = i;
		} else if (i <= last_published && *variable_text(ev, name)) {
			set_variable(ev, name, "");
		}
	}
	if (match || last_published > 0)
		set_number(ev, "CMAKE_MATCH_COUNT", last);
}

static void add_replacement(Evaluator *ev, const char *at, const Match *match, GString *out)
{
	for (; *at && limits_allow_value(ev, out->len); at++) {
		if (*at != '\\' || !at[1]) {
			g_string_append_c(out, *at);
			continue;
		}

		at++;
		if (*at == 'n') {
			g_string_append_c(out, '\n');
		} else if (g_ascii_isdigit(*at)) {
			int group = *at - '0';
			if (match->start[group])
				g_string_append_len(out, match->start[group],
				                    match->end[group] - match->start[group]);
		} else {
			g_string_append_c(out, *at);
		}
	}
}

/* As in CMake before 4.1, '^' matches anew after each replacement. */
char *pattern_replace(Evaluator *ev, const char *pattern, const char *replacement, const char *text)
{
	GString *out = g_string_new(NULL);
	const char *at = text, *end = text + strlen(text);
	Match match, last = { 0 };
	while (pattern_search(ev, pattern, at, end - at, &match) && match.end[0] != match.start[0]) {
		g_string_append_len(out, at, match.start[0] - at);
		add_replacement(ev, replacement, &match, out);
		at = match.end[0];
		last = match;
	}
	pattern_publish(ev, last.start[0] ? &last : NULL);
	return g_string_free(g_string_append(out, at), false);
}
