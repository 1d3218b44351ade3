/* A name that the compiler does not know, though something declares it: the cure is an #include, a
 * qualifier or both. There is a patch only if one reading is left (readings.c). The project's own
 * come before the standard's. */
#include "base/files.h"
#include "fix/code/include_wants.h"
#include "fix/code/other_meaning.h"
#include "fix/code/readings.h"
#include "fix/code/wrapping_header.h"
#include "fix/gates/test_code.h"
#include "fix/locate/code_facts.h"
#include "symbols/source_match.h"
#include "symbols/standard.h"

#define MAX_READINGS_SHOWN 6

static bool show_readings(Repair *repair, const NameUse *use, const GArray *readings)
{
	for (guint at = 0; at < MIN(readings->len, MAX_READINGS_SHOWN); at++) {
		const Declaration *one = g_array_index(readings, Reading, at).declaration;
		g_autofree char *text = one->entity ? entity_signature(one->entity) : g_strdup(use->name);
		repair_refuse(repair, "%s:%u declares %s: `%s`", one->file->path,
		              code_line(one->file, one->token), one->qualified, text);
	}

	repair_conclude(repair, REASON_NONE,
	                "Each may compile, and they need not mean the same. Include or name the one "
	                "that is meant.",
	                "`%s` in %s may mean several things", use->name, use->error->file->path);
	return false;
}

/* A function or variable that the header leaves to a library. NULL if it has none for the name. */
static const Entity *entity_to_link(const Declaration *declaration)
{
	const Entity *own = declaration->entity;
	if (own && own->kind <= ENTITY_DATA)
		return own->defined || own->is_inline ? NULL : own;

	FOR_EACH (const Entity *, member, declaration->file->outline->entities)
		if (own && member->owner == own && member->kind == ENTITY_FUNCTION && !member->is_inline &&
		    !member->pure && !member->is_friend)
			return member;
	return NULL;
}

static void expect_undefined_symbol(Repair *repair, const NameUse *use, const Declaration *found)
{
	const Entity *entity = entity_to_link(found);
	if (!entity || include_is_linked(repair, found->file->path))
		return;

	Report *report = repair->context->report;
	bool is_c = entity->c_linkage || source_is_c(use->error->file->path);
	g_autofree char *symbol = is_c ? g_strdup(entity->leaf) : entity_symbol(entity);
	Reference *reference = report_new_reference(report);
	reference->symbol = report_keep(report, symbol);
	reference->file = use->error->file->path;
	reference->linking = repair->user->name;

	Cause *next = repair_add_follow_up(repair, KIND_UNDEFINED_SYMBOL);
	g_ptr_array_add(next->symbols, (char *)reference->symbol);
	g_ptr_array_add(next->references, reference);
}

/* Whether all that the header includes is the tree's own or the standard's. */
static bool is_self_contained(Repair *repair, const char *header)
{
	const FixContext *context = repair->context;
	g_autoptr(GPtrArray) includes = source_includes(context->view->tree, header);
	FOR_EACH (const char *, name, includes)
		if (strchr(name, '.') && !standard_has_header(name) &&
		    !source_units_resolve(context->units, header, name))
			return false;
	return true;
}

/* A source that lacks its own header gets that, if it brings `header`. Else `header` itself. */
static const char *own_header_with(Repair *repair, const CodeFile *file, const char *header)
{
	SourceUnits *units = repair->context->units;
	int length = (int)(strlen(file->path) - strlen(path_extension(file->path)));
	g_autofree char *path = g_strdup_printf("%.*s%s", length, file->path, path_extension(header));
	const CodeFile *own = source_is_header(file->path) ? NULL : repair_file(repair, path);
	if (own && !unit_has_file(source_units_get(units, file->path), path) &&
	    unit_has_file(source_units_get(units, path), header))
		return own->path;
	return header;
}

static bool add_include(Repair *repair, const NameUse *use, const Declaration *declaration)
{
	const CodeError *error = use->error;
	const char *header = own_header_with(repair, error->file, declaration->file->path);
	const char *path = error->file->path;
	if (unit_has_file(source_units_get(repair->context->units, header), path))
		return repair_refuse(repair, "%s declares `%s`, but it includes %s itself", header,
		                     use->name, path);

	WrapperChoice wrapper = wrapper_choose(repair, use, header, false);
	if (wrapper == WRAPPER_INCLUDED)
		expect_undefined_symbol(repair, use, declaration);
	if (wrapper != WRAPPER_NONE)
		return wrapper == WRAPPER_INCLUDED;

	g_autofree char *spelled = NULL;
	if (include_reach(repair, error->file, header, &spelled) == REACH_BY_LINK)
		include_expect_missing(repair, error->file, spelled);
	else
		expect_undefined_symbol(repair, use, declaration);

	include_want(repair, error->file, use->token ? use->token : error->at, spelled, header,
	             is_self_contained(repair, header) ? HEADER_EVERYWHERE : HEADER_OPTIONAL);

	repair_conclude(repair, REASON_MISSING_INCLUDE,
	                "Include the header in the file that uses the name.",
	                "%s uses `%s` but does not include %s", path, use->name, header);
	return true;
}

/* `qualified` is the whole name, and the part that the code stands in is left out. */
static void add_qualifier(Repair *repair, const NameUse *use, const char *qualified)
{
	const CodeFile *file = use->error->file;
	g_autofree char *written = g_strconcat(use->qualifier, use->name, NULL);
	const Token *start = code_name_start(use->token);
	const char *from = qualified, *to = strchr(qualified, '\0') - strlen(written);
	if (g_str_equal(to, written)) {
		g_autofree char *scope = code_scope(file, use->token);
		for (size_t at = 0; qualified + at < to && scope[at] == qualified[at]; at++)
			if (at && scope[at] == ':' && scope[at - 1] == ':')
				from = qualified + at + 1;
	} else {
		start = use->token;
		from += strlen(use->qualifier);
		to += strlen(use->qualifier);
	}

	g_autofree char *qualifier = g_strndup(from, to - from);
	qualify_uses(repair, file, start, qualifier);
	repair_conclude(repair, REASON_MISSING_QUALIFIER, "Write the name with its namespace.",
	                "`%s` in %s is `%s`", written, file->path, qualified);
}

/* A plain word is more likely a local variable that is gone, unless the file deals with that
 * namespace elsewhere. */
static bool may_be_lost_variable(const NameUse *use, const Declaration *declaration)
{
	const CodeFile *file = use->error->file;
	if (declaration->kind != DECLARES_VALUE || !declaration->entity || *use->qualifier ||
	    use->name[strspn(use->name, "abcdefghijklmnopqrstuvwxyz")])
		return false;

	g_autofree char *space = match_last_part(declaration->entity->scope);
	return !tokens_have_word(file->tokens->start, file->end->start, space);
}

static bool follow_reading(Repair *repair, const NameUse *use, const Reading *reading)
{
	const Declaration *declaration = reading->declaration;
	bool needs_qualifier = !reading->as_written && !use_wants_definition(use);
	if (reading->is_included && !needs_qualifier) {
		CodeError named = *use->error;
		named.token = use->token;
		named.name = use->name;
		if (guard_hides(repair, &named, declaration))
			return cure_by_guard(repair, &named, declaration);
		return repair_follows_patches(repair);
	}

	TestCode *tests = repair->context->tests;
	if (needs_qualifier && repair->user && !test_code_has_target(tests, repair->user) &&
	    test_code_is_suggested_by(tests, declaration->qualified) &&
	    !test_code_is_suggested_by(tests, use->name))
		return repair_refuse(repair, "`%s` is for tests", declaration->qualified);

	if (needs_qualifier && may_be_lost_variable(use, declaration))
		return repair_refuse(repair, "there is a `%s`, but nothing shows that it is meant",
		                     declaration->qualified);

	if (doubts_namesake(repair, use->error->file, use->token, declaration))
		return false;

	if (needs_qualifier &&
	    doubts_qualifier(repair, use->error->file, use->token, declaration->qualified))
		return false;

	if (!reading->is_included && !add_include(repair, use, declaration))
		return false;
	if (needs_qualifier)
		add_qualifier(repair, use, declaration->qualified);
	repair_explain(repair, "%s:%u declares `%s`", declaration->file->path,
	               code_line(declaration->file, declaration->token), declaration->qualified);
	return true;
}

/* A source of the project that has the name, where no header's name can be meant: the file itself,
 * further down, or with `anywhere` one that the failed target links. */
static const Declaration *find_in_sources(Repair *repair, const NameUse *use,
                                          const GPtrArray *declarations, bool anywhere)
{
	const CodeFile *file = use->error->file;
	g_autofree char *written = g_strconcat(use->qualifier, use->name, NULL);
	FOR_EACH (const Declaration *, one, declarations) {
		if (!one->entity || !use_suits(use, one) ||
		    !lookup_finds(file, use->error->at, written, one->qualified))
			continue;

		bool is_linked = !one->entity->local && one->entity->defined &&
		                 facts_linked_owner(repair->context, one->file->path) &&
		                 !code_branch(one->file, one->token);
		if (one->file == file ? one->token > use->error->at && (anywhere || one->entity->local)
		                      : anywhere && is_linked)
			return one;
	}
	return NULL;
}

static bool explain_source(Repair *repair, const NameUse *use, const Declaration *found)
{
	return repair_refuse(repair, "%s:%u has `%s`, but %s", found->file->path,
	                     code_line(found->file, found->token), found->qualified,
	                     found->file == use->error->file ? "only below its use"
	                                                     : "no header declares it");
}

/* The compiler knows the name from a library whose headers are not in the tree. */
static bool follow_suggestion(Repair *repair, const NameUse *use)
{
	const char *suggestion = repair_suggestion(repair, use->error);
	g_autofree char *tail = g_strconcat("::", use->name, NULL);
	if (!suggestion || !use->token || *use->qualifier || !g_str_has_suffix(suggestion, tail) ||
	    g_str_has_prefix(suggestion, "std::") || *suggestion == '_' ||
	    !use->name[strspn(use->name, "abcdefghijklmnopqrstuvwxyz")])
		return false;

	add_qualifier(repair, use, suggestion);
	repair_explain(repair, "the compiler finds the name only as `%s`", suggestion);
	return true;
}

/* The header that an earlier error needs has this name too, and would give it a meaning unasked. */
static void check_brought_name(Repair *repair, const NameUse *use)
{
	const CodeFile *file = use->error->file;
	g_autoptr(GPtrArray) declarations = declarations_find(repair, use->name);
	FOR_EACH (const WantedInclude *, wanted, repair->includes) {
		if (!wanted->path)
			continue;

		const SourceUnit *brought = source_units_get(repair->context->units, wanted->path);
		FOR_EACH (const Declaration *, one, declarations)
			if (unit_has_file(brought, one->file->path) &&
			    lookup_finds(file, use->error->at, use->name, one->qualified) &&
			    doubts_namesake(repair, file, use->token, one))
				return;
	}
}

static bool cure_use(Repair *repair, const NameUse *use, bool *is_settled)
{
	if (!repair->at_first_error && include_brings_word(repair, use->error->file, use->name)) {
		check_brought_name(repair, use);
		*is_settled = true;
		return false;
	}
	if (g_str_has_prefix(use->qualifier + strspn(use->qualifier, ":"), "std::"))
		return cure_standard_name(repair, use);

	bool is_standard = standard_name_fits(repair, use);
	g_autoptr(GPtrArray) declarations = declarations_find(repair, use->name);
	if (use->token && !*use->qualifier && !is_standard)
		declarations_add_nested(declarations, repair, use->error->file, use->token);

	g_autoptr(GArray) readings = readings_find(repair, use, declarations, is_standard);
	const Declaration *in_source = find_in_sources(repair, use, declarations, !readings->len);
	*is_settled |= is_standard || readings->len || in_source;
	if (in_source)
		return explain_source(repair, use, in_source);
	if (!readings->len && is_standard)
		return cure_standard_name(repair, use);
	if (!readings->len)
		return cure_outside_name(repair, use) ||
		       (!declarations->len && follow_suggestion(repair, use));

	const Reading *first = (const Reading *)readings->data;
	bool rivals_standard =
		is_standard &&
		(!first->as_written || !include_is_linked(repair, first->declaration->file->path));
	if (rivals_standard)
		repair_refuse(repair, "the standard library or POSIX has a `%s` too", use->name);
	if (readings->len > 1 || rivals_standard)
		return show_readings(repair, use, readings);
	return follow_reading(repair, use, first);
}

static char *qualifier_in_message(const CodeError *error)
{
	const char *scope = error->complaint->scope;
	return scope && *scope ? g_strconcat(scope, "::", NULL) : g_strdup("");
}

bool cure_undeclared(Repair *repair, const CodeError *error, bool *is_settled)
{
	if (!error->token) {
		g_autofree char *qualifier = qualifier_in_message(error);
		return cure_use(repair, &(NameUse){ error, qualifier, error->name, NULL }, is_settled);
	}

	/* Of "net::Conn::open", the compiler names the first part that it does not know. */
	for (const Token *token = error->token; token->kind == TOKEN_WORD; token += 2) {
		g_autofree char *qualifier = lookup_written_qualifier(error->file, token);
		g_autofree char *name = token_text(token);
		if (cure_use(repair, &(NameUse){ error, qualifier, name, token }, is_settled))
			return true;
		if (!token_is(token + 1, "::") || (*is_settled && !strstr(qualifier, "std::")))
			break;
	}

	/* In "Cache::Handle", the class may be only declared. */
	const Token *class = error->token - 2;
	if (*is_settled || !token_is(class + 1, "::") || class->kind != TOKEN_WORD)
		return false;

	CodeError incomplete = *error;
	incomplete.complaint = &(Complaint){ .kind = COMPLAINT_INCOMPLETE };
	g_autofree char *qualifier = lookup_written_qualifier(error->file, class);
	g_autofree char *name = token_text(class);
	bool is_class = false;
	return cure_use(repair, &(NameUse){ &incomplete, qualifier, name, NULL }, &is_class);
}

/* "storage size of 'when' isn't known" names only the variable, and "base class" nothing. */
static const Token *type_at(const CodeError *error)
{
	const Token *token = error->at;
	if (!strstr(error->site->message, "base class"))
		return token - 1;

	token += token_among(token, " public protected private ");
	while (token_is(token + 1, "::"))
		token += 2;
	return token;
}

bool cure_unknown_macro(Repair *repair, const CodeError *error)
{
	const Token *macro = code_statement_start(error->at);
	const SourceUnit *unit = source_units_get(repair->context->units, error->file->path);
	g_autofree char *name = token_text(macro);
	if (!token_looks_like_macro(macro) || token_mark(macro + 1) != '(' ||
	    code_body(error->file, macro) || g_hash_table_contains(unit->macros, name) ||
	    standard_names_find(name)->len)
		return false;

	bool is_settled = false;
	return cure_use(repair, &(NameUse){ error, "", name, macro }, &is_settled);
}

bool cure_incomplete(Repair *repair, const CodeError *error)
{
	bool is_settled = false;
	if (error->name) {
		g_autofree char *qualifier = qualifier_in_message(error);
		return cure_use(repair, &(NameUse){ error, qualifier, error->name, NULL }, &is_settled);
	}

	const Token *type = type_at(error);
	g_autofree char *qualifier = lookup_written_qualifier(error->file, type);
	g_autofree char *name = token_text(type);
	return type->kind == TOKEN_WORD &&
	       cure_use(repair, &(NameUse){ error, qualifier, name, NULL }, &is_settled);
}
