#include "symbols/source_guards.h"

#define MAX_NESTING 32 /* of parentheses in a condition */

static void add_macros(GPtrArray *guards, const Token *directive, bool in_else)
{
	g_autoptr(GArray) tokens =
		tokens_between(directive->start + 1, directive->start + directive->length);
	const Token *keyword = &g_array_index(tokens, Token, 0);
	bool reversed = token_among(keyword, " ifndef elifndef ") != in_else, negated = false;

	for (const Token *token = keyword + 1; token < keyword + tokens->len; token++) {
		negated |= token_mark(token) == '!' && token_mark(token + 1) != '=';
		if (token->kind != TOKEN_WORD || token_is(token, "defined"))
			continue;
		g_ptr_array_add(guards, g_strdup_printf("%s%.*s", negated != reversed ? "!" : "",
		                                        (int)token->length, token->start));
		negated = false;
	}
}

typedef struct {
	const Token *at, *end;
	MacroLookup *lookup;
	void *data;
	unsigned depth;
} Expression;

static Truth opposite(Truth truth)
{
	return TRUTH_YES - truth;
}

static bool is_at_pair(const Expression *expression, char mark)
{
	const Token *at = expression->at;
	return at + 1 < expression->end && token_mark(at) == mark && token_mark(at + 1) == mark;
}

/* comparison: ("<" | "<=" | "==" | "!=" | ">=" | ">") (name | number)
 *
 * Gives the last token, or NULL if no comparison is next. */
static const Token *read_comparison(Expression *expression, unsigned *accepts)
{
	const Token *at = expression->at;
	if (at + 1 >= expression->end)
		return NULL;

	bool has_equals = token_mark(at + 1) == '=';
	const Token *compared = at + 1 + has_equals;
	if (compared == expression->end ||
	    (compared->kind != TOKEN_WORD && compared->kind != TOKEN_NUMBER))
		return NULL;

	*accepts = has_equals ? ORDER_SAME : 0;
	if (token_mark(at) == '<')
		*accepts |= ORDER_BELOW;
	else if (token_mark(at) == '>')
		*accepts |= ORDER_ABOVE;
	else if (token_mark(at) == '!' && has_equals)
		*accepts = ORDER_BELOW | ORDER_ABOVE;
	else if (token_mark(at) != '=')
		return NULL;

	expression->at = compared + 1;
	return compared;
}

/* `is_bare` says that no "!" or "defined" stands before the name, which would bind first. */
static Truth ask(Expression *expression, const Token *word, bool is_bare)
{
	unsigned accepts = 0;
	const Token *other = is_bare ? read_comparison(expression, &accepts) : NULL;
	g_autofree char *name = token_text(word);
	g_autofree char *compared = other ? token_text(other) : NULL;
	return expression->lookup(&(MacroQuestion){ name, compared, accepts }, expression->data);
}

static Truth read_alternatives(Expression *expression);

/* operand: "!"... ( "(" alternatives ")" | ["defined"] name | "defined" "(" name ")" | number )
 *        | name comparison */
static Truth read_operand(Expression *expression)
{
	const Token *first = expression->at;
	bool negated = false;
	for (; expression->at < expression->end; expression->at++) {
		if (token_mark(expression->at) == '!')
			negated = !negated;
		else if (!token_is(expression->at, "defined"))
			break;
	}
	if (expression->at == expression->end)
		return TRUTH_UNKNOWN;

	const Token *token = expression->at++;
	Truth truth = TRUTH_UNKNOWN;
	if (token_mark(token) == '(' && expression->depth < MAX_NESTING) {
		const Token *after = tokens_skip_group(token, expression->end);
		Expression inner = { token + 1, MAX(after - 1, token + 1), expression->lookup,
			                 expression->data, expression->depth + 1 };
		truth = read_alternatives(&inner);
		expression->at = after;
	} else if (token->kind == TOKEN_WORD) {
		truth = ask(expression, token, token == first);
	} else if (token->kind == TOKEN_NUMBER) {
		truth = token_is(token, "0") ? TRUTH_NO : TRUTH_YES;
	}

	/* Arithmetic and calls are not worked out. */
	while (expression->at < expression->end && !is_at_pair(expression, '&') &&
	       !is_at_pair(expression, '|')) {
		truth = TRUTH_UNKNOWN;
		if (token_mark(expression->at) == '(')
			expression->at = tokens_skip_group(expression->at, expression->end);
		else
			expression->at++;
	}
	return negated ? opposite(truth) : truth;
}

/* conjunction: operand ("&&" operand)... */
static Truth read_conjunction(Expression *expression)
{
	Truth truth = read_operand(expression);
	while (is_at_pair(expression, '&')) {
		expression->at += 2;
		Truth next = read_operand(expression);
		truth = MIN(truth, next);
	}
	return truth;
}

/* alternatives: conjunction ("||" conjunction)... */
static Truth read_alternatives(Expression *expression)
{
	Truth truth = read_conjunction(expression);
	while (is_at_pair(expression, '|')) {
		expression->at += 2;
		Truth next = read_conjunction(expression);
		truth = MAX(truth, next);
	}
	return truth;
}

/* Whether the condition of an #if, #elif or #else holds. */
static Truth directive_holds(const Token *directive, MacroLookup *lookup, void *data)
{
	g_autoptr(GArray) tokens =
		tokens_between(directive->start + 1, directive->start + directive->length);
	const Token *keyword = &g_array_index(tokens, Token, 0);
	if (!tokens->len || token_is(keyword, "else"))
		return TRUTH_YES;

	Expression expression = { keyword + 1, keyword + tokens->len, lookup, data, 0 };
	Truth truth = read_alternatives(&expression);
	return token_among(keyword, " ifndef elifndef ") ? opposite(truth) : truth;
}

/* A new array of Token: the #if lines that are open at `place`, each with its #elif and #else lines
 * so far. */
static GArray *open_directives(GBytes *file, const char *place)
{
	GArray *open = g_array_new(false, false, sizeof(Token));
	g_autoptr(GArray) starts = g_array_new(false, false, sizeof(guint));
	Lexer lexer;
	lexer_start(&lexer, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
	lexer.verbatim = true;

	for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END && token.start < place;) {
		const char *word = directive_word(&token);
		if (g_str_has_prefix(word, "if"))
			g_array_append_val(starts, open->len);
		if (!starts->len)
			continue;

		if (g_str_has_prefix(word, "if") || g_str_has_prefix(word, "el")) {
			g_array_append_val(open, token);
		} else if (g_str_has_prefix(word, "endif")) {
			g_array_set_size(open, g_array_index(starts, guint, starts->len - 1));
			g_array_set_size(starts, starts->len - 1);
		}
	}
	return open;
}

static bool is_later_branch(const GArray *open, guint at)
{
	return at < open->len &&
	       g_str_has_prefix(directive_word(&g_array_index(open, Token, at)), "el");
}

GPtrArray *source_guards(GBytes *file, const char *place)
{
	g_autoptr(GArray) open = open_directives(file, place);
	GPtrArray *guards = g_ptr_array_new_with_free_func(g_free);
	for (guint at = 0; at < open->len; at++) {
		if (is_later_branch(open, at + 1))
			continue;

		const Token *directive = &g_array_index(open, Token, at);
		bool in_else = g_str_has_prefix(directive_word(directive), "else");
		add_macros(guards, in_else ? directive - 1 : directive, in_else);
	}
	return guards;
}

Truth source_is_compiled(GBytes *file, const char *place, MacroLookup *lookup, void *data)
{
	g_autoptr(GArray) open = open_directives(file, place);
	Truth compiled = TRUTH_YES;
	for (guint at = 0; at < open->len; at++) {
		Truth holds = directive_holds(&g_array_index(open, Token, at), lookup, data);
		if (is_later_branch(open, at + 1))
			holds = opposite(holds);
		compiled = MIN(compiled, holds);
	}
	return compiled;
}

bool directive_asks_about(const Token *directive, const char *macro)
{
	const char *word = directive_word(directive);
	if (!g_str_has_prefix(word, "if") && !g_str_has_prefix(word, "elif"))
		return false;

	return tokens_have_word(word, directive->start + directive->length, macro);
}

bool source_asks_about(GBytes *file, const char *macro)
{
	const char *text = g_bytes_get_data(file, NULL);
	if (!text || !strstr(text, macro))
		return false;

	Lexer lexer;
	lexer_start(&lexer, text, g_bytes_get_size(file));
	lexer.verbatim = true;
	for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
		if (directive_asks_about(&token, macro))
			return true;
	return false;
}
