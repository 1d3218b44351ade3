/* A call outside the #if that its function is declared or defined under:
 *
 *     #ifdef WITH_TRACE                   trace_end();     becomes     #ifdef WITH_TRACE
 *     void trace_end(void);                                            trace_end();
 *     #endif                                                           #endif
 *
 * The call is then left out of this build. So it has to be a statement of its own that changes no
 * value, and that no one relies on to stop the program. */
#include "base/text.h"
#include "fix/code/cures.h"
#include "fix/code/wrapping_header.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/code_facts.h"
#include "project/graph.h"
#include "project/value.h"
#include "symbols/source_declarator.h"

#define PROTECTS \
	"check|verif|valid|auth|lock|crypt|assert|require|ensure|secur|sanit|wipe|permi|enforce|sign|" \
	"save|commit"

static void add_unmet(GPtrArray *conditions, const Branch *needed, const Branch *present)
{
	for (; needed; needed = needed->outer)
		if (!branch_has(present, needed->condition) && !strstr(needed->condition, "__cplusplus") &&
		    !strings_have(conditions, needed->condition))
			g_ptr_array_insert(conditions, 0, needed->condition);
}

/* The branch in which `includer` includes `header`. */
static const Branch *branch_of_include(Repair *repair, const char *includer, const char *header)
{
	const CodeFile *file = repair_file(repair, includer);
	for (const Token *token = file ? file->tokens : NULL; token && token < file->end; token++) {
		g_autofree char *spelled = code_included(token);
		g_autofree char *name = spelled ? g_strndup(spelled + 1, strlen(spelled) - 2) : NULL;
		if (name &&
		    g_strcmp0(source_units_resolve(repair->context->units, includer, name), header) == 0)
			return code_branch(file, token);
	}
	return NULL;
}

/* Of const char *: what has to hold for `use` to see the declaration, and does not hold there. */
static GPtrArray *unmet_conditions(Repair *repair, const CodeFile *file, const Token *use,
                                   const Declaration *declaration)
{
	GPtrArray *conditions = g_ptr_array_new();
	const Branch *present = code_branch(file, use);
	add_unmet(conditions, code_branch(declaration->file, declaration->token), present);

	const SourceUnit *unit = source_units_get(repair->context->units, file->path);
	const char *header = declaration->file->path;
	for (const char *includer; (includer = unit_includer(unit, header)); header = includer)
		add_unmet(conditions, branch_of_include(repair, includer, header), present);
	return conditions;
}

bool guard_hides(Repair *repair, const CodeError *error, const Declaration *declaration)
{
	g_autoptr(GPtrArray) conditions = unmet_conditions(repair, error->file, error->at, declaration);
	return conditions->len;
}

/* The first token of "a.b->name(...);", if that is a statement with its lines to itself. */
static const Token *start_of_lone_call(const CodeFile *file, const Token *name)
{
	const Token *start = code_name_start(name);
	while (code_is_member_access(start) && start[-2].kind == TOKEN_WORD)
		start = code_name_start(start - 2);

	const Token *before = start - 1;
	while (before->kind == TOKEN_DIRECTIVE)
		before--;
	const Token *end = tokens_skip_group(name + 1, file->end);
	bool is_statement = token_mark(before) && strchr(";{}", token_mark(before)) &&
	                    token_mark(name + 1) == '(' && token_mark(end) == ';';
	if (!is_statement || !code_body(file, name) ||
	    code_branch(file, end) != code_branch(file, start))
		return NULL;
	if (code_line(file, start - 1) == code_line(file, start) ||
	    code_line(file, end + 1) == code_line(file, end))
		return NULL;
	return start;
}

static bool arguments_have_effects(const CodeFile *file, const Token *open)
{
	FOR_TOKENS (token, open + 1, tokens_skip_group(open, file->end) - 1) {
		char mark = token_mark(token), before = token_mark(token - 1),
			 after = token_mark(token + 1);
		bool assigns = mark == '=' && after != '=' && !(before && strchr("=!<>", before));
		bool calls = mark == '(' && token[-1].kind == TOKEN_WORD &&
		             !token_among(token - 1, " sizeof size c_str length strlen data ");
		if (assigns || calls || ((mark == '+' || mark == '-') && after == mark))
			return true;
	}
	return false;
}

static bool passes_variable(const CodeFile *file, const Token *open)
{
	FOR_TOKENS (token, open + 1, tokens_skip_group(open, file->end))
		if (token->kind == TOKEN_WORD)
			return true;
	return false;
}

static bool may_write_through_parameter(const CodeFile *file, const Token *open)
{
	const Token *close = tokens_skip_group(open, file->end) - 1;
	bool is_const = false;
	FOR_TOKENS (token, open + 1, close) {
		char mark = token_mark(token);
		if (mark == ',')
			is_const = false;
		is_const |= token_is(token, "const");
		if (mark && strchr("*&[", mark) && !is_const)
			return true;
	}
	return false;
}

/* Whether the body stops the program, or assigns to what a header declares. */
static bool body_reaches_out(Repair *repair, const Declaration *definition)
{
	const CodeFile *file = definition->file;
	FOR_TOKENS (token, code_token_at(file, definition->entity->head_end),
	            code_token_at(file, definition->entity->end)) {
		if (token_among(token, " exit _exit abort throw terminate longjmp "))
			return true;

		char next = token_mark(token + 1), second = token_mark(token + 2);
		bool is_changed = (next == '=' && second != '=') || next == '.' || next == '[' ||
		                  (next && strchr("+-*/|&", next) && (second == '=' || second == next)) ||
		                  token_mark(token - 1) == '+' || token_mark(token - 1) == '-';
		if (token->kind != TOKEN_WORD || !is_changed || !code_is_bare_name(token))
			continue;

		g_autofree char *name = token_text(token);
		g_autoptr(GPtrArray) declarations = declarations_find(repair, name);
		FOR_EACH (const Declaration *, one, declarations)
			if (one->kind == DECLARES_VALUE && one->entity && !one->entity->defined &&
			    !code_branch(one->file, one->token))
				return true;
	}
	return false;
}

/* Why leaving the call out may change what the program does; NULL if it cannot. */
static const char *why_call_matters(Repair *repair, const CodeFile *file, const Token *call,
                                    const Declaration *declaration, bool only_for_debugging)
{
	const Entity *function = declaration->entity;
	if (!function || function->kind != ENTITY_FUNCTION || !start_of_lone_call(file, call))
		return "it is not a call that stands alone";

	if (arguments_have_effects(file, call + 1))
		return "its arguments have effects";
	if (passes_variable(file, call + 1) &&
	    may_write_through_parameter(declaration->file, declaration->token + 1))
		return "it may change its arguments";

	bool is_const =
		token_is(tokens_skip_group(declaration->token + 1, declaration->file->end), "const");
	if (function->owner && !function->is_static && !is_const)
		return "it may change its object";
	if (only_for_debugging)
		return NULL;
	if (token_is(declaration->token - 1, "bool"))
		return "it reports whether it has worked";
	if (g_regex_match_simple(PROTECTS, function->leaf, G_REGEX_CASELESS, 0))
		return "by its name, it protects something";

	g_autoptr(GPtrArray) namesakes = declarations_find(repair, function->leaf);
	FOR_EACH (const Declaration *, one, namesakes)
		if (one->kind == DECLARES_FUNCTION && one->entity->defined && body_reaches_out(repair, one))
			return "it changes a global variable or stops the program";
	return NULL;
}

static void guard_call(Repair *repair, const CodeFile *file, const Token *call,
                       const GPtrArray *conditions)
{
	const Token *start = start_of_lone_call(file, call);
	const Token *end = code_statement_end(start);
	const char *line = start->start;
	while (line[-1] != '\n')
		line--;

	g_autofree char *directive = branch_directive(conditions);
	repair_guard(repair, file, line, code_next_line(file->outline, end->start), directive);
	repair_summarize(repair, "put the call of `%.*s` in %s under `%s`", (int)call->length,
	                 call->start, file->path, g_strchomp(directive));
}

static bool sets_macro(const Item *definition, const char *macro)
{
	const char *rest = definition->value + strlen(macro);
	return g_str_has_prefix(definition->value, macro) &&
	       (!*rest || (*rest == '=' && !value_is_off(rest + 1)));
}

/* If the feature is on, the fault is that its macro does not reach the file. */
static const char *macro_that_is_on(Repair *repair, const GPtrArray *conditions)
{
	const Project *project = repair->context->view->project;
	FOR_EACH (const char *, condition, conditions) {
		g_autoptr(GArray) tokens = tokens_between(condition, strchr(condition, '\0'));
		for (guint at = 0; at < tokens->len && *condition != '!'; at++) {
			g_autofree char *macro = token_text(&g_array_index(tokens, Token, at));
			FOR_EACH (const Option *, option, project->options)
				if (g_str_has_suffix(macro, option->name) && value_is_on(option->value))
					return report_keep(repair->context->report, macro);
			FOR_EACH (const Target *, target, repair->context->in_link)
				FOR_EACH (const Item *, definition, target->definitions)
					if (sets_macro(definition, macro))
						return report_keep(repair->context->report, macro);
		}
	}
	return NULL;
}

bool cure_by_guard(Repair *repair, const CodeError *error, const Declaration *declaration)
{
	const CodeFile *file = error->file;
	g_autoptr(GPtrArray) conditions = unmet_conditions(repair, file, error->at, declaration);
	g_autofree char *all = strings_join(conditions, " && ");
	const char *macro = macro_that_is_on(repair, conditions);
	if (macro)
		return repair_refuse(repair,
		                     "`%s` is declared only if %s. This build has %s, but %s does "
		                     "not see it",
		                     error->name, all, macro, file->path);

	FOR_EACH (const char *, condition, conditions) {
		const char *header = header_with_unseen_setting(repair, file, condition);
		if (header)
			return repair_refuse(repair,
			                     "`%s` is declared only if %s. %s sets that, but %s does not "
			                     "include it",
			                     error->name, condition, header, file->path);
	}

	repair_conclude(repair, REASON_OPTION_DISABLED,
	                "Put the use under the same condition, or build with that condition.",
	                "%s uses `%s`, which is declared only if %s", file->path, error->name, all);
	if (!error->token)
		return false;

	const char *why =
		why_call_matters(repair, file, error->token, declaration, strstr(all, "DEBUG"));
	if (why)
		return repair_refuse(repair, "the use cannot simply be left out: %s", why);

	/* A compiler names an undeclared function only once. */
	FOR_TOKENS (token, error->token, file->end) {
		if (!tokens_equal(token, error->token) || token == declaration->token ||
		    code_branch(file, token) != code_branch(file, error->token) ||
		    (token != error->token && !code_is_bare_name(token)))
			continue;
		if (!why_call_matters(repair, file, token, declaration, true))
			guard_call(repair, file, token, conditions);
	}

	repair_explain(repair, "%s:%u declares `%s` only if %s, and the call changes no value",
	               declaration->file->path, code_line(declaration->file, declaration->token),
	               error->name, all);
	return true;
}

/* Undefined symbols */

/* Of const Item *: the definitions with which the target is compiled. */
static GPtrArray *definitions_of(const Project *project, const char *name)
{
	const Target *target = project_find_target(project, name);
	if (!target)
		return g_ptr_array_new();
	return graph_definitions(project, target);
}

static bool has_macro(const GPtrArray *definitions, const char *macro)
{
	FOR_EACH (const Item *, definition, definitions)
		if (sets_macro(definition, macro))
			return true;
	return false;
}

/* As the file already asks for the macro, with #if or with #ifdef. */
static const char *condition_for(Repair *repair, const CodeFile *file, const char *macro)
{
	FOR_EACH (const Branch *, branch, file->branches)
		if (g_str_equal(branch->condition, macro))
			return branch->condition;
	return report_format(repair->context->report, "defined(%s)", macro);
}

/* The condition that holds in the user's file just when the option brings the definition. NULL
 * unless the option gives the user exactly one macro. */
static const char *condition_of_option(Repair *repair, const Missing *symbol, const CodeFile *file)
{
	const ProjectView *view = repair->context->view;
	const char *const settings[] = { symbol->setting, NULL };
	g_autoptr(Project) off = view->estimate(view, view->tree, NULL);
	g_autoptr(Project) on = view->estimate(view, view->tree, settings);
	if (!off || !on)
		return NULL;

	const char *user = ((const Target *)symbol->users->pdata[0])->name;
	g_autoptr(GPtrArray) without = definitions_of(off, user);
	g_autoptr(GPtrArray) with = definitions_of(on, user);
	g_autoptr(GPtrArray) gained = g_ptr_array_new();
	FOR_EACH (const Item *, definition, with) {
		const char *macro = report_keep_length(repair->context->report, definition->value,
		                                       strcspn(definition->value, "="));
		if (sets_macro(definition, macro) && !has_macro(without, macro))
			strings_add_once(gained, macro);
	}
	return gained->len == 1 ? condition_for(repair, file, gained->pdata[0]) : NULL;
}

static bool guard_uses(Repair *repair, const Missing *symbol, const CodeFile *file)
{
	const SourceMatch *match = missing_match(symbol, MATCH_DECLARATION);
	const char *condition = match && file ? condition_of_option(repair, symbol, file) : NULL;
	if (!condition)
		return false;

	const CodeFile *header = repair_file(repair, match->file);
	const Token *name = code_token_at(header, match->entity->name);
	Declaration declaration = { DECLARES_FUNCTION, header, name, match->entity, NULL };
	g_autoptr(GPtrArray) conditions = g_ptr_array_new();
	g_ptr_array_add(conditions, (char *)condition);

	bool is_guarded = false;
	FOR_TOKENS (token, file->tokens, file->end) {
		if (!tokens_equal(token, name) || token == name ||
		    branch_has(code_branch(file, token), condition))
			continue;

		const char *why = why_call_matters(repair, file, token, &declaration, false);
		if (why)
			return repair_refuse(repair, "the use of %s at %s:%u cannot simply be left out: %s",
			                     symbol->parsed->leaf, file->path, code_line(file, token), why);
		guard_call(repair, file, token, conditions);
		is_guarded = true;
	}

	repair_explain(repair, "`%s` is defined only with -D%s, and the call changes no value",
	               symbol->parsed->qualified, symbol->setting);
	return is_guarded;
}

void fix_unguarded_call(FixContext *context)
{
	g_autoptr(Repair) repair = repair_new(context);
	FOR_EACH (const Missing *, symbol, context->missing) {
		if (!symbol->setting)
			continue;
		if (!symbol->user_files->len || !symbol->users->len)
			return;

		FOR_EACH (const char *, path, symbol->user_files)
			if (!guard_uses(repair, symbol, repair_file(repair, path)))
				return;
	}
	repair_propose(repair);
}
