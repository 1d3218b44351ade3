/* CMake has no grammar for conditions. It sweeps the arguments once for each level of precedence,
 * replacing each operation by its result:
 *
 *     NOT DEFINED X AND N LESS 3      with X unset and N = 2
 *     NOT 0 AND N LESS 3              predicates
 *     NOT 0 AND 1                     comparisons
 *     1 AND 1                         NOT
 *     1                               AND and OR, from the left
 *
 * So does this, since projects lean on the quirks: `NOT ${empty}` is a variable named NOT, and
 * `${empty} MATCHES x` is false. */
#include "base/files.h"
#include "cmake/eval/interpreter.h"
#include "project/value.h"

#include <stdlib.h>

typedef struct {
	const char *text;
	bool quoted;
} Token;

/* Tries the operation that starts at `tokens`. Returns how many it took, or 0. */
typedef guint Reducer(Evaluator *ev, const Token *tokens, guint count, bool *result);

static const char *keyword(const Token *token)
{
	return token->quoted ? "" : token->text;
}

static bool is_keyword(const Token *token, const char *name)
{
	return *keyword(token) == *name && g_str_equal(token->text, name);
}

/* The value of the variable that a token names, or NULL. */
static const char *named_value(const Evaluator *ev, const Token *token)
{
	if (token->quoted && (ev->policies & POLICY_QUOTES_ARE_LITERAL))
		return NULL;
	return variable(ev, token->text);
}

static const char *operand(const Evaluator *ev, const Token *token)
{
	const char *value = named_value(ev, token);
	return value ? value : token->text;
}

/* A token is a constant such as ON, a number, or else the name of a variable. */
static bool truth(const Evaluator *ev, const Token *token)
{
	const char *text = token->text;
	if (value_is_on(text))
		return true;
	if (value_is_off(text))
		return false;

	/* Parsing is slow, and of the words in capitals only INF and NAN are numbers. */
	bool may_be_number = !g_ascii_isupper(*text) || *text == 'I' || *text == 'N';
	if (may_be_number) {
		char *end;
		double number = g_ascii_strtod(text, &end);
		if (!*end)
			return number != 0;
	}
	return !value_is_off(named_value(ev, token));
}

static bool is_defined(const Evaluator *ev, const char *name)
{
	bool cached = g_str_has_prefix(name, "CACHE{");
	if (!g_str_has_suffix(name, "}") || !(cached || g_str_has_prefix(name, "ENV{")))
		return variable(ev, name);

	const char *start = strchr(name, '{') + 1;
	g_autofree char *inner = g_strndup(start, strlen(start) - 1);
	if (cached)
		return variables_get_cached(ev->variables, inner);
	return g_hash_table_lookup(ev->environment, inner);
}

static bool is_folder(const Evaluator *ev, const char *path)
{
	g_autofree char *full = disk_resolve(ev, NULL, path);
	return *path && disk_has_folder(ev, full);
}

static bool exists(const Evaluator *ev, const char *path)
{
	g_autofree char *full = disk_resolve(ev, NULL, path);
	return *path && (disk_has_file(ev, full) || disk_has_folder(ev, full) ||
	                 g_hash_table_contains(ev->outside, full));
}

/* A package that counts as found has every target of its namespace. */
static bool is_target(const Evaluator *ev, const char *name)
{
	if (project_find_target(ev->project, name))
		return true;

	const char *colons = strstr(name, "::");
	if (!colons)
		return false;
	g_autofree char *package = g_ascii_strdown(name, colons - name);
	return g_hash_table_contains(ev->outside, package);
}

static bool is_command(const Evaluator *ev, const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	return call_exists(ev, lower);
}

static bool is_absolute(const Evaluator *ev, const char *path)
{
	(void)ev;
	return path_is_absolute(path) || *path == '~';
}

static bool is_policy(const Evaluator *ev, const char *name)
{
	(void)ev;
	return g_str_has_prefix(name, "CMP0");
}

static const struct {
	const char *name;
	bool (*holds)(const Evaluator *ev, const char *operand); /* NULL: never */
} predicates[] = {
	{ "DEFINED", is_defined },      { "TARGET", is_target },   { "EXISTS", exists },
	{ "COMMAND", is_command },      { "POLICY", is_policy },   { "IS_DIRECTORY", is_folder },
	{ "IS_ABSOLUTE", is_absolute }, { "IS_READABLE", exists }, { "IS_WRITABLE", exists },
	{ "IS_EXECUTABLE", exists },    { "IS_SYMLINK", NULL },    { "TEST", NULL },
};

static guint reduce_predicate(Evaluator *ev, const Token *tokens, guint count, bool *result)
{
	for (size_t i = 0; count >= 2 && i < G_N_ELEMENTS(predicates); i++) {
		if (is_keyword(tokens, predicates[i].name)) {
			*result = predicates[i].holds && predicates[i].holds(ev, tokens[1].text);
			return 2;
		}
	}
	return 0;
}

static bool matches(Evaluator *ev, const char *subject, const char *pattern)
{
	g_autofree char *text = g_strdup(subject); /* it may be a CMAKE_MATCH_<n> */
	Match match;
	bool found = pattern_search(ev, pattern, text, strlen(text), &match);
	pattern_publish(ev, found ? &match : NULL);
	return found;
}

static bool numbers_satisfy(const char *left, const char *right, const char *relation)
{
	char *left_end, *right_end;
	double a = g_ascii_strtod(left, &left_end), b = g_ascii_strtod(right, &right_end);
	return left_end != left && right_end != right && order_satisfies((a > b) - (a < b), relation);
}

static bool is_relation(const char *name, const char *prefix)
{
	return g_str_has_prefix(name, prefix) &&
	       name_among(name + strlen(prefix), "EQUAL LESS GREATER LESS_EQUAL GREATER_EQUAL");
}

static guint reduce_comparison(Evaluator *ev, const Token *tokens, guint count, bool *result)
{
	*result = false;
	if (count >= 2 && is_keyword(tokens, "MATCHES"))
		return 2;
	if (count < 3)
		return 0;

	const char *name = keyword(&tokens[1]);
	if (!g_ascii_isupper(*name) || name_among(name, "AND OR NOT"))
		return 0;

	const char *left = operand(ev, &tokens[0]), *right = operand(ev, &tokens[2]);
	if (g_str_equal(name, "MATCHES")) {
		*result = matches(ev, left, tokens[2].text);
	} else if (is_relation(name, "STR")) {
		*result = order_satisfies(strcmp(left, right), name + strlen("STR"));
	} else if (is_relation(name, "VERSION_")) {
		*result = order_satisfies(version_compare(left, right), name + strlen("VERSION_"));
	} else if (is_relation(name, "")) {
		*result = numbers_satisfy(left, right, name);
	} else if (g_str_equal(name, "IN_LIST")) {
		g_autoptr(Words) list = words_split(variable(ev, tokens[2].text));
		*result = strings_have(list->items, left);
	} else if (g_str_equal(name, "PATH_EQUAL")) {
		*result = g_str_equal(left, right);
	} else if (g_str_equal(name, "IS_NEWER_THAN")) {
		*result = true; /* as in CMake when a file's time is not known */
	} else {
		return 0;
	}
	return 3;
}

static guint reduce_negation(Evaluator *ev, const Token *tokens, guint count, bool *result)
{
	if (count < 2 || !is_keyword(tokens, "NOT"))
		return 0;
	*result = !truth(ev, &tokens[1]);
	return 2;
}

static guint reduce_junction(Evaluator *ev, const Token *tokens, guint count, bool *result)
{
	if (count < 3 || !name_among(keyword(&tokens[1]), "AND OR"))
		return 0;

	bool left = truth(ev, &tokens[0]), right = truth(ev, &tokens[2]);
	if (is_keyword(&tokens[1], "AND"))
		*result = left && right;
	else
		*result = left || right;
	return 3;
}

static Token result_token(bool result)
{
	return (Token){ result ? "1" : "0", true };
}

/* Replaces the operations of one level by their results. Returns how many tokens are left. */
static guint sweep(Evaluator *ev, Reducer *reduce, Token *tokens, guint count)
{
	guint kept = 0;
	for (guint i = 0; i < count;) {
		bool result;
		guint taken = reduce(ev, tokens + i, count - i, &result);
		if (!taken) {
			tokens[kept++] = tokens[i++];
			continue;
		}

		if (!limits_in_time(ev))
			return 0;
		tokens[kept++] = result_token(result);
		i += taken;
	}
	return kept;
}

/* The tokens have no parentheses, and are used up. */
static bool evaluate_flat(Evaluator *ev, Token *tokens, guint count)
{
	static Reducer *const levels[] = { reduce_predicate, reduce_comparison, reduce_negation,
		                               reduce_junction };
	for (size_t level = 0; level < G_N_ELEMENTS(levels); level++) {
		for (guint before = 0; count > 1 && count != before;) {
			before = count;
			count = sweep(ev, levels[level], tokens, count);
		}
	}
	return count == 1 && truth(ev, tokens);
}

bool condition_holds(Evaluator *ev, const CmakeCommand *command, const Substitution *macro)
{
	Words *words = expand_arguments(ev, command, macro, ev->quoted);
	g_autofree Token *stack = g_new(Token, words_count(words) + 1);
	guint height = 0;
	guint open = 0; /* parentheses */

	for (guint i = 0; i < words_count(words); i++) {
		if (open && !limits_in_time(ev))
			break;

		/* At a ")", all back to its "(" is replaced by its result. */
		Token token = { word(words, i), ev->quoted->data[i] };
		if (open && is_keyword(&token, ")")) {
			guint end = height;
			while (height > 0) {
				height--;
				if (is_keyword(&stack[height], "("))
					break;
			}
			token = result_token(evaluate_flat(ev, stack + height + 1, end - height - 1));
			open--;
		} else if (is_keyword(&token, "(")) {
			open++;
		}
		stack[height++] = token;
	}

	bool holds = false;
	if (!open)
		holds = evaluate_flat(ev, stack, height);
	recycle_arguments(ev, words);
	return holds;
}
