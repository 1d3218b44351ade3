#include "symbols/source_bodies.h"

#include "symbols/source_guards.h"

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

bool entity_has_state(const Outline *outline, const Entity *entity)
{
	if (!entity->defined)
		return false;
	if (entity->kind == ENTITY_DATA)
		return is_variable(entity);
	return entity->kind == ENTITY_FUNCTION && has_static_variable(outline, entity);
}

bool outline_has_state(const Outline *outline)
{
	FOR_EACH (const Entity *, entity, outline->entities)
		if (entity_has_state(outline, entity))
			return true;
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

bool definition_is_canned(const Outline *outline, const Entity *function)
{
	g_autoptr(GArray) tokens = read_definition(outline, function);
	const Token *first = (const Token *)tokens->data;
	guint at = 0;
	while (at < tokens->len && token_mark(first + at) != '{')
		at++;
	if (function->kind != ENTITY_FUNCTION || at == tokens->len)
		return false;

	for (; at < tokens->len; at++) {
		const Token *token = first + at;
		bool is_discarded = at >= 2 && token_is(token - 2, "void") && token_mark(token - 1) == ')';
		if (token->kind == TOKEN_WORD && !is_discarded && !token_looks_like_macro(token) &&
		    !token_among(token, " return void true false nullptr "))
			return false;

		/* A macro with arguments may do anything. */
		if (token_mark(token) == '(' && token_looks_like_macro(token - 1))
			return false;
	}
	return true;
}

bool body_depends_on(const Outline *outline, const Entity *function, const char *macro)
{
	g_autoptr(GArray) tokens = read_definition(outline, function);
	if (!tokens->len)
		return false;

	const char *end = g_array_index(tokens, Token, tokens->len - 1).start;
	const char *file_end = outline->text + g_bytes_get_size(outline->file);
	Lexer lexer;
	lexer_start(&lexer, function->head_end, file_end - function->head_end);
	lexer.verbatim = true;
	for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END && token.start < end;)
		if (token_is(&token, macro) || directive_asks_about(&token, macro))
			return true;
	return false;
}

/* Only a type stands between the start of such a statement and the name. */
static bool starts_declaration(const Token *first, const Token *name)
{
	const Token *start = name;
	while (start > first && (start[-1].kind == TOKEN_WORD || token_mark(start - 1) == '*'))
		start--;
	if (start == name || start == first || start->kind != TOKEN_WORD)
		return false;

	char before = token_mark(start - 1);
	return before && strchr(";{}", before) && !token_looks_like_macro(start) &&
	       !token_among(start, " return else do throw new delete co_return co_await co_yield ");
}

bool outline_declares_in_body(const Outline *outline, const char *name)
{
	FOR_EACH (const Entity *, entity, outline->entities) {
		if (entity->kind != ENTITY_FUNCTION || !entity->defined)
			continue;

		g_autoptr(GArray) tokens = read_definition(outline, entity);
		const Token *first = (const Token *)tokens->data;
		for (guint i = 0; i + 1 < tokens->len; i++)
			if (token_is(first + i, name) && token_mark(first + i + 1) == '(' &&
			    starts_declaration(first, first + i))
				return true;
	}
	return false;
}

/* A method or a friend under an #if leaves the layout as it is. */
static bool has_data_under(const Outline *outline, const Entity *type, const char *macro)
{
	const char *file_end = outline->text + g_bytes_get_size(outline->file);
	Lexer lexer;
	lexer_start(&lexer, type->start, file_end - type->start);
	lexer.verbatim = true;

	int depth = 0;
	bool is_under = false;
	bool is_data = true;
	for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
		char mark = token_mark(&token);
		depth += (mark == '{') - (mark == '}');
		if (depth <= 0 && mark == ';')
			break;
		if (depth != 1)
			continue;

		if (directive_asks_about(&token, macro))
			is_under = true;
		else if (g_str_has_prefix(directive_word(&token), "endif"))
			is_under = false;

		if (mark == '(' || token_among(&token, " friend static using typedef enum "))
			is_data = false;
		if (mark == ';' && is_under && is_data)
			return true;
		if (mark == ';')
			is_data = true;
	}
	return false;
}

static bool is_declared_twice(const Outline *outline, const Entity *type)
{
	FOR_EACH (const Entity *, other, outline->entities)
		if (other != type && other->kind == type->kind && g_str_equal(other->leaf, type->leaf) &&
		    g_str_equal(other->scope, type->scope))
			return true;
	return type->has_twin;
}

bool type_depends_on(const Outline *outline, const Entity *type, const char *macro)
{
	g_autoptr(GPtrArray) guards = source_guards(outline->file, type->name);
	FOR_EACH (const char *, guard, guards)
		if (g_str_equal(guard + (*guard == '!'), macro) && is_declared_twice(outline, type))
			return true;
	return has_data_under(outline, type, macro);
}
