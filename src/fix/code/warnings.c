/* Two warnings whose cure mostly leaves the program as it is: a missing override, and a needless
 * move. The compiler speaks for one configuration, though, and does not look at destructors. */
#include "fix/code/cures.h"
#include "fix/locate/code_uses.h"
#include "symbols/source_declarator.h"

/* The "(" of the parameters of the function that the error points at; or NULL. */
static const Token *find_parameters(const CodeError *error)
{
	const Token *token = error->token ? error->token : error->at;
	if (token_is(token, "operator") && token_mark(token + 1) == '(')
		token += 3;
	while (token < error->file->end && code_line(error->file, token) == error->line) {
		if (token_mark(token) == '(')
			return token;
		token++;
	}
	return NULL;
}

/* The last token of the declarator: override comes before attributes, "= 0" and the body. */
static const Token *end_of_declarator(const CodeFile *file, const Token *parameters)
{
	const Token *token = tokens_skip_group(parameters, file->end);
	while (token_among(token, " const volatile noexcept throw ") || token_mark(token) == '&' ||
	       token_mark(token) == '(')
		token = token_mark(token) == '(' ? tokens_skip_group(token, file->end) : token + 1;

	if (token_is(token, "->"))
		while (token < file->end && !(token_mark(token) && strchr("{;=", token_mark(token))) &&
		       !token_is(token, "final"))
			token++;
	return token - 1;
}

/* Whether a base is one of the template's parameters, or stands under an #if. */
static bool has_open_base(const CodeBlock *class)
{
	const Token *colon = tokens_find_mark(class->head, class->open, ':');
	FOR_TOKENS (base, colon, class->open) {
		if (base->kind == TOKEN_DIRECTIVE)
			return true;
		if (!token_among(base - 1, " : , public protected private virtual "))
			continue;

		FOR_TOKENS (token, class->head, colon)
			if (tokens_equal(token, base) && token_among(token - 1, " class typename ... ") &&
			    token_among(token + 1, " , > = "))
				return true;
	}
	return false;
}

/* What has to hold for the base to have the member, and need not hold at `branch`; or NULL. */
static const char *find_own_condition(const Member *member, const Branch *branch)
{
	const CodeFile *file = member->file;
	const Branch *of_class = code_branch(file, code_block(file, member->token)->open);
	for (const Branch *own = code_branch(file, member->token); own; own = own->outer)
		if (!branch_has(of_class, own->condition) && !branch_has(branch, own->condition))
			return own->condition;
	return NULL;
}

/* Why the function may override nothing in another configuration; NULL if it always does. */
static const char *why_not_always(Repair *repair, const CodeFile *file, const CodeBlock *class,
                                  const Token *name)
{
	const char *condition = NULL;
	guint in_bases = 0;
	g_autoptr(GArray) members = lookup_members(repair, file, class->name);
	for (guint at = 0; at < members->len; at++) {
		const Member *member = &g_array_index(members, Member, at);
		if (!tokens_equal(member->token, name) || code_block(member->file, member->token) == class)
			continue;

		/* Two under conditions are mostly an #if and its #else. */
		condition = find_own_condition(member, code_branch(file, name));
		if (!condition || ++in_bases > 1)
			return NULL;
	}

	if (condition)
		return report_format(repair->context->report, "the base class has it only if %s",
		                     condition);
	if (has_open_base(class))
		return "the template's argument or an #if chooses the base class";
	return NULL;
}

static const Target *find_user_of_old_cxx(const Repair *repair, const CodeFile *file)
{
	const FixContext *context = repair->context;
	FOR_EACH (const Target *, target, context->view->project->targets) {
		if (g_strcmp0(target_property(target, "CXX_STANDARD"), "98") != 0)
			continue;

		g_autoptr(GPtrArray) paths = code_files_of(target);
		FOR_EACH (const char *, path, paths)
			if (unit_has_file(source_units_get(context->units, path), file->path))
				return target;
	}
	return NULL;
}

bool cure_override(Repair *repair, const CodeError *error)
{
	const Token *parameters = find_parameters(error);
	const CodeBlock *class = parameters ? code_block(error->file, parameters) : NULL;
	if (!class || class->kind != BLOCK_CLASS || token_looks_like_macro(parameters - 1))
		return false;

	const Token *last = end_of_declarator(error->file, parameters);
	if (token_is(last + 1, "override"))
		return repair_follows_patches(repair);

	const Token *name = parameters - 1;
	const char *why = why_not_always(repair, error->file, class, name);
	if (why)
		return repair_refuse(repair, "`override` may not compile in other builds: %s", why);

	const Target *old = find_user_of_old_cxx(repair, error->file);
	if (old)
		return repair_refuse(repair, "%s compiles %s as C++98, which has no `override`", old->name,
		                     error->file->path);

	repair_insert(repair, error->file, last->start + last->length, " override");
	repair_summarize(repair, "mark `%.*s` override", (int)name->length, name->start);
	repair_conclude(repair, REASON_NONE,
	                "The function overrides another already, so saying it changes nothing.", NULL);
	return true;
}

/* The "move" that is nearest to the error's column. */
static const Token *find_move(const CodeError *error)
{
	const CodeFile *file = error->file;
	const Token *best = NULL;
	for (const Token *token = code_token_on_line(file, error->line);
	     token < file->end && code_line(file, token) == error->line; token++) {
		bool is_move = token_is(token, "move") && token_mark(token + 1) == '(' &&
		               !code_is_member_access(token);
		if (is_move && (!best || ABS(token - error->at) < ABS(best - error->at)))
			best = token;
	}
	return best;
}

/* Whether the object that `name` declares may keep a reference to `variable` for its destructor. */
static bool may_hold(const Token *name, const Token *end, const Token *variable)
{
	const Token *type = code_statement_start(name);
	type += token_is(type, "const");
	bool is_plain =
		token_is(type, "std") && !token_among(type + 2, " unique_ptr shared_ptr jthread ");
	bool is_lambda = token_is(type, "auto") && token_mark(name + 2) == '[';
	if (is_plain || is_lambda || token_among(name - 1, " & * ") ||
	    (token_is_builtin_type(name - 1) && !token_is(name - 1, "auto")))
		return false;

	bool captures = false;
	FOR_TOKENS (token, name + 1, end) {
		captures |= token_mark(token) == '[' && token_mark(token + 1) == '&';
		if (!tokens_equal(token, variable) || !code_is_bare_name(token))
			continue;

		bool is_given = token_mark(name + 1) != '=' && token_among(token + 1, " , ) } ");
		if (captures || is_given || token_mark(token - 1) == '&')
			return true;
	}
	return false;
}

static bool is_deferring_macro(const Token *token)
{
	g_autofree char *name = token_text(token);
	return token_looks_like_macro(token) &&
	       g_regex_match_simple("SCOPE|DEFER|CLEANUP|FINALLY", name, G_REGEX_RAW, 0);
}

/* Without the move, the variable and the result are one object. A guard that ends after the return
 * would then work on the result, and not on what the move has left. */
static const Token *find_guard(const CodeFile *file, const Token *variable)
{
	const Token *declared = token_mark(variable + 1) == ')' ? lookup_local(file, variable) : NULL;
	if (!declared || !code_body(file, declared))
		return NULL;

	FOR_TOKENS (token, declared + 1, variable) {
		const Token *end = token->kind == TOKEN_WORD ? code_statement_end(token) : NULL;
		if (!end || end > variable || !code_block(file, token) ||
		    code_block(file, token)->close < variable)
			continue;

		if (is_deferring_macro(token)) {
			g_autofree char *name = token_text(variable);
			if (tokens_have_word(token->start, end->start, name))
				return token;
		} else if (lookup_local(file, token) == token && may_hold(token, end, variable)) {
			return token;
		}
	}
	return NULL;
}

bool cure_needless_move(Repair *repair, const CodeError *error)
{
	const CodeFile *file = error->file;
	const Token *move = find_move(error);
	if (!move || code_count_arguments(file, move + 1) != 1)
		return false;

	/* A reference that holds the moved temporary would hold another thing without the move. */
	const Token *start = code_name_start(move);
	const Token *close = tokens_skip_group(move + 1, file->end) - 1;
	if (token_mark(start - 1) == '=' && token_mark(start - 3) == '&')
		return false;

	const Token *guard = find_guard(file, move + 2);
	if (guard)
		return repair_refuse(
			repair, "without the move, `%.*s` could change the result when the function ends",
			(int)guard->length, guard->start);

	code_edit_replace(repair->edit, file->path, file->outline, start->start,
	                  move[2].start - start->start, "");
	const char *gap = close[-1].start + close[-1].length;
	if (strspn(gap, " \t") != (size_t)(close->start - gap))
		gap = close->start;
	code_edit_replace(repair->edit, file->path, file->outline, gap, close->start + 1 - gap, "");
	repair_summarize(repair, "drop a needless std::move at %s:%u", file->path, error->line);
	repair_conclude(repair, REASON_NONE,
	                "The value is moved without std::move too, or not even that is needed.", NULL);
	return true;
}
