#include "symbols/source_guards.h"

#include "symbols/source_lexer.h"

/* An #if whose branch is open. */
typedef struct {
	Token condition;
	bool in_else;
} Branch;

static void add_macros(GPtrArray *guards, const Branch *branch)
{
	const char *start = branch->condition.start;
	g_autoptr(GArray) tokens = tokens_between(start + 1, start + branch->condition.length);
	const Token *keyword = &g_array_index(tokens, Token, 0);
	bool reversed = token_among(keyword, " ifndef elifndef ") != branch->in_else, negated = false;

	for (const Token *token = keyword + 1; token < keyword + tokens->len; token++) {
		negated |= token_mark(token) == '!' && token_mark(token + 1) != '=';
		if (token->kind != TOKEN_WORD || token_is(token, "defined"))
			continue;
		g_ptr_array_add(guards, g_strdup_printf("%s%.*s", negated != reversed ? "!" : "",
		                                        (int)token->length, token->start));
		negated = false;
	}
}

GPtrArray *source_guards(GBytes *file, const char *place)
{
	g_autoptr(GArray) open = g_array_new(false, false, sizeof(Branch));
	Lexer lexer;
	lexer_start(&lexer, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
	lexer.verbatim = true;

	for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END && token.start < place;) {
		const char *word = directive_word(&token);
		if (g_str_has_prefix(word, "if"))
			g_array_append_vals(open, &(Branch){ token, false }, 1);
		else if (!open->len)
			continue;
		else if (g_str_has_prefix(word, "elif"))
			g_array_index(open, Branch, open->len - 1).condition = token;
		else if (g_str_has_prefix(word, "else"))
			g_array_index(open, Branch, open->len - 1).in_else = true;
		else if (g_str_has_prefix(word, "endif"))
			g_array_set_size(open, open->len - 1);
	}

	GPtrArray *guards = g_ptr_array_new_with_free_func(g_free);
	for (guint at = 0; at < open->len; at++)
		add_macros(guards, &g_array_index(open, Branch, at));
	return guards;
}
