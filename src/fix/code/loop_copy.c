/* A constant loop variable that copies each element:
 *
 *     for (const Row row : rows)     becomes     for (const Row &row : rows)
 *
 * The copy matters if the body changes the range and then reads the variable, or relies on the
 * variable's address or life. So the work here is to look for any sign of that. */
#include "fix/code/cures.h"

#define ONLY_READ " size empty length count contains cbegin cend "

typedef struct {
	const CodeFile *file;
	const Token *open, *name, *colon, *close; /* `name` is the "[" of a structured binding */
	const Token *end;                         /* of the body */
} Loop;

/* It may lie too far down, which only makes the search stricter. */
static const Token *end_of_body(const CodeFile *file, const Token *first)
{
	if (token_mark(first) == '{')
		return tokens_skip_group(first, file->end);

	const Token *end = code_statement_end(first);
	if (!end || token_among(first, " if for while do switch try "))
		return code_block(file, first)->close;
	return end;
}

static bool read_loop(const CodeError *error, Loop *loop)
{
	const CodeFile *file = error->file;
	const Token *open = code_open_parenthesis(error->at);
	if (!open || !token_is(open - 1, "for") || !code_body(file, open))
		return false;

	const Token *close = tokens_skip_group(open, file->end) - 1;
	const Token *colon = tokens_find_mark(open + 1, close, ':');
	if (colon == close || !code_block(file, close + 1))
		return false;

	const Token *name = colon - 1;
	while (token_mark(colon - 1) == ']' && name > open && token_mark(name) != '[')
		name--;
	*loop = (Loop){ file, open, name, colon, close, end_of_body(file, close + 1) };
	return name > open + 1 && tokens_have_word(open->start, name->start, "const");
}

static bool is_among(const Token *word, const Token *from, const Token *to)
{
	FOR_TOKENS (token, from, to)
		if (word->kind == TOKEN_WORD && tokens_equal(token, word) && !token_is(token + 1, "::"))
			return true;
	return false;
}

static bool is_variable(const Loop *loop, const Token *token)
{
	return code_is_bare_name(token) && is_among(token, loop->name, loop->colon);
}

static bool names_range(const Loop *loop, const Token *token)
{
	return is_among(token, loop->colon, loop->close);
}

/* As after `Row &first = rows[0];`, or a lambda that has the range. */
static bool leads_to_range(const Loop *loop, const Token *token)
{
	const Token *declared = code_is_bare_name(token) ? lookup_local(loop->file, token) : NULL;
	const Token *end = declared ? code_statement_end(declared) : NULL;
	if (!end || declared > loop->open || !code_body(loop->file, declared) ||
	    !token_among(declared - 1, " & * auto iterator "))
		return false;

	FOR_TOKENS (part, declared + 1, end)
		if (names_range(loop, part))
			return true;
	return false;
}

static bool only_reads(const Loop *loop, const Token *token)
{
	if (token_among(token + 1, " . -> ") && token_among(token + 2, ONLY_READ))
		return true;

	/* A new object that is given the range's owner keeps it for later. */
	const Token *open = code_open_parenthesis(token);
	bool is_owner = token_mark(loop->close - 1) == ')' && token_among(token + 1, " , ) ");
	return is_owner && open && token_is(code_name_start(open - 1) - 1, "new");
}

/* Whether the expression starts from a variable or parameter of the function. After
 * `auto &taken = seats_;`, `taken` is as little the function's own as `seats_` is. */
static bool starts_from_local(const CodeFile *file, const Token *root)
{
	while (root < file->end && root->kind != TOKEN_WORD)
		root++;

	const Token *declared = lookup_local(file, root);
	if (declared && code_body(file, declared) && token_among(declared - 1, " & * ") &&
	    token_mark(declared + 1) == '=' && declared + 2 < root - 1)
		return starts_from_local(file, declared + 2);
	return declared;
}

/* A member or a global can be changed by a function that is not given it. */
static bool is_open_to_calls(const Loop *loop)
{
	if (starts_from_local(loop->file, loop->colon + 1))
		return false;

	const Token *body = code_body(loop->file, loop->open)->open;
	while (token_among(body - 1, " override final noexcept "))
		body--;
	return !token_is(body - 1, "const");
}

static bool is_own_call(const Token *token)
{
	return token->kind == TOKEN_WORD && token_mark(token + 1) == '(' &&
	       !token_is(code_name_start(token), "std") &&
	       !token_among(token, " if for while switch return sizeof assert printf push_back"
	                           " emplace_back append c_str" ONLY_READ);
}

/* NULL if nothing shows that it does. */
static const char *why_copy_matters(const Loop *loop)
{
	bool open_to_calls = is_open_to_calls(loop);
	FOR_TOKENS (token, loop->close + 1, loop->end) {
		if (is_variable(loop, token)) {
			if (token_mark(token - 1) == '&' && token_mark(token - 2) != '&')
				return "the body takes its address";
			if (token_is(token + 1, "->"))
				return "it may keep alive what it points to";
			if (token_is(token - 2, "decltype"))
				return "the body uses its type";
		} else if (token_among(token, " const_cast unlock Unlock wait co_await co_yield ")) {
			return "other code may change the element meanwhile";
		} else if (token->kind == TOKEN_WORD &&
		           (names_range(loop, token) || leads_to_range(loop, token))) {
			if (!only_reads(loop, token))
				return "the body may change the range";
		} else if (open_to_calls && is_own_call(token)) {
			return "the body calls a function that may change the range";
		}
	}
	return NULL;
}

/* Whether the file writes "Row &row" more often than "Row& row". */
static bool puts_sign_at_name(const CodeFile *file)
{
	int balance = 0;
	FOR_TOKENS (token, file->tokens, file->end)
		if (token_mark(token) == '&' && token[-1].kind == TOKEN_WORD && token[1].kind == TOKEN_WORD)
			balance += (token->start[-1] == ' ') - (token->start[1] == ' ');
	return balance > 0;
}

bool cure_loop_copy(Repair *repair, const CodeError *error)
{
	Loop loop;
	if (!read_loop(error, &loop))
		return false;

	const Token *type = loop.name - 1;
	if (token_mark(type) == '&')
		return repair_follows_patches(repair);

	const char *why = why_copy_matters(&loop);
	if (why)
		return repair_refuse(repair, "the loop's copy may be needed: %s", why);

	const CodeFile *file = error->file;
	repair_insert(repair, file,
	              puts_sign_at_name(file) ? loop.name->start : type->start + type->length, "&");
	repair_summarize(repair, "bind the loop variable at %s:%u by reference", file->path,
	                 error->line);
	repair_explain(repair, "the variable is constant, and nothing in the body changes the range");
	repair_conclude(repair, REASON_NONE, "A constant reference reads the element without a copy.",
	                NULL);
	return true;
}
