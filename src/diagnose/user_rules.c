#include "diagnose/user_rules.h"

#include "diagnose/rule_file.h"
#include "log/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_TEAM_RULES 1000
#define MAX_TEAM_RULES_BYTES (1 << 20)
/* In raw text a pattern can run on over the lines, so it gets only this much at a time. */
#define TEAM_SEARCH_BYTES (8 << 10)

struct UserRules {
	GPtrArray *rules;
	GPtrArray *finders; /* of GRegex: each rule's pattern, for raw text */
};

/* In raw text, stamps come before a line's start and colours before its end. */
static char *without_anchors(const char *pattern)
{
	g_autoptr(GRegex) anchors = g_regex_new(
		"(\\\\[^AzZ]|\\[\\^?\\]?(?:\\\\.|[^]])*\\])|[$^]|\\\\[AzZ]", G_REGEX_RAW, 0, NULL);
	return g_regex_replace(anchors, pattern, -1, 0, "\\1", 0, NULL);
}

static bool compile_team_rule(UserRules *team, Rule *rule, GError **error)
{
	if (!rule->title)
		return fail(error, ERROR_INPUT, "it has no title");
	if (!(rule->regex = g_regex_new(rule->pattern, G_REGEX_OPTIMIZE, 0, error)))
		return false;
	if (g_regex_match(rule->regex, "", 0, NULL))
		return fail(error, ERROR_INPUT, "the pattern matches an empty line");

	g_autofree char *loose = without_anchors(rule->pattern);
	GRegex *finder = g_regex_new(loose, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, error);
	if (finder)
		g_ptr_array_add(team->finders, finder);
	return finder != NULL;
}

static bool compile_team_rules(UserRules *team, GError **error)
{
	if (team->rules->len > MAX_TEAM_RULES)
		return fail(error, ERROR_LIMIT, "it has over %d rules", MAX_TEAM_RULES);

	FOR_EACH (Rule *, rule, team->rules)
		if (!compile_team_rule(team, rule, error)) {
			g_prefix_error(error, "[%s]: ", rule->name);
			return false;
		}
	return true;
}

/* The log reader takes care of a BOM, CRLF and other encodings. */
static bool read_text(const char *path, GString *text, GError **error)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return fail(error, ERROR_INPUT, "%s", g_strerror(errno));

	GError *trouble = NULL;
	g_autoptr(LogReader) reader = log_reader_open_descriptor(descriptor, NULL, &trouble);
	LogLine line;
	while (reader && text->len <= MAX_TEAM_RULES_BYTES && log_reader_next(reader, &line, &trouble))
		g_string_append_printf(text, "%s\n", line.whole);
	close(descriptor);
	if (trouble) {
		g_propagate_error(error, trouble);
		return false;
	}
	return text->len <= MAX_TEAM_RULES_BYTES || fail(error, ERROR_LIMIT, "it is over 1 MiB");
}

UserRules *user_rules_load(const char *path, GError **error)
{
	g_autoptr(UserRules) team = g_new0(UserRules, 1);
	team->rules = g_ptr_array_new_with_free_func((GDestroyNotify)rule_free);
	team->finders = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
	g_autoptr(GString) text = g_string_new(NULL);
	if (read_text(path, text, error) &&
	    rule_file_parse(text->str, text->len, NULL, team->rules, error) &&
	    compile_team_rules(team, error))
		return g_steal_pointer(&team);
	g_prefix_error(error, "rules %s: ", path);
	return NULL;
}

void user_rules_free(UserRules *rules)
{
	g_ptr_array_unref(rules->rules);
	g_ptr_array_unref(rules->finders);
	g_free(rules);
}

const GPtrArray *user_rules_list(const UserRules *rules)
{
	return rules->rules;
}

static ssize_t find_team_pattern(const UserRules *team, const char *text, size_t length)
{
	ssize_t first = -1;
	FOR_EACH (const GRegex *, finder, team->finders) {
		g_autoptr(GMatchInfo) match = NULL;
		int start;
		if (g_regex_match_full(finder, text, (gssize)length, 0, G_REGEX_MATCH_NOTEMPTY, &match,
		                       NULL) &&
		    g_match_info_fetch_pos(match, 0, &start, NULL) && (first < 0 || start < first))
			first = start;
	}
	return first;
}

ssize_t user_rules_find(const UserRules *rules, const char *text, size_t length)
{
	for (size_t start = 0, next; start < length; start = next) {
		next = MIN(start + TEAM_SEARCH_BYTES, length);
		const char *feed = memchr(text + next, '\n', length - next);
		next = feed ? (size_t)(feed + 1 - text) : length;
		ssize_t found = find_team_pattern(rules, text + start, next - start);
		if (found >= 0)
			return (ssize_t)start + found;
	}
	return -1;
}
