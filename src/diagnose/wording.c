#include "diagnose/wording.h"

#include "diagnose/paths.h"

/* Longer lines are cut for the rules, which bounds the work of their patterns. */
#define MAX_PLAIN_BYTES (32 << 10)

#define MAX_RUN_BYTES 1024 /* copied between two checks of that limit */
#define MAX_QUOTED_NAMES 32
#define MAX_STEADY_WORDS 200

#define NO_BREAK_SPACE "\u00a0"

static const struct {
	const char *fancy, *plain;
} signs[] = {
	{ "‘", "'" },
	{ "’", "'" },
	/* The same two, after a CI server or one stray byte had them read as Windows-1252 or Latin. */
	{ "â€˜", "'" },
	{ "â€™", "'" },
	{ "â\xc2\x80\xc2\x98", "'" },
	{ "â\xc2\x80\xc2\x99", "'" },
	/* The quotes of Chinese MSVC, in a log with too few words to show that it is GBK. */
	{ "¡°", "'" },
	{ "¡±", "'" },
	{ "“", "'" },
	{ "”", "'" },
	{ "„", "'" },
	{ "「", "'" },
	{ "」", "'" },
	{ "«" NO_BREAK_SPACE, "'" },
	{ NO_BREAK_SPACE "»", "'" },
	{ "«", "'" },
	{ "»", "'" },
	{ "： ", ": " },
	{ "：", ": " },
	{ "，", ", " },
	{ NO_BREAK_SPACE, " " },
};

static void drop_end_spaces(GString *text)
{
	while (text->len && g_ascii_isspace(text->str[text->len - 1]))
		g_string_truncate(text, text->len - 1);
}

/* French has spaces inside its quotes, and German opens with the sign that French closes with. */
static const char *append_sign(GString *plain, const char *at, bool *in_french_quote)
{
	if (g_str_has_prefix(at, "»") && *in_french_quote)
		drop_end_spaces(plain);
	bool opens = !plain->len || strchr(" (:", plain->str[plain->len - 1]);
	if (g_str_has_prefix(at, "«") || g_str_has_prefix(at, "»"))
		*in_french_quote = opens && g_str_has_prefix(at, "«");
	if (*in_french_quote && g_str_has_prefix(at, "« ")) {
		g_string_append_c(plain, '\'');
		return at + strlen("« ");
	}

	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
		if (g_str_has_prefix(at, signs[i].fancy)) {
			g_string_append(plain, signs[i].plain);
			return at + strlen(signs[i].fancy);
		}

	const char *next = g_utf8_next_char(at);
	g_string_append_len(plain, at, next - at);
	return next;
}

void wording_make_plain(GString *plain, const char *text)
{
	g_string_truncate(plain, 0);
	bool in_french_quote = false;
	while (*text && plain->len < MAX_PLAIN_BYTES) {
		const char *run = text;
		while (*text && *text != ':' && !(*text & 0x80) && text - run < MAX_RUN_BYTES)
			text++;
		g_string_append_len(plain, run, text - run);
		if (*text == ':') {
			if (text[1] == ' ' || !text[1])
				drop_end_spaces(plain);
			g_string_append_c(plain, *text++);
		} else if (*text & 0x80) {
			text = append_sign(plain, text, &in_french_quote);
		}
	}
	drop_end_spaces(plain);
}

char *wording_take_project(GString *text)
{
	if (!g_str_has_suffix(text->str, "proj]"))
		return NULL;

	/* A wrong code page may have made the space a part of the character before it. */
	const char *start = g_strrstr(text->str, " [");
	const char *bracket = strrchr(text->str, '[');
	if (bracket && g_ascii_isalpha(bracket[1]) && bracket[2] == ':' &&
	    (!start || start + 1 != bracket))
		start = bracket;
	if (!start)
		return NULL;

	const char *name = log_path_name(strchr(start, '[') + 1);
	const char *ending = strrchr(name, '.');
	char *project = NULL;
	if (ending)
		project = g_strndup(name, ending - name);

	g_string_truncate(text, start - text->str);
	return project;
}

static bool is_word_character(char c)
{
	return g_ascii_isalnum(c) || c == '_';
}

static void add_identifiers(GPtrArray *names, const char *at, const char *end)
{
	while (at < end && names->len < MAX_QUOTED_NAMES) {
		const char *start = at;
		while (at < end && is_word_character(*at))
			at++;
		if (at > start && !g_ascii_isdigit(*start))
			g_ptr_array_add(names, g_strndup(start, at - start));
		if (at == start)
			at++;
	}
}

char *wording_quoted_names(const char *message)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	for (const char *at = message; (at = strpbrk(at, "'\"`")); at++) {
		if (at > message && g_ascii_isalpha(at[-1])) /* an apostrophe */
			continue;
		const char *end = strchr(at + 1, *at == '`' ? '\'' : *at);
		if (!end)
			break;

		bool is_path = memchr(at, '/', end - at) || memchr(at, '\\', end - at);
		if (!is_path)
			add_identifiers(names, at, end);
		at = end;
	}
	strings_sort(names);
	return strings_join(names, " ");
}

char *wording_steady(const char *message)
{
	g_auto(GStrv) words = g_strsplit_set(message, " \t\n'\"`():;,", MAX_STEADY_WORDS);
	GString *steady = g_string_new(NULL);
	for (char **word = words; *word; word++) {
		const char *name = log_path_name(*word);
		bool temporary = g_str_has_prefix(name, "cc") && strstr(*word, "tmp/");
		if (!temporary && strlen(name) > 1 && !strpbrk(name, "0123456789"))
			g_string_append_printf(steady, "%s ", name);
	}
	return g_string_free(steady, false);
}

bool wording_has_word(const char *text, const char *word)
{
	size_t length = strlen(word);
	for (const char *at = text; at && length && (at = strstr(at, word)); at++)
		if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[length]))
			return true;
	return false;
}
