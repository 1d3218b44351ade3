/* That a header has the name does not show that the code means the header's:
 *
 *     total = 0;  ...  total += price;      a local variable has lost its declaration
 *     log(code);                            nobody takes a logarithm and drops it
 *     sleep(250);                           git shows that the class had a sleep()
 *
 * Without any such sign, a forgotten #include is by far the likeliest cause. */
#include "fix/code/other_meaning.h"

#include "base/text.h"
#include "fix/code/wrapping_header.h"
#include "fix/locate/name_words.h"
#include "symbols/standard.h"

#define MAX_BASE_DEPTH 4
#define SETS_GLOBALS "(?i)main|init|set|pars|load|read|config|start|open|creat|updat|regist"

typedef struct {
	Repair *repair;
	const CodeFile *file;
	const Token *token;
	const char *name;
	const Declaration *namesake; /* NULL for the standard's */
} Use;

/* What git shows */

static bool suits(const Use *use, const CodeFile *file, const Token *declared)
{
	if (token_mark(use->token + 1) != '(')
		return token_mark(declared + 1) != '(';
	return token_mark(declared + 1) != '(' ||
	       code_call_takes(file, declared, code_count_arguments(use->file, use->token + 1));
}

static bool had_local(const Use *use, const CodeFile *old)
{
	const Entity *now = code_function(use->file, use->token);
	FOR_TOKENS (token, old->tokens, old->end) {
		const Entity *then =
			now && tokens_equal(token, use->token) ? code_function(old, token) : NULL;
		if (then && g_str_equal(then->leaf, now->leaf) &&
		    g_str_equal(then->qualifier, now->qualifier) && token->start > then->parameters &&
		    code_is_bare_name(token) && lookup_local(old, token))
			return true;
	}
	return false;
}

static bool is_plain_word_of_standard(const char *name)
{
	FOR_EACH (const StandardName *, row, standard_names_find(name))
		if (row->arguments >= 0)
			return true;
	return false;
}

/* A file's own copy of a function is mostly removed so that the shared one is used. But its own
 * `log` or `sleep` is seldom a copy of the standard's. */
static bool had_its_own(const Use *use, const CodeFile *old)
{
	g_autoptr(GPtrArray) declarations = declaration_list_new();
	declarations_add_from(declarations, old, use->name);
	FOR_EACH (const Declaration *, one, declarations) {
		if (!one->entity || !one->entity->defined || !suits(use, old, one->token))
			continue;
		if (one->kind == DECLARES_VALUE || (!use->namesake && is_plain_word_of_standard(use->name)))
			return true;
	}
	return false;
}

static bool had_member(const Use *use, const CodeFile *old, const CodeBlock *class)
{
	FOR_TOKENS (token, old->tokens, old->end) {
		const CodeBlock *block = tokens_equal(token, use->token) ? code_block(old, token) : NULL;
		if (block && block->kind == BLOCK_CLASS && g_str_equal(block->name, class->name) &&
		    token_declares_member(old, block, token) && suits(use, old, token))
			return true;
	}
	return false;
}

/* The change that removed the member from the class of that name, or from one of its bases. */
static const char *find_removal_of_member(const Use *use, const char *name, int depth)
{
	const CodeFile *file;
	const CodeBlock *class =
		*name && depth < MAX_BASE_DEPTH ? lookup_class(use->repair, use->file, name, &file) : NULL;
	if (!class)
		return NULL;

	FOR_EACH (const EarlierFile *, old, repair_earlier_files(use->repair, file))
		if (had_member(use, old->file, class))
			return old->change;

	const char *change = NULL;
	FOR_TOKENS (token, tokens_find_mark(class->head, class->open, ':'), class->open) {
		g_autofree char *base = token_text(token);
		if (!change && token_names_base(token))
			change = find_removal_of_member(use, base, depth + 1);
	}
	return change;
}

/* Whether the same change made the namesake, which is then the old thing in a new place. */
static bool has_moved(const Use *use, const char *change)
{
	const Declaration *namesake = use->namesake;
	if (!namesake)
		return false;

	FOR_EACH (const EarlierFile *, old, repair_earlier_files(use->repair, namesake->file)) {
		if (!g_str_equal(old->change, change))
			continue;

		const CodeBlock *block = code_block(namesake->file, namesake->token);
		if (block && block->kind == BLOCK_CLASS)
			return !code_has_word(old->file, namesake->token->start, namesake->token->length);

		g_autoptr(GPtrArray) declarations = declaration_list_new();
		declarations_add_from(declarations, old->file, use->name);
		return !declarations->len;
	}
	return false;
}

static const char *why_by_history(const Use *use)
{
	const char *change = NULL, *what = "member";
	FOR_EACH (const EarlierFile *, old, repair_earlier_files(use->repair, use->file)) {
		if (had_local(use, old->file))
			what = "local variable or parameter";
		else if (had_its_own(use, old->file))
			what = "file's own definition";
		else
			continue;

		change = old->change;
		break;
	}

	g_autofree char *scope = code_scope(use->file, use->token);
	if (!change)
		change = find_removal_of_member(use, scope, 0);
	if (!change || has_moved(use, change))
		return NULL;
	return report_format(use->repair->context->report, "%s removed the %s of that name", change,
	                     what);
}

/* Variables */

static bool is_set(const Token *token)
{
	return token_mark(token + 1) == '=' && token_mark(token + 2) != '=';
}

static bool is_counted(const Token *token)
{
	char next = token_mark(token + 1), second = token_mark(token + 2);
	if (next && strchr("+-*|", next) && (second == '=' || (second == next && next != '|')))
		return true;
	return token_mark(token - 1) == '+' && token_mark(token - 2) == '+';
}

/* The function starts by setting it, and then works with it: no earlier value counts. */
static bool is_scratch(const Use *use, const CodeBlock *body)
{
	const Token *first = NULL;
	bool is_read = false;
	FOR_TOKENS (token, body->open, body->close) {
		if (!tokens_equal(token, use->token) || !code_is_bare_name(token))
			continue;
		if (!first && !is_set(token))
			return false;
		if (!first)
			first = token;
		else if (is_counted(token))
			return true;
		is_read |= !is_set(token);
	}

	const Entity *function = code_function(use->file, use->token);
	return is_read && function &&
	       !g_regex_match_simple(SETS_GLOBALS, function->leaf, G_REGEX_RAW, 0);
}

static const char *why_variable_is_local(const Use *use)
{
	const CodeFile *file = use->file;
	const CodeBlock *body = code_body(file, use->token);
	if (!body || g_regex_match_simple("^([A-Z]|[gks](_|[A-Z]))", use->name, G_REGEX_RAW, 0))
		return NULL;

	const Token *local = NULL;
	FOR_TOKENS (token, file->tokens, file->end) {
		if (!tokens_equal(token, use->token) || !code_is_bare_name(token) ||
		    !code_body(file, token))
			continue;

		/* Two functions have hardly lost the same declaration. */
		const Token *declared = lookup_local(file, token);
		if (!declared && code_body(file, token) != body)
			return NULL;
		if (declared)
			local = declared;
	}

	if (is_scratch(use, body))
		return "the function sets it before it reads it, as it would a local variable";
	if (!local)
		return NULL;
	return report_format(use->repair->context->report, "%s:%u has a local variable of that name",
	                     file->path, code_line(file, local));
}

/* Calls */

static bool is_statement(const CodeFile *file, const Token *call)
{
	const Token *before = call - 1;
	bool starts = token_among(before, " ; { } else ") || before->kind == TOKEN_DIRECTIVE;
	if (token_mark(before) == ')' && code_open_parenthesis(before))
		starts = token_among(code_open_parenthesis(before) - 1, " if while ");
	return starts && token_mark(tokens_skip_group(call + 1, file->end)) == ';';
}

static const char *why_call_is_not_standard(const Use *use, const char *header)
{
	const Token *argument = use->token + 2;
	int count = code_count_arguments(use->file, use->token + 1);
	bool is_of_math = name_among(header, "math.h cmath") && !name_among(use->name, "modf frexp");
	bool only_gives_result = is_of_math || name_among(use->name, "min max abs") ||
	                         (count == 1 && name_among(use->name, "move forward"));
	if (only_gives_result && is_statement(use->file, use->token))
		return "the standard's only gives a result, and the call drops that";
	if (is_of_math && *argument->start == '"')
		return "the standard's takes a number, and the call passes text";

	g_autofree char *passed = token_text(argument);
	if (g_str_equal(use->name, "sleep") && token_mark(argument + 1) == ')' &&
	    (names_differ_in_unit(passed, "seconds") || strchr(passed, '.')))
		return "POSIX's takes whole seconds, and the call passes something else";
	return NULL;
}

static const char *why_by_text(const Use *use, const char *header)
{
	const Declaration *namesake = use->namesake;
	if (token_mark(use->token + 1) != '(') {
		bool is_variable = namesake && namesake->kind == DECLARES_VALUE;
		return is_variable ? why_variable_is_local(use) : NULL;
	}

	const char *why = header ? why_call_is_not_standard(use, header) : NULL;
	bool is_free_function =
		!namesake || (namesake->kind == DECLARES_FUNCTION && namesake->qualified);
	if (!why && is_free_function)
		why = why_member_is_meant(use->repair, use->file, use->token);
	return why;
}

static bool doubts(Repair *repair, const CodeFile *file, const Token *token,
                   const Declaration *namesake, const char *header)
{
	if (!token || token->kind != TOKEN_WORD || !code_is_bare_name(token))
		return false;

	g_autofree char *name = token_text(token);
	Use use = { repair, file, token, name, namesake };
	const char *why = why_by_history(&use);

	/* An #include that went while the name stayed explains the error better than any hint. */
	if (!why && !include_was_lost(repair, file, token))
		why = why_by_text(&use, header);
	if (why)
		repair_veto(repair, "`%s` at %s:%u may mean something that is not declared: %s", name,
		            file->path, code_line(file, token), why);
	return why;
}

bool doubts_namesake(Repair *repair, const CodeFile *file, const Token *use,
                     const Declaration *namesake)
{
	bool is_type = namesake->kind == DECLARES_CLASS || namesake->kind == DECLARES_ALIAS;
	return !is_type && doubts(repair, file, use, namesake, NULL);
}

/* Whether the name meant `qualified` in the earlier text, by a `using` of it or of its namespace.
 */
static bool meant_before(const CodeFile *old, const Token *use, const char *qualified)
{
	g_autofree char *name = token_text(use);
	FOR_TOKENS (token, old->tokens, old->end) {
		if (!tokens_equal(token, use))
			continue;
		if (code_is_bare_name(token))
			return lookup_finds(old, token, name, qualified);

		g_autofree char *written = tokens_text(code_name_start(token), token + 1);
		if (token_is(code_name_start(token) - 1, "using"))
			return lookup_finds(old, token, written, qualified);
	}
	return false;
}

bool doubts_qualifier(Repair *repair, const CodeFile *file, const Token *use, const char *qualified)
{
	g_autofree char *name = token_text(use);
	g_autoptr(GPtrArray) declarations = declarations_find(repair, name);
	FOR_EACH (const EarlierFile *, old, repair_earlier_files(repair, file)) {
		if (meant_before(old->file, use, qualified))
			return false;

		FOR_EACH (const Declaration *, other, declarations) {
			if (source_is_header(other->file->path) && strchr(other->qualified, ':') &&
			    meant_before(old->file, use, other->qualified)) {
				repair_veto(repair, "`%s` in %s meant `%s`, until %s removed what led to that",
				            name, file->path, other->qualified, old->change);
				return true;
			}
		}
	}
	return false;
}

bool doubts_standard_name(Repair *repair, const CodeFile *file, const Token *use,
                          const char *header)
{
	return doubts(repair, file, use, NULL, header);
}
