/* The questions of code_file.h that the tokens around a place answer. */
#include "fix/code/code_file.h"

#include "symbols/source_declarator.h"
#include "symbols/source_names.h"

#define MAX_HEAD_TOKENS 512 /* that are read before a brace */

static bool ends_statement(const Token *token)
{
	return token->kind == TOKEN_END || (token_mark(token) && strchr(";{}", token_mark(token)));
}

/* The "<" of template arguments that end at `close`, or NULL. */
static const Token *opening_angle(const Token *close)
{
	int depth = 0;
	for (const Token *token = close; !ends_statement(token); token--) {
		depth += (token_mark(token) == '>') - (token_mark(token) == '<');
		if (depth == 0)
			return token;
	}
	return NULL;
}

const Token *code_name_start(const Token *leaf)
{
	const Token *start = leaf;
	while (token_is(start - 1, "::")) {
		const Token *part = start - 2;
		if (token_mark(part) == '>' && opening_angle(part))
			part = opening_angle(part) - 1;

		bool is_name = part->kind == TOKEN_WORD && !token_is_specifier(part) &&
		               !token_among(part, " return new else case using throw public ");
		if (!is_name)
			return start - 1;
		start = part;
	}
	return start;
}

const Token *code_statement_start(const Token *token)
{
	const Token *start = token;
	while (!ends_statement(start - 1) && token - start < MAX_HEAD_TOKENS)
		start--;
	while (start < token && start->kind == TOKEN_DIRECTIVE)
		start++;
	return start;
}

const Token *code_statement_end(const Token *token)
{
	for (int depth = 0; token->kind != TOKEN_END && depth >= 0; token++) {
		char mark = token_mark(token);
		if (mark == ';' && depth == 0)
			return token;
		depth += (mark == '(' || mark == '{') - (mark == ')' || mark == '}');
	}
	return NULL;
}

const Token *code_open_parenthesis(const Token *token)
{
	int depth = 0;
	for (token--; !ends_statement(token); token--) {
		depth += (token_mark(token) == ')') - (token_mark(token) == '(');
		if (depth < 0)
			return token;
	}
	return NULL;
}

bool code_is_member_access(const Token *token)
{
	return token_mark(token - 1) == '.' || token_is(token - 1, "->");
}

bool code_is_bare_name(const Token *token)
{
	return !code_is_member_access(token) && !token_is(token - 1, "::");
}

int code_count_arguments(const CodeFile *file, const Token *open)
{
	const Token *close = tokens_skip_group(open, file->end) - 1;
	if (close <= open + 1 || (close == open + 2 && token_is(open + 1, "void")))
		return 0;

	int count = 1;
	for (const Token *token = open; (token = tokens_find_mark(token + 1, close, ',')) < close;)
		count++;
	return count;
}

char *code_included(const Token *token)
{
	const char *word = directive_word(token);
	if (!g_str_has_prefix(word, "include"))
		return NULL;

	const char *open = word + strlen("include");
	open += strspn(open, " \t");
	if (*open != '<' && *open != '"')
		return NULL;

	size_t length = strcspn(open + 1, ">\"\n");
	return open[length + 1] == '>' || open[length + 1] == '"' ? g_strndup(open, length + 2) : NULL;
}

bool code_has_word(const CodeFile *file, const char *word, size_t length)
{
	FOR_TOKENS (token, file->tokens, file->end)
		if (token->length == length && memcmp(token->start, word, length) == 0)
			return true;
	return false;
}

bool code_uses_header(const CodeFile *file, const CodeFile *header)
{
	FOR_EACH (const Entity *, entity, header->outline->entities)
		if (!entity->owner && code_has_word(file, entity->leaf, strlen(entity->leaf)))
			return true;

	g_autoptr(GArray) minors = source_minor_names(header->outline->text);
	for (guint at = 0; at < minors->len; at++) {
		const MinorName *minor = &g_array_index(minors, MinorName, at);
		if (code_has_word(file, minor->start, minor->length))
			return true;
	}
	return false;
}

bool code_call_takes(const CodeFile *file, const Token *declared, int arguments)
{
	if (token_mark(declared + 1) != '(')
		return false;

	int taken = code_count_arguments(file, declared + 1);
	const Token *close = tokens_skip_group(declared + 1, file->end);
	bool has_default = tokens_find_mark(declared + 2, close, '=') < close;
	return arguments == taken || (has_default && arguments < taken) || token_is(close - 2, "...");
}
