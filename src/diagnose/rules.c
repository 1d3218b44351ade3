/* All the rules' words are looked for at once. A rule's pattern runs only on a line that has one of
 * its words, and is compiled only then, which keeps the start quick. */
#include "diagnose/rules.h"

#include "diagnose/diagnostic.h"
#include "diagnose/rule_file.h"
#include "diagnose/user_rules.h"
#include "diagnose/word_set.h"

/* The first rule that matches a line wins. */
static const char *const rule_files[] = {
	"own_words", "context", "machine", "load",    "test", "msvc",
	"link",      "build",   "cmake",   "compile", "ci",   "advice",
};

typedef struct {
	GPtrArray *all, *line_rules;
	GHashTable *families; /* name to GPtrArray of Rule */
	WordSet *words;       /* a word's id is its rule's index in line_rules */
} RuleBook;

struct RuleSearch {
	const RuleBook *book;
	const UserRules *team;
	GPtrArray *candidates;
};

static GBytes *rule_file(const char *name)
{
	g_autofree char *path = g_strdup_printf("src/diagnose/rules/%s.rules", name);
	return embedded_file(path);
}

static GPtrArray *load_built_in_rules(void)
{
	g_autoptr(GKeyFile) terms = g_key_file_new();
	g_autoptr(GBytes) term_text = rule_file("terms");
	g_autoptr(GError) error = NULL;
	g_key_file_load_from_bytes(terms, term_text, G_KEY_FILE_NONE, &error);
	GPtrArray *rules = g_ptr_array_new();

	for (size_t i = 0; !error && i < G_N_ELEMENTS(rule_files); i++) {
		g_autoptr(GBytes) text = rule_file(rule_files[i]);
		rule_file_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text), terms, rules, &error);
	}
	g_assert_no_error(error);
	return rules;
}

static void *make_book(G_GNUC_UNUSED void *unused)
{
	RuleBook *book = g_new(RuleBook, 1);
	book->line_rules = g_ptr_array_new();
	book->families = g_hash_table_new(g_str_hash, g_str_equal);
	book->all = load_built_in_rules();

	FOR_EACH (Rule *, rule, book->all) {
		if (!rule->of) {
			g_ptr_array_add(book->line_rules, rule);
			continue;
		}

		if (!g_hash_table_contains(book->families, rule->of))
			g_hash_table_insert(book->families, rule->of, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(book->families, rule->of), rule);
	}

	g_assert(book->line_rules->len <= RULES_MAX);
	book->words = word_set_new();
	FOR_EACH (const Rule *, rule, book->line_rules) {
		for (char **word = rule->words; word && *word; word++)
			word_set_add(book->words, *word, rule_at);
		for (char **word = rule->near; word && *word; word++)
			word_set_add_near(book->words, *word, rule_at);
	}
	return book;
}

static const RuleBook *rule_book(void)
{
	static GOnce once = G_ONCE_INIT;
	return g_once(&once, make_book, NULL);
}

const GPtrArray *rules_built_in(void)
{
	return rule_book()->all;
}

const GPtrArray *rules_of(const char *family)
{
	return g_hash_table_lookup(rule_book()->families, family);
}

/* GLib makes \w and \s know Unicode even for bytes, so they would match parts of a character. */
static char *with_ascii_classes(const char *pattern)
{
	GString *ascii = g_string_new(NULL);
	const char *first_member = NULL; /* of the [class] that is open; there a ']' is itself */

	for (const char *at = pattern; *at; at++) {
		if (*at == '\\' && at[1] && strchr("wWsS", at[1])) {
			at++;
			const char *members = g_ascii_tolower(*at) == 'w' ? "0-9A-Z_a-z" : " \\t";
			if (first_member)
				g_string_append(ascii, members);
			else if (g_ascii_isupper(*at))
				g_string_append_printf(ascii, "[^%s]", members);
			else
				g_string_append_printf(ascii, "[%s]", members);
			continue;
		}

		g_string_append_c(ascii, *at);
		if (*at == '\\' && at[1]) {
			at++;
			g_string_append_c(ascii, *at);
		} else if (*at == '[' && !first_member) {
			first_member = at + 1;
			if (*first_member == '^')
				first_member++;
		} else if (*at == ']' && at != first_member) {
			first_member = NULL;
		}
	}
	return g_string_free(ascii, false);
}

static const GRegex *rule_regex(const Rule *rule)
{
	GRegex **slot = (GRegex **)&rule->regex;
	if (g_once_init_enter(slot)) {
		g_autoptr(GError) error = NULL;
		g_autofree char *pattern = with_ascii_classes(rule->pattern);
		GRegexCompileFlags flags =
			G_REGEX_RAW | G_REGEX_OPTIMIZE | G_REGEX_DUPNAMES | G_REGEX_DOTALL;
		GRegex *regex = g_regex_new(pattern, flags, 0, &error);
		g_assert_no_error(error);
		g_once_init_leave(slot, regex);
	}
	return *slot;
}

bool rule_match(const Rule *rule, const char *text, GStringChunk *pool, Diagnostic *draft)
{
	g_autoptr(GMatchInfo) match = NULL;
	if (!g_regex_match(rule_regex(rule), text, 0, &match))
		return false;
	if (draft)
		diagnostic_capture(draft, match, rule->fields, pool);
	return true;
}

RuleSearch *rule_search_new(const UserRules *team_rules)
{
	RuleSearch *search = g_new0(RuleSearch, 1);
	search->book = rule_book();
	search->team = team_rules;
	search->candidates = g_ptr_array_new();
	return search;
}

void rule_search_free(RuleSearch *search)
{
	g_ptr_array_unref(search->candidates);
	g_free(search);
}

ssize_t rule_search_find(const char *text, size_t length, void *data)
{
	const RuleSearch *search = data;
	ssize_t word = word_set_find(search->book->words, text, length);
	if (!search->team)
		return word;

	/* A team's rule only matters if it matches sooner. */
	if (word >= 0)
		length = (size_t)word;
	ssize_t team = user_rules_find(search->team, text, length);
	if (team >= 0)
		return team;
	return word;
}

const GPtrArray *rule_search_candidates(RuleSearch *search, const char *line, size_t length)
{
	bool found[RULES_MAX] = { 0 };
	word_set_find_all(search->book->words, line, length, found);
	g_ptr_array_set_size(search->candidates, 0);
	FOR_EACH (Rule *, rule, search->book->line_rules)
		if (found[rule_at])
			g_ptr_array_add(search->candidates, rule);
	return search->candidates;
}
