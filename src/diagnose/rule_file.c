#include "diagnose/rule_file.h"

#include "diagnose/readers.h"
#include "secrets/find.h"

#define ESCAPED_BAR "\\x7c" /* in a word, since a bar parts the words */

/* A value in quotes, which any comment may follow; or a bare one and a comment that stands apart.
 */
#define QUOTED_VALUE "^([\"'`])((?:\\\\.|(?!\\1).)+)\\1(?:\\s*[#;].*)?$"
#define DRESSED_VALUE QUOTED_VALUE "|^(.*?\\S)(?:\\s{2,}|\\t)[#;]\\s.*$"
/* Either a comment or a part of the pattern. */
#define DOUBTFUL_COMMENT "\\s(?:[#;]\\s|//\\s|#(?!error|warning|include|pragma|define|if)[A-Za-z])"

static const char *const role_names[] = {
	[ROLE_FAULT] = "fault",           [ROLE_SUSPECT] = "suspect",
	[ROLE_FAILURE] = "failure",       [ROLE_STOP] = "stop",
	[ROLE_JOB_FAILED] = "job-failed", [ROLE_JOB_PASSED] = "job-passed",
	[ROLE_CANCELLED] = "cancelled",   [ROLE_SUCCESS] = "success",
	[ROLE_CARRIED_ON] = "carried-on", [ROLE_CONTEXT] = "context",
};

static const char *const team_keys[] = { "pattern", "title", "advice", "kind", "role", NULL };
static const char *const built_in_keys[] = { "words", "near",    "tool",      "read",
	                                         "of",    "details", "one-fault", NULL };

typedef struct {
	GKeyFile *file, *terms;
	const char *section;
} Section;

void rule_free(Rule *rule)
{
	char *texts[] = { rule->name,   rule->pattern, rule->tool,   rule->title,
		              rule->advice, rule->of,      rule->details };
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
	g_strfreev(rule->words);
	g_strfreev(rule->near);
	g_clear_pointer(&rule->regex, g_regex_unref);
	g_free(rule);
}

/* Appends `text` with each @name@ replaced by that term. Any other '@' stays. */
static void append_expanded(GString *into, const char *text, GKeyFile *terms)
{
	while (terms) {
		const char *sign = strchr(text, '@');
		if (!sign)
			break;
		g_string_append_len(into, text, sign - text);

		const char *start = sign + 1;
		const char *end = start + strspn(start, "abcdefghijklmnopqrstuvwxyz-");
		g_autofree char *name = g_strndup(start, end - start);
		g_autofree char *term = NULL;
		if (*end == '@')
			term = g_key_file_get_value(terms, "terms", name, NULL);

		if (term) {
			append_expanded(into, term, terms);
			text = end + 1;
		} else {
			g_string_append_c(into, '@');
			text = start;
		}
	}
	g_string_append(into, text);
}

/* A team's value without the quotes around it, and without a comment that is clearly one. */
static char *without_dressing(const char *text)
{
	g_autoptr(GRegex) dressing = g_regex_new(DRESSED_VALUE, G_REGEX_RAW, 0, NULL);
	return g_regex_replace(dressing, text, -1, 0, "\\2\\3", 0, NULL);
}

/* Backslashes stay as they are typed. NULL for a missing or empty value. */
static char *value(const Section *section, const char *key)
{
	g_autofree char *text = g_key_file_get_value(section->file, section->section, key, NULL);
	if (!text || !*g_strstrip(text))
		return NULL;
	if (!section->terms)
		return without_dressing(text);

	GString *expanded = g_string_new(NULL);
	append_expanded(expanded, text, section->terms);
	return g_string_free(expanded, false);
}

static GStrv alternatives(const Section *section, const char *key)
{
	g_autofree char *text = value(section, key);
	if (!text)
		return NULL;
	/* A last bar keeps the space before it from being trimmed. */
	if (g_str_has_suffix(text, "|"))
		text[strlen(text) - 1] = '\0';

	GStrv words = g_strsplit(text, "|", -1);
	for (char **word = words; *word; word++) {
		char *bar = strstr(*word, ESCAPED_BAR);
		if (bar) {
			*bar = '|';
			memmove(bar + 1, bar + strlen(ESCAPED_BAR), strlen(bar + strlen(ESCAPED_BAR)) + 1);
		}
	}
	return words;
}

static bool check_keys(const Section *section, GError **error)
{
	g_auto(GStrv) keys = g_key_file_get_keys(section->file, section->section, NULL, NULL);
	for (char **key = keys; *key; key++)
		if (!g_strv_contains(team_keys, *key) &&
		    !(section->terms && g_strv_contains(built_in_keys, *key)))
			return fail(error, ERROR_INPUT,
			            "unknown key \"%s\"; the keys are pattern, title, advice, kind and role",
			            *key);
	return true;
}

/* A comment that was taken for a part of the pattern would leave it matching nothing. */
static bool check_comment(const Section *section, const char *key, GError **error)
{
	g_autofree char *typed = g_key_file_get_value(section->file, section->section, key, NULL);
	if (section->terms || !typed || g_regex_match_simple(QUOTED_VALUE, g_strstrip(typed), 0, 0))
		return true;

	g_autofree char *pattern = without_dressing(typed);
	if (!g_regex_match_simple(DOUBTFUL_COMMENT, pattern, 0, 0))
		return true;
	return fail(error, ERROR_INPUT,
	            "the %s seems to end in a comment; put the comment on a line of its own, or the "
	            "whole pattern in quotes",
	            key);
}

static bool parse_role(const Section *section, Rule *rule, GError **error)
{
	g_autofree char *name = value(section, "role");
	if (!name)
		return true;

	/* Only the built-in rules have terms, and only they may have every role. */
	Role last = section->terms ? ROLE_CONTEXT : ROLE_SUSPECT;
	for (Role role = 0; role <= last; role++) {
		if (g_str_equal(name, role_names[role])) {
			rule->role = role;
			rule->has_role = true;
			return true;
		}
	}
	return fail(error, ERROR_INPUT, "unknown role \"%s\"; use fault or suspect", name);
}

static bool parse_rule(const Section *section, Rule *rule, GError **error)
{
	g_autofree char *kind = value(section, "kind"), *reader = value(section, "read");
	*rule = (Rule){
		.name = g_strdup(section->section),
		.pattern = value(section, "pattern"),
		.tool = value(section, "tool"),
		.title = value(section, "title"),
		.advice = value(section, "advice"),
		.of = value(section, "of"),
		.details = value(section, "details"),
		.words = alternatives(section, "words"),
		.near = alternatives(section, "near"),
		.has_kind = kind != NULL,
		.is_one_fault = g_key_file_get_boolean(section->file, section->section, "one-fault", NULL),
		.read = reader ? reader_named(reader) : NULL,
	};
	if (!check_keys(section, error) || !parse_role(section, rule, error))
		return false;
	if (!rule->pattern)
		return fail(error, ERROR_INPUT, "it has no pattern");
	if (kind && !kind_parse(kind, &rule->kind))
		return fail(error, ERROR_INPUT, "unknown kind \"%s\"", kind);
	if (reader && !rule->read)
		return fail(error, ERROR_INPUT, "unknown reader \"%s\"", reader);
	rule->fields = diagnostic_fields_captured(rule->pattern);
	return true;
}

/* A section with the key `secret` is no rule, but one more pattern to mask. */
static bool parse_secret(const Section *section, GError **error)
{
	size_t count;
	g_strfreev(g_key_file_get_keys(section->file, section->section, &count, NULL));
	if (count > 1)
		return fail(error, ERROR_INPUT, "a section with the key secret can have no other key");

	g_autofree char *pattern = value(section, "secret");
	return secrets_add_pattern(pattern ? pattern : "", error);
}

static bool parse_section(const Section *section, GPtrArray *rules, GError **error)
{
	if (!check_comment(section, "pattern", error) || !check_comment(section, "secret", error))
		return false;
	if (g_key_file_has_key(section->file, section->section, "secret", NULL))
		return parse_secret(section, error);

	Rule *rule = g_new(Rule, 1);
	g_ptr_array_add(rules, rule);
	return parse_rule(section, rule, error);
}

bool rule_file_parse(const char *text, size_t length, GKeyFile *terms, GPtrArray *rules,
                     GError **error)
{
	g_autoptr(GKeyFile) file = g_key_file_new();
	if (!g_key_file_load_from_data(file, text, length, G_KEY_FILE_NONE, error))
		return false;

	g_auto(GStrv) names = g_key_file_get_groups(file, NULL);
	for (char **name = names; *name; name++) {
		if (!parse_section(&(Section){ file, terms, *name }, rules, error)) {
			g_prefix_error(error, "[%s]: ", *name);
			return false;
		}
	}
	return true;
}
