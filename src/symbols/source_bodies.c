#include "symbols/source_bodies.h"

/* The tokens from a definition's name to the end of its body or its initialiser. */
static GArray *read_definition(const Outline *outline, const Entity *entity)
{
	const char *file_end = outline->text + g_bytes_get_size(outline->file);
	Lexer lexer;
	lexer_start(&lexer, entity->name, file_end - entity->name);

	GArray *tokens = g_array_new(false, false, sizeof(Token));
	int depth = 0;
	for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
		g_array_append_val(tokens, token);
		char mark = token_mark(&token);
		depth += (mark == '{') - (mark == '}');
		if (depth <= 0 && (mark == ';' || mark == '}') && token.start + 1 >= entity->end)
			break;
	}
	return tokens;
}

/* Whether the type that starts at `token` makes a constant: "const char *name" is none. */
static bool declares_constant(const Token *token, const Token *end)
{
	bool constant = false;
	for (; token < end && !(token_mark(token) && strchr("=;({[", token_mark(token))); token++) {
		if (token_is(token, "constexpr"))
			return true;
		if (token_is(token, "const"))
			constant = true;
		else if (token_mark(token) == '*')
			constant = false;
	}
	return constant;
}

static bool has_static_variable(const Outline *outline, const Entity *function)
{
	g_autoptr(GArray) tokens = read_definition(outline, function);
	const Token *first = (const Token *)tokens->data;
	for (guint i = 0; i < tokens->len; i++)
		if (token_among(first + i, " static thread_local _Thread_local __thread ") &&
		    !declares_constant(first + i, first + tokens->len))
			return true;
	return false;
}

static bool is_variable(const Entity *data)
{
	g_autoptr(GArray) tokens = tokens_between(data->specifiers, data->name);
	const Token *first = &g_array_index(tokens, Token, 0);
	return !declares_constant(first, first + tokens->len);
}

bool outline_has_state(const Outline *outline)
{
	FOR_EACH (const Entity *, entity, outline->entities) {
		if (!entity->defined)
			continue;
		if (entity->kind == ENTITY_DATA && is_variable(entity))
			return true;
		if (entity->kind == ENTITY_FUNCTION && has_static_variable(outline, entity))
			return true;
	}
	return false;
}

bool definitions_read_alike(const Outline *one_file, const Entity *one, const Outline *other_file,
                            const Entity *other)
{
	g_autoptr(GArray) left = read_definition(one_file, one);
	g_autoptr(GArray) right = read_definition(other_file, other);
	if (left->len != right->len)
		return false;

	for (guint i = 0; i < left->len; i++)
		if (!tokens_equal(&g_array_index(left, Token, i), &g_array_index(right, Token, i)))
			return false;
	return true;
}
