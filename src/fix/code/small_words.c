/* The errors that one word or sign cures: a qualifier, typename, this->, and -> for a dot. */
#include "base/text.h"
#include "fix/code/cures.h"
#include "fix/code/other_meaning.h"
#include "symbols/source_match.h"

static void prefix_uses(Repair *repair, const CodeFile *file, const Token *use, const char *prefix)
{
	repair_insert(repair, file, use->start, prefix);
	if (!code_is_bare_name(use))
		return;

	FOR_TOKENS (token, use + 1, code_end_of_definition(file, use))
		if (tokens_equal(token, use) && code_is_bare_name(token) && !lookup_local(file, token) &&
		    branch_implies(code_branch(file, use), code_branch(file, token)))
			repair_insert(repair, file, token->start, prefix);
}

void qualify_uses(Repair *repair, const CodeFile *file, const Token *use, const char *qualifier)
{
	prefix_uses(repair, file, use, qualifier);
	repair_summarize(repair, "write `%s%.*s` in %s", qualifier, (int)use->length, use->start,
	                 file->path);
}

/* Clang only expects a ";" in "Base<T>::Item item;". */
static const Token *dependent_type_on_line(const CodeError *error)
{
	const CodeFile *file = error->file;
	const Entity *function = code_function(file, error->at);
	if (!function || !function->is_template)
		return NULL;

	for (const Token *token = code_token_on_line(file, error->line);
	     token < file->end && code_line(file, token) == error->line; token++)
		if (token->kind == TOKEN_WORD && token[1].kind == TOKEN_WORD && token_is(token - 1, "::") &&
		    token_mark(token - 2) == '>')
			return token;
	return NULL;
}

bool cure_typename(Repair *repair, const CodeError *error)
{
	const Token *leaf = error->name ? error->token : dependent_type_on_line(error);
	const Token *start = leaf ? code_name_start(leaf) : NULL;
	if (start == leaf || token_is(start - 1, "typename"))
		return false;

	g_autofree char *type = tokens_text(start, leaf + 1);
	repair_insert(repair, error->file, start->start, "typename ");
	repair_summarize(repair, "write `typename %s` in %s", type, error->file->path);
	repair_conclude(repair, REASON_MISSING_QUALIFIER,
	                "A name that depends on a template's parameter counts as a type only after "
	                "`typename`.",
	                "`%s` needs `typename` in %s", type, error->file->path);
	return true;
}

/* Without `members`, the compiler has said that a base has the name. */
bool cure_this(Repair *repair, const CodeError *error, const GArray *members)
{
	const CodeFile *file = error->file;
	const Token *use = error->token;
	const Entity *function = use ? code_function(file, use) : NULL;
	if (!function || !function->is_template || function->is_static || !code_is_bare_name(use))
		return false;

	const Member *member = members ? members_find(members, error->name) : NULL;
	if (member && (!member->of_template_base ||
	               token_among(code_statement_start(member->token), " using typedef ") ||
	               token_among(member->token - 1, " using struct class enum ")))
		return false;

	if (member && doubts_namesake(repair, file, use,
	                              &(Declaration){ token_mark(use + 1) == '(' ? DECLARES_FUNCTION
	                                                                         : DECLARES_VALUE,
	                                              member->file, member->token, NULL, NULL }))
		return false;

	prefix_uses(repair, file, use, "this->");
	repair_summarize(repair, "write `this->%s` in %s", error->name, file->path);
	if (member)
		repair_explain(repair, "%s:%u declares `%s` in a base class", member->file->path,
		               code_line(member->file, member->token), error->name);
	repair_conclude(repair, REASON_MISSING_QUALIFIER,
	                "A plain name is not looked up in a base that depends on a template's "
	                "parameter. Write `this->` before it.",
	                "`%s` needs `this->` in %s", error->name, file->path);
	return true;
}

/* Whether the function takes the pointer for an array, so that an index may be what is missing. */
static bool is_indexed(const CodeFile *file, const Token *variable)
{
	const CodeBlock *body = code_body(file, variable);
	if (!body || variable->kind != TOKEN_WORD)
		return false;

	FOR_TOKENS (token, body->head, body->close)
		if (tokens_equal(token, variable) && token_mark(token + 1) == '[')
			return true;
	return false;
}

/* Whether the `for` loop counts with a variable that its body never uses, and leaves the pointer
 * where it is. */
static bool loop_ignores_counter(const CodeFile *file, const Token *loop, const Token *pointer)
{
	const Token *body = tokens_skip_group(loop + 1, file->end);
	const Token *end =
		token_mark(body) == '{' ? tokens_skip_group(body, file->end) : code_statement_end(body);
	const Token *counter = tokens_find_mark(loop + 2, body, '=') - 1;
	if (!end || pointer < body || pointer > end || counter + 1 == body)
		return false;

	FOR_TOKENS (token, loop, end) {
		if (token >= body && tokens_equal(token, counter))
			return false;
		if (tokens_equal(token, pointer) && !code_is_member_access(token + 2))
			return false;
	}
	return true;
}

/* A call such as `socket.retry()` may well be repeated as it is, unless the name is a plural. */
static bool is_in_loop_over_it(const CodeFile *file, const Token *variable)
{
	const CodeBlock *body = code_body(file, variable);
	if (!body || (token_mark(variable + 3) == '(' && variable->start[variable->length - 1] != 's'))
		return false;

	FOR_TOKENS (token, body->open, variable)
		if (token_is(token, "for") && loop_ignores_counter(file, token, variable))
			return true;
	return false;
}

/* The class in the message's "holder<Class>", as new text, if that class has the member. */
static char *find_held_class(Repair *repair, const CodeError *error, const Token *member)
{
	const char *arguments = strrchr(error->site->message, '{');
	arguments = strchr(arguments ? arguments : error->site->message, '<');
	if (!arguments)
		return NULL;

	g_autofree char *first = g_strndup(arguments + 1, strcspn(arguments + 1, "<>,*"));
	g_strchomp(first);
	const char *space = strrchr(first, ' ');
	const char *class = space ? space + 1 : first;

	g_autofree char *name = token_text(member);
	g_autoptr(GArray) members = lookup_members(repair, error->file, class);
	return members_find(members, name) ? g_strdup(class) : NULL;
}

/* Then the sign suits the template's other users, and the fault is in this one's argument. */
static bool has_parameter_as_type(const CodeFile *file, const Token *variable)
{
	const Token *declared = lookup_local(file, variable);
	if (!declared)
		return false;

	const Token *type = declared - 1;
	while (token_mark(type) == '&' || token_is(type, "const"))
		type--;

	FOR_TOKENS (token, file->tokens, type)
		if (tokens_equal(token, type) && token_among(token - 1, " typename class ") &&
		    token_among(token - 2, " < , "))
			return true;
	return false;
}

static bool swap_sign(Repair *repair, const CodeError *error, const Token *sign)
{
	const Token *variable = sign - 1;
	bool is_arrow = token_is(sign, "->");
	if (is_indexed(error->file, variable) ||
	    (!is_arrow && is_in_loop_over_it(error->file, variable)))
		return repair_refuse(repair, "`%.*s` is used as an array, so an index may be missing",
		                     (int)variable->length, variable->start);
	if (has_parameter_as_type(error->file, variable))
		return repair_refuse(repair, "the template's argument decides which sign `%.*s` needs",
		                     (int)variable->length, variable->start);

	/* A weak_ptr<Timer> has a reset() of its own, and a vector<Cell *> a clear(). */
	g_autofree char *held = is_arrow ? find_held_class(repair, error, sign + 1) : NULL;
	if (held)
		return repair_refuse(repair, "the `%.*s` of the %s in `%.*s` may be meant",
		                     (int)sign[1].length, sign[1].start, held, (int)variable->length,
		                     variable->start);

	const char *wanted = is_arrow ? "." : "->";
	repair_replace(repair, error->file, sign, wanted);
	repair_summarize(repair, "write `%s%.*s` in %s", wanted, (int)sign[1].length, sign[1].start,
	                 error->file->path);
	repair_conclude(repair, REASON_NONE,
	                "A pointer's members are reached with `->`, and an object's with a dot.",
	                "`%.*s` needs `%s` before it in %s", (int)sign[1].length, sign[1].start, wanted,
	                error->file->path);
	return true;
}

/* The sign that the error points at, or the only one of its line. */
static const Token *find_sign(const CodeError *error, const char *sign)
{
	if (error->token)
		return token_is(error->token - 1, sign) ? error->token - 1 : NULL;
	if (error->site->column && token_is(error->at, sign))
		return error->at;

	const CodeFile *file = error->file;
	const Token *found = NULL;
	for (const Token *token = code_token_on_line(file, error->line);
	     token < file->end && code_line(file, token) == error->line; token++) {
		if (token_is(token, sign) && found)
			return NULL;
		if (token_is(token, sign))
			found = token;
	}
	return found;
}

static bool is_declared_as_pointer(Repair *repair, const CodeFile *file, const Token *variable)
{
	const Token *declared = lookup_local(file, variable);
	g_autofree char *scope = code_scope(file, variable);
	g_autofree char *name = token_text(variable);
	g_autoptr(GArray) members = lookup_members(repair, file, declared ? NULL : scope);
	if (members_find(members, name))
		declared = members_find(members, name)->token;
	return declared && token_mark(declared - 1) == '*' && token_mark(declared - 2) != '*';
}

bool cure_access(Repair *repair, const CodeError *error)
{
	ComplaintKind kind = error->complaint->kind;
	const Token *sign = find_sign(error, kind == COMPLAINT_NEEDS_DOT ? "->" : ".");
	if (!sign || sign[1].kind != TOKEN_WORD)
		return false;
	if (kind == COMPLAINT_MAYBE_POINTER && !is_declared_as_pointer(repair, error->file, sign - 1))
		return false;
	return swap_sign(repair, error, sign);
}

/* GCC and MSVC only say that std::unique_ptr<Crane> has no such member. Crane may have it. */
bool cure_smart_pointer(Repair *repair, const CodeError *error)
{
	const char *scope = error->complaint->scope;
	g_autofree char *holder = scope ? match_last_part(scope) : NULL;
	if (!error->token || token_mark(error->token - 1) != '.' || !holder)
		return false;
	bool is_pointer = name_among(holder, "unique_ptr shared_ptr optional __normal_iterator") ||
	                  (g_str_has_prefix(scope, "std::") && g_str_has_suffix(holder, "iterator"));
	g_autofree char *held = is_pointer ? find_held_class(repair, error, error->token) : NULL;
	return held && swap_sign(repair, error, error->token - 1);
}
