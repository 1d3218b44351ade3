/* An unused name is often a bug: a result that was to be checked, or a parameter that was to count.
 * So it is marked only where the text shows why it is unused here:
 *
 *     bool added = Add();     assert(added);        only a macro or an #if reads it
 *     void OnIdle(int ms) override {}               a base class or a callback sets the parameters
 */
#include "fix/code/cures.h"
#include "fix/code/wrapping_header.h"
#include "fix/locate/name_words.h"
#include "symbols/source_declarator.h"

#define CXX_WITH_MAYBE_UNUSED 17

static bool is_assigned(const Token *token)
{
	char next = token_mark(token + 1), second = token_mark(token + 2);
	if ((next == '+' || next == '-') && second == next)
		return true;
	if (token_mark(token - 1) == '+' && token_mark(token - 2) == '+')
		return true;
	return (next == '=' && second != '=') || (next && strchr("+-|&", next) && second == '=');
}

static bool is_in_macro_call(Repair *repair, const CodeFile *file, const Token *token)
{
	const SourceUnit *unit = source_units_get(repair->context->units, file->path);
	for (const Token *open = token; (open = code_open_parenthesis(open));) {
		g_autofree char *name = token_text(open - 1);
		if (g_str_equal(name, "assert") || token_looks_like_macro(open - 1) ||
		    g_hash_table_contains(unit->macros, name))
			return true;
	}

	/* DLOG(INFO) << count; */
	const Token *start = code_statement_start(token);
	return token_looks_like_macro(start) && token_mark(start + 1) == '(';
}

/* The first token up to `end` that reads the name where this build does not see it. NULL if there
 * is none, or if one that it sees has the name too, and so must mean another thing. */
static const Token *find_hidden_use(Repair *repair, const CodeFile *file, const Token *declared,
                                    const Token *end)
{
	const Token *found = NULL;
	FOR_TOKENS (token, declared + 1, end) {
		if (!tokens_equal(token, declared) || !code_is_bare_name(token) || is_assigned(token))
			continue;

		bool is_hidden = !branch_implies(code_branch(file, declared), code_branch(file, token)) ||
		                 is_in_macro_call(repair, file, token);
		if (!is_hidden || (code_body(file, declared) && lookup_local(file, token) > declared))
			return NULL;
		if (!found)
			found = token;
	}
	return found;
}

/* If the use is left out only for want of a header, the warning has found a bug. */
static bool is_hidden_by_mistake(Repair *repair, const CodeFile *file, const Token *use)
{
	for (const Branch *branch = code_branch(file, use); branch; branch = branch->outer) {
		const char *header = header_with_unseen_setting(repair, file, branch->condition);
		if (header) {
			repair_refuse(repair, "`%.*s` is read if %s. %s sets that, but %s does not include it",
			              (int)use->length, use->start, branch->condition, header, file->path);
			return true;
		}
	}
	return false;
}

static bool has_maybe_unused(Repair *repair, const CodeFile *file)
{
	if (source_is_c(file->path))
		return false;
	if (strstr(file->outline->text, "[[maybe_unused]]"))
		return true;

	/* A header may be included by a target of an older standard, or by C. */
	return repair_cxx_standard(repair) >= CXX_WITH_MAYBE_UNUSED &&
	       (!source_is_header(file->path) || strstr(file->outline->text, "namespace"));
}

static bool mark(Repair *repair, const CodeError *error, const Token *start)
{
	repair_insert(repair, error->file, start->start, "[[maybe_unused]] ");
	return true;
}

static bool starts_declaration(const Token *token)
{
	return token_is_builtin_type(token) || token_is_specifier(token) ||
	       (token->kind == TOKEN_WORD && !token_among(token, " return goto else do ") &&
	        (token[1].kind == TOKEN_WORD || token_mark(token + 1) == '*'));
}

/* Adds "(void)name;" after `last`, which is a ";" or a "{". */
static bool cast_to_void(Repair *repair, const CodeError *error, const Token *last)
{
	const CodeFile *file = error->file;
	if (source_is_c(file->path)) /* old C wants its declarations first */
		while (starts_declaration(last + 1) && code_statement_end(last + 1))
			last = code_statement_end(last + 1);

	if (code_line(file, last + 1) == code_line(file, last)) {
		const char *gap = last[1].start == last->start + 1 ? " " : "";
		g_autofree char *text = g_strdup_printf(" (void)%s;%s", error->name, gap);

		repair_insert(repair, file, last->start + 1, text);
		return true;
	}

	const Token *model = last + 1;
	if (token_mark(last) == ';')
		model = code_token_on_line(file, code_line(file, code_statement_start(last)));
	while (model->kind == TOKEN_DIRECTIVE)
		model++;

	const char *indent = model->start;
	while (indent > file->outline->text && (indent[-1] == ' ' || indent[-1] == '\t'))
		indent--;
	g_autofree char *line =
		g_strdup_printf("%.*s%s(void)%s;\n", (int)(model->start - indent), indent,
	                    token_mark(model) == '}' ? "  " : "", error->name);
	repair_insert(repair, file, code_next_line(file->outline, last->start), line);
	return true;
}

static bool is_virtual(Repair *repair, const CodeFile *file, const Entity *function)
{
	if (function->is_virtual)
		return true;

	g_autofree char *class = g_strconcat(function->scope, function->qualifier, NULL);
	g_autoptr(GArray) members = lookup_members(repair, file, class);
	for (guint at = 0; at < members->len; at++) {
		const Member *member = &g_array_index(members, Member, at);
		const Entity *declared = token_is(member->token, function->leaf)
		                             ? code_function(member->file, member->token)
		                             : NULL;
		if (declared && declared->is_virtual)
			return true;
	}
	return false;
}

/* Whether something other than the function's own needs has chosen its parameters. */
static bool has_given_signature(Repair *repair, const CodeFile *file, const Token *parameters)
{
	const Entity *function = code_function(file, parameters);
	if (token_mark(parameters - 1) == ']' || token_is(parameters - 1, "main"))
		return true;
	if (!function)
		return false;

	FOR_TOKENS (token, file->tokens, file->end)
		if (token_is(token, function->leaf) && token_mark(token + 1) &&
		    strchr(",);}", token_mark(token + 1)) && !function->owner)
			return true;
	return is_virtual(repair, file, function);
}

/* As in "return width * width;" or "limit_ = 0;", where `height` or `limit` was to stand. */
static bool another_name_may_stand_for(const CodeFile *file, const Token *parameter,
                                       const Token *open, const CodeBlock *body)
{
	g_autofree char *name = token_text(parameter);
	FOR_TOKENS (token, body->open, body->close) {
		g_autofree char *word = token->kind == TOKEN_WORD ? token_text(token) : NULL;
		if (word && token_mark(token + 1) != '(' && names_have_same_words(word, name))
			return true;
	}

	FOR_TOKENS (other, open + 1, tokens_skip_group(open, file->end)) {
		if (other == parameter || other->kind != TOKEN_WORD ||
		    !tokens_equal(other - 1, parameter - 1) ||
		    !(token_mark(other + 1) == ',' || token_mark(other + 1) == ')'))
			continue;

		FOR_TOKENS (token, body->open, body->close)
			if (tokens_equal(token, other))
				for (const Token *later = token + 1;
				     later < body->close && token_mark(later) != ';'; later++)
					if (tokens_equal(later, other))
						return true;
	}
	return false;
}

static const CodeBlock *body_after(const CodeFile *file, const Token *parameters)
{
	const Entity *function = code_function(file, parameters);
	bool is_own = function && function->parameters == parameters->start;
	const Token *after = tokens_skip_group(parameters, file->end);
	FOR_EACH (const CodeBlock *, block, file->blocks)
		if (block->open >= after && (!is_own || block->close->start + 1 >= function->end))
			return block;
	return NULL;
}

static bool cure_parameter(Repair *repair, const CodeError *error, const Token *open)
{
	const CodeFile *file = error->file;
	const CodeBlock *body = body_after(file, open);
	if (!body)
		return false;

	const Token *use = find_hidden_use(repair, file, error->token, body->close);
	const Entity *function = code_function(file, open);
	bool is_empty = body->close == body->open + 1 && function &&
	                token_mark(tokens_find_mark(open, body->open, ':')) != ':';
	bool is_imposed = is_empty || (has_given_signature(repair, file, open) &&
	                               !another_name_may_stand_for(file, error->token, open, body));
	if (!use && !is_imposed)
		return repair_refuse(repair,
		                     "nothing shows why `%s` is unused, so its use may have been "
		                     "forgotten",
		                     error->name);
	if (use && is_hidden_by_mistake(repair, file, use))
		return false;
	if (use)
		repair_explain(repair, "`%s` is read only at %s:%u, which this build leaves out",
		               error->name, file->path, code_line(file, use));
	else
		repair_explain(repair,
		               "the function is empty, or a base class or a caller has chosen `%s` for it",
		               error->name);

	const Token *start = open + 1;
	for (const Token *comma; (comma = tokens_find_mark(start, error->token, ',')) < error->token;)
		start = comma + 1;
	if (has_maybe_unused(repair, file))
		return mark(repair, error, start);
	return cast_to_void(repair, error, body->open);
}

static bool hides_another(Repair *repair, const CodeError *error)
{
	const CodeFile *file = error->file;
	const CodeBlock *body = code_body(file, error->token);
	FOR_TOKENS (token, body->head, error->token) {
		const CodeBlock *block = code_block(file, token);
		if (tokens_equal(token, error->token) && lookup_local(file, token) == token &&
		    (token < body->open || block->close > error->token) &&
		    code_branch(file, token) == code_branch(file, error->token))
			return true;
	}

	g_autofree char *scope = code_scope(file, error->token);
	g_autoptr(GArray) members = lookup_members(repair, file, scope);
	const Member *member = members_find(members, error->name);
	return member && token_mark(member->token + 1) != '(';
}

/* "auto [place, added] = ...": the compiler warns if it sees no use of any of the names. */
static bool cure_binding(Repair *repair, const CodeError *error)
{
	const CodeFile *file = error->file;
	const Token *start = code_statement_start(error->at);
	const Token *open = tokens_find_mark(start, error->at + 1, '[');
	const CodeBlock *block = code_block(file, open);
	if (token_mark(open) != '[' || !block || code_open_parenthesis(open))
		return false;

	FOR_TOKENS (name, open + 1, tokens_skip_group(open, file->end)) {
		const Token *use =
			name->kind == TOKEN_WORD ? find_hidden_use(repair, file, name, block->close) : NULL;
		if (!use)
			continue;
		if (is_hidden_by_mistake(repair, file, use))
			return false;

		repair_explain(repair, "`%.*s` is read only at %s:%u, which this build leaves out",
		               (int)name->length, name->start, file->path, code_line(file, use));
		repair_summarize(repair, "mark the binding at %s:%u as possibly unused", file->path,
		                 error->line);
		return mark(repair, error, start);
	}
	return false;
}

static bool cure_variable(Repair *repair, const CodeError *error)
{
	const CodeFile *file = error->file;
	const Token *name = error->token;
	const CodeBlock *block = code_block(file, name);
	bool is_local = block && block->kind == BLOCK_BODY;
	const Token *use = find_hidden_use(repair, file, name, is_local ? block->close : file->end);
	if (!use)
		return repair_refuse(repair,
		                     "no code reads `%s` in any configuration, so its use may have "
		                     "been forgotten",
		                     error->name);

	if (is_hidden_by_mistake(repair, file, use))
		return false;
	if (is_local && hides_another(repair, error))
		return repair_refuse(repair,
		                     "`%s` hides another variable, which may be the one that was to be set",
		                     error->name);

	const Token *open = code_open_parenthesis(name);
	const Token *start = open ? open + 1 : code_statement_start(name);
	while (start[1].kind != TOKEN_END && token_mark(start + 1) == ':' && start + 2 < name)
		start += 2; /* a label, or "private:" */
	const Token *end = open ? NULL : code_statement_end(name);

	bool can_mark = has_maybe_unused(repair, file) && !token_is(start, "template");
	if (!can_mark && !(is_local && end))
		return false;

	repair_explain(repair, "`%s` is read only at %s:%u, which this build leaves out", error->name,
	               file->path, code_line(file, use));
	return can_mark ? mark(repair, error, start) : cast_to_void(repair, error, end);
}

bool cure_unused(Repair *repair, const CodeError *error)
{
	if (!error->name || (error->token && token_mark(error->token - 1) == '['))
		return cure_binding(repair, error);
	if (!error->token)
		return false;

	const Token *open = code_open_parenthesis(error->token);
	bool is_parameter = open && !token_among(open - 1, " for if while switch ");
	if (!(is_parameter ? cure_parameter(repair, error, open) : cure_variable(repair, error)))
		return false;

	repair_summarize(repair, "mark `%s` as possibly unused", error->name);
	repair_conclude(
		repair, REASON_NONE,
		"The name has to stay, so say that it may go unused. That changes no behaviour.", NULL);
	return true;
}
