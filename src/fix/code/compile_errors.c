/* Everyday compile errors. The first error of a cause decides: if it has a cure, the patch also
 * takes in each later error that has one. The others mostly follow from the first. */
#include "fix/code/readings.h"
#include "fix/fixers/fixers.h"
#include "fix/moved_lines.h"
#include "symbols/source_declarator.h"

#define TAB_WIDTH 8
#define GCC_WORDING "^'| before |-Werror=|^(base operand|request for|storage size|invalid type)"
#define MAX_UNCURED 40 /* errors of one cause that are looked at in vain */

/* Since version 11, GCC counts a tab up to the next multiple of eight. The others count bytes. */
static const char *place_of_column(const char *line, unsigned column, unsigned tab_width)
{
	for (unsigned at = 0; at + 1 < column && *line && *line != '\n'; line++)
		at += *line == '\t' ? tab_width - (at % tab_width) : 1;
	return line;
}

static const Token *token_at_column(const CodeFile *file, const Token *first, const Site *site)
{
	const char *line = first->start;
	while (line > file->tokens[-1].start && line[-1] != '\n')
		line--;

	const char *place = place_of_column(line, site->column, 1);
	const char *by_tabs = place_of_column(line, site->column, TAB_WIDTH);
	bool is_of_gcc = g_regex_match_simple(GCC_WORDING, site->message, G_REGEX_RAW, 0);
	if (code_token_at(file, by_tabs)->start == by_tabs &&
	    (is_of_gcc || code_token_at(file, place)->start != place))
		place = by_tabs;
	const Token *token = code_token_at(file, place);
	if (code_line(file, token) > code_line(file, first))
		token--;
	return MAX(token, first);
}

static const Token *find_named(const CodeError *error, const Token *first)
{
	const Token *best = NULL;
	for (const Token *token = first;
	     token < error->file->end && code_line(error->file, token) == error->line; token++) {
		if (!token_is(token, error->name))
			continue;

		/* Clang points at the dot or the qualifier before a name. */
		if (!best || best < error->at)
			best = token;
	}
	return best;
}

static bool locate(Repair *repair, CodeError *error)
{
	const char *path = context_find_file(repair->context, error->site->file);
	error->file = path ? repair_file(repair, path) : NULL;
	if (!error->file || !error->site->line)
		return false;

	const CodeFile *file = error->file;
	error->line = line_after_patches(repair->context->view, path, error->site->line);
	error->name = error->complaint ? error->complaint->name : NULL;
	const Token *first = code_token_on_line(file, error->line);
	if (code_line(file, first) != error->line || first == file->end) {
		error->at = first - 1; /* a later line of a #define */
		return error->at->kind == TOKEN_DIRECTIVE;
	}

	error->at = error->site->column ? token_at_column(file, first, error->site) : first;
	if (error->name)
		error->token = find_named(error, first);
	return true;
}

/* The members of the class in which the compiler has looked for the name. */
static GArray *members_searched(Repair *repair, const CodeError *error)
{
	if (error->complaint->scope || !error->token)
		return lookup_members(repair, error->file, error->complaint->scope);

	bool follows_this = token_is(error->token - 2, "this");
	g_autofree char *scope = code_scope(error->file, error->token);
	bool is_own = follows_this || !code_is_member_access(error->token);
	return lookup_members(repair, error->file, is_own ? scope : NULL);
}

static bool cure_known_member(Repair *repair, const CodeError *error, const GArray *members)
{
	const Member *member = members_find(members, error->name);
	Declaration declaration = { DECLARES_FUNCTION, member->file, member->token,
		                        code_function(member->file, member->token), NULL };
	if (guard_hides(repair, error, &declaration))
		return cure_by_guard(repair, error, &declaration);
	return cure_this(repair, error, members);
}

static bool cure_unknown_name(Repair *repair, const CodeError *error)
{
	/* Its declaration has failed, for want of its type. */
	bool is_bare = error->token && code_is_bare_name(error->token);
	if (is_bare && !repair->at_first_error && lookup_local(error->file, error->token))
		return false;

	g_autoptr(GArray) members = members_searched(repair, error);
	if (members_find(members, error->name))
		return cure_known_member(repair, error, members);
	if (cure_smart_pointer(repair, error))
		return true;

	bool is_of_std = error->complaint->scope && g_str_equal(error->complaint->scope, "std");
	if (!is_of_std && cure_by_history(repair, error, members))
		return true;

	bool is_member = error->token ? code_is_member_access(error->token)
	                              : error->complaint->kind == COMPLAINT_NO_MEMBER;
	bool is_settled = is_of_std;
	if (repair->is_vetoed)
		return false;
	if ((!is_member || is_of_std) && cure_undeclared(repair, error, &is_settled))
		return true;
	return !is_settled && error->complaint->name && cure_by_same_words(repair, error, members);
}

static bool cure_word(Repair *repair, const CodeError *error, const Token *word)
{
	if (word->kind != TOKEN_WORD || token_is_specifier(word) || token_is_builtin_type(word))
		return false;

	g_autofree char *name = token_text(word);
	CodeError named = *error;
	named.token = word;
	named.name = name;
	return cure_unknown_name(repair, &named);
}

/* "expected class-name before '{'" does not say which name is unknown, and MSVC's "missing type
 * specifier" does not even say where it is. */
static bool cure_nameless(Repair *repair, const CodeError *error)
{
	const Token *token = error->at;
	/* In "Cart(Money total)" the type is unknown, and in `"%" PRIu64` the macro. */
	if (g_str_has_prefix(error->site->message, "expected ')'") && token[-1].kind != TOKEN_STRING)
		return token->kind == TOKEN_WORD && !code_body(error->file, token) &&
		       cure_word(repair, error, token - 1);

	if (!error->site->code) {
		while (token_is(token + 1, "::"))
			token += 2;
		return cure_word(repair, error, token->kind == TOKEN_WORD ? token : token - 1);
	}

	const CodeFile *file = error->file;
	for (token = code_token_on_line(file, error->line);
	     token < file->end && code_line(file, token) == error->line; token++) {
		char next = token_mark(token + 1);
		bool is_type = token[1].kind == TOKEN_WORD || (next && strchr("*&<", next));
		if (is_type && !token_is(token - 2, "std") && cure_word(repair, error, token))
			return true;
	}
	return false;
}

/* An error in another project's code is mostly the fault of its user. But a copy in the tree may
 * lack a standard header or a "std::", which a new compiler brings to light. */
static bool cure_vendored(Repair *repair, const CodeError *error)
{
	const char *path = error->file->path;
	if (!path_is_vendored(path) || strstr(path, "_deps/") || !error->token ||
	    !complaint_is_of_unknown_name(error->complaint) || code_is_member_access(error->token))
		return false;

	g_autofree char *qualifier = lookup_written_qualifier(error->file, error->token);
	NameUse use = { error, qualifier, error->name, error->token };
	g_autoptr(GPtrArray) own = declarations_find(repair, error->name);
	g_autoptr(GArray) readings = readings_find(repair, &use, own, true);
	return !readings->len && cure_standard_name(repair, &use);
}

static bool cure(Repair *repair, const CodeError *error)
{
	if (repair->context->cause->outside)
		return error->complaint && cure_vendored(repair, error);
	if (cure_lost_class(repair, error))
		return true;
	if (!error->complaint)
		return false;

	switch (error->complaint->kind) {
	case COMPLAINT_UNDECLARED:
	case COMPLAINT_NO_MEMBER:
	case COMPLAINT_STALE_DEFINITION:
		return error->name ? cure_unknown_name(repair, error) : cure_nameless(repair, error);
	case COMPLAINT_INCOMPLETE:
		return cure_incomplete(repair, error);
	case COMPLAINT_NEEDS_HEADER:
		return cure_needed_header(repair, error);
	case COMPLAINT_NEEDS_TYPENAME:
		return cure_typename(repair, error);
	case COMPLAINT_NEEDS_THIS:
		return cure_this(repair, error, NULL);
	case COMPLAINT_NEEDS_ARROW:
	case COMPLAINT_MAYBE_POINTER:
	case COMPLAINT_NEEDS_DOT:
		return cure_access(repair, error);
	case COMPLAINT_NEEDS_OVERRIDE:
		return cure_override(repair, error);
	case COMPLAINT_UNUSED:
		return cure_unused(repair, error);
	case COMPLAINT_REORDER:
		return cure_reorder(repair, error);
	case COMPLAINT_NEEDLESS_MOVE:
		return cure_needless_move(repair, error);
	case COMPLAINT_LOOP_COPIES:
		return cure_loop_copy(repair, error);
	case COMPLAINT_SYNTAX:
		return repair->at_first_error && cure_unknown_macro(repair, error);
	case COMPLAINT_PREAMBLE:
		break;
	}
	return false;
}

bool has_stale_definition(const Cause *cause)
{
	FOR_EACH (const Site *, site, cause->errors) {
		g_autoptr(Complaint) complaint = complaint_read(site->code, site->message);
		if (complaint && complaint->kind == COMPLAINT_STALE_DEFINITION)
			return true;
	}
	return false;
}

/* A definition that is stale on its own has another fixer. */
static bool has_only_stale_definitions(const GPtrArray *errors)
{
	bool has_stale = false;
	FOR_EACH (const Site *, site, errors) {
		g_autoptr(Complaint) complaint = complaint_read(site->code, site->message);
		if (complaint && complaint->kind != COMPLAINT_STALE_DEFINITION)
			return false;
		has_stale |= complaint != NULL;
	}
	return has_stale;
}

void fix_compile_errors(FixContext *context)
{
	const Cause *cause = context->cause;
	const GPtrArray *errors = cause->errors->len ? cause->errors : cause->sites;
	if (context->candidates->len || has_only_stale_definitions(errors))
		return;

	g_autoptr(Repair) repair = repair_new(context);
	guint uncured = 0;
	FOR_EACH (const Site *, site, errors) {
		g_autoptr(Complaint) complaint = complaint_read(site->code, site->message);
		if (complaint && complaint->kind == COMPLAINT_PREAMBLE)
			continue;

		CodeError error = { .site = site, .complaint = complaint };
		bool is_cured = locate(repair, &error) && cure(repair, &error);
		if (repair->is_vetoed || (!is_cured && repair->at_first_error))
			return;

		repair->at_first_error = false;
		if (complaint && complaint->kind != COMPLAINT_SYNTAX && !is_cured &&
		    ++uncured == MAX_UNCURED)
			break;
	}
	repair_propose(repair);
}
