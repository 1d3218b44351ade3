/* A linked target defines almost the symbol that is asked for: with other parameters, in another
 * scope, or for another ABI. Which side is right is the maintainer's choice. */
#include "base/files.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/code_facts.h"
#include "project/graph.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/source_match.h"

#define MAX_BINARY_SEARCHES 64
#define STRING_ABI "_GLIBCXX_USE_CXX11_ABI"

/* Parts of a readable name that tell how it was compiled, and not what the source says. */
static const struct {
	const char *pattern, *difference, *advice;
} abi_marks[] = {
	{ "\\b__(1|2|ndk1)::", "the C++ standard library (libc++ or libstdc++)",
	  "Build both sides with the same -stdlib." },
	{ "\\b__(debug|cxx1998)::", "libstdc++'s debug mode",
	  "Build both sides with _GLIBCXX_DEBUG, or both without." },
	{ "\\b__cxx11::|\\[abi:cxx11\\]", "the std::string ABI",
	  "Build both sides with the same value of " STRING_ABI "." },
	{ "\\b__(std|fast|vector)call ?", "the calling convention",
	  "Declare and define it with the same calling convention." },
	{ "(?<=::)(v\\d\\w*|lts_\\w+)::|\\[abi:(?!cxx11)\\w+\\]", "the version in its name",
	  "The headers and the library come from different releases. Use one release for both." },
};

enum {
	MARK_STRING_ABI = 2
};

/* A definition that nearly fits. */
typedef struct {
	const Target *target;
	const char *signature, *where;
	const char *difference;
	const char *abi_advice; /* NULL unless the sources agree and only the ABI differs */
	const char
		*wanted; /* the declaration, where the symbol does not show its parameters; or NULL */
} Near;

static const char *describe_difference(const SymbolName *wanted, const SymbolName *found)
{
	if (!g_str_equal(wanted->scope, found->scope))
		return "the scope";
	if (!wanted->parameters || !found->parameters)
		return "the type";
	return g_strcmp0(strrchr(wanted->parameters, ')'), strrchr(found->parameters, ')')) == 0
	           ? "the parameters"
	           : "the qualifiers after the parameters";
}

/* An overload that is declared beside the missing one is no slip: that one was never written. */
static bool is_declared_too(const Missing *symbol, const SymbolName *found)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (match->kind != MATCH_DECLARATION)
			continue;
		FOR_EACH (const Entity *, entity, match->outline->entities)
			if (entity != match->entity && entity->kind <= ENTITY_DATA && !entity->is_friend &&
			    (!entity->defined || entity->owner) && match_leaf(entity, found->leaf) &&
			    match_scope(match->outline, entity, found->scope) >= 0 &&
			    signature_compare(entity, found, NULL) != LIKENESS_DIFFERENT &&
			    (!g_str_equal(found->scope, symbol->parsed->scope) ||
			     signature_compare(entity, symbol->parsed, NULL) != LIKENESS_SAME))
				return true;
	}
	return false;
}

static SymbolName *name_of(const Entity *entity)
{
	g_autofree char *symbol = entity_symbol(entity);
	return symbol_name_parse(symbol);
}

static bool near_in_source(FixContext *context, const Missing *symbol, const SourceMatch *match,
                           Near *near)
{
	const Target *owner =
		match->local || match->is_inline ? NULL : facts_linked_owner(context, match->file);
	g_autoptr(SymbolName) found = owner ? name_of(match->entity) : NULL;
	if (!found || is_declared_too(symbol, found))
		return false;
	*near = (Near){
		owner,
		report_format(context->report, "%s%s", found->qualified,
		              found->parameters ? found->parameters : ""),
		facts_place(context, match),
		.difference = describe_difference(symbol->parsed, found),
	};
	return true;
}

static bool find_other_signature(FixContext *context, const Missing *symbol, Near *near)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches)
		if (match->kind == MATCH_OTHER_SIGNATURE && near_in_source(context, symbol, match, near))
			return true;
	return false;
}

/* A C name has no parameters, so only its declaration shows that C++ defined an overload of it. */
static bool find_overload_of_c_name(FixContext *context, const Missing *symbol, Near *near)
{
	const SourceMatch *declaration = missing_match(symbol, MATCH_DECLARATION);
	const SourceMatch *definition = missing_match(symbol, MATCH_DEFINITION);
	if (symbol->parsed->parameters || !declaration || !definition || definition->c_linkage ||
	    !declaration->c_linkage)
		return false;
	g_autoptr(SymbolName) declared = name_of(declaration->entity);
	g_autoptr(SymbolName) defined = name_of(definition->entity);
	if (signature_compare(definition->entity, declared, NULL) != LIKENESS_DIFFERENT ||
	    signature_compare(declaration->entity, defined, NULL) != LIKENESS_DIFFERENT ||
	    !near_in_source(context, symbol, definition, near))
		return false;
	near->wanted = report_keep(context->report, declaration->signature);
	near->difference = describe_difference(declared, defined);
	return true;
}

/* A definition that lacks its namespace or its class, in a file that was meant to have it. */
static bool find_other_scope(FixContext *context, const Missing *symbol, Near *near)
{
	const SourceMatch *declaration = missing_match(symbol, MATCH_DECLARATION);
	g_autoptr(GPtrArray) matches = source_index_find_elsewhere(context->sources, symbol->parsed);
	FOR_EACH (const SourceMatch *, match, matches) {
		if (match->kind != MATCH_DEFINITION || match->entity->kind != declaration->entity->kind ||
		    !facts_linked_owner(context, match->file))
			continue;
		bool has_own_header = false;
		FOR_EACH (const SourceMatch *, other, matches)
			has_own_header |= other->kind == MATCH_DECLARATION && source_is_header(other->file) &&
			                  g_str_equal(other->entity->scope, match->entity->scope);
		bool meant =
			unit_has_file(source_units_get(context->units, match->file), declaration->file);
		if ((meant || !has_own_header || !source_is_header(declaration->file)) &&
		    near_in_source(context, symbol, match, near))
			return true;
	}
	return false;
}

/* Takes the ABI's marks out of a readable name. `seen` gets those of each row of the table. */
static SymbolName *parse_unmarked(const char *readable, GString *seen[])
{
	g_autofree char *text = g_strdup(readable);
	for (size_t row = 0; row < G_N_ELEMENTS(abi_marks); row++) {
		g_autoptr(GRegex) pattern = g_regex_new(abi_marks[row].pattern, G_REGEX_RAW, 0, NULL);
		g_autoptr(GMatchInfo) match = NULL;
		g_regex_match(pattern, text, 0, &match);
		g_autofree char *first = g_match_info_matches(match) ? g_match_info_fetch(match, 0) : NULL;
		g_string_assign(seen[row], !first ? "" : row == MARK_STRING_ABI ? "cxx11" : first);
		char *rest = g_regex_replace_literal(pattern, text, -1, 0, "", 0, NULL);
		g_free(text);
		text = rest;
	}
	return symbol_name_parse(text);
}

static bool uses_new_string_abi(const Binary *binary)
{
	const GArray *symbols = binary_symbols(binary);
	for (guint at = 0; at < symbols->len; at++)
		if (strstr(g_array_index(symbols, BinarySymbol, at).name, "cxx11"))
			return true;
	return false;
}

static bool mentions_string(const SourceMatch *match)
{
	return strstr(match->signature, "string") || strstr(match->signature, "list");
}

/* The tag also comes and goes with the return type, so it does not show another ABI by itself. */
static bool string_abi_differs(const Missing *symbol, const Binary *binary, bool wanted_is_new)
{
	const SourceMatch *definition = missing_match(symbol, MATCH_DEFINITION);
	const SourceMatch *declaration = missing_match(symbol, MATCH_DECLARATION);
	if (definition && declaration && mentions_string(definition) != mentions_string(declaration))
		return false;
	return wanted_is_new != uses_new_string_abi(binary);
}

static bool compare_built(const Missing *symbol, const Binary *binary, const char *readable,
                          Near *near)
{
	GString *wanted_marks[G_N_ELEMENTS(abi_marks)], *found_marks[G_N_ELEMENTS(abi_marks)];
	for (size_t row = 0; row < G_N_ELEMENTS(abi_marks); row++) {
		wanted_marks[row] = g_string_new("");
		found_marks[row] = g_string_new("");
	}
	g_autoptr(SymbolName) wanted = parse_unmarked(symbol->name, wanted_marks);
	g_autoptr(SymbolName) found = parse_unmarked(readable, found_marks);
	bool named = g_str_equal(wanted->qualified, found->qualified) && !found->of_class &&
	             !wanted->arguments && !found->arguments;
	bool alike = named && signature_compare_symbols(wanted, found) != LIKENESS_DIFFERENT;
	*near = (Near){ .difference = alike ? "the return type" : describe_difference(wanted, found) };
	for (size_t row = 0; row < G_N_ELEMENTS(abi_marks); row++) {
		if (alike && !near->abi_advice && !g_string_equal(wanted_marks[row], found_marks[row]) &&
		    (row != MARK_STRING_ABI ||
		     string_abi_differs(symbol, binary, wanted_marks[row]->len))) {
			near->difference = abi_marks[row].difference;
			near->abi_advice = abi_marks[row].advice;
		}
		g_string_free(wanted_marks[row], true);
		g_string_free(found_marks[row], true);
	}
	return named && (alike || !is_declared_too(symbol, found));
}

static GPtrArray *readable_namesakes(const Binary *binary, const SymbolName *name)
{
	g_autofree char *class = match_last_part(name->scope);
	bool unnamed = *name->leaf == '~' || g_str_has_prefix(name->leaf, "operator");
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const GArray *symbols = binary_symbols(binary);
	for (guint at = 0; at < symbols->len; at++) {
		const BinarySymbol *entry = &g_array_index(symbols, BinarySymbol, at);
		if (entry->binding == BINDING_STRONG && !entry->hidden &&
		    strstr(entry->name, unnamed ? class : name->leaf))
			g_ptr_array_add(names, (char *)entry->name);
	}
	return demangle_all(names);
}

/* An ABI's twin is better than an overload. */
static bool find_in_binaries(FixContext *context, const Missing *symbol, Near *best)
{
	FOR_EACH (const Target *, target, context->view->project->targets) {
		bool linked =
			target->artifact && target_is_library(target) && facts_in_link(context, target);
		Binary *binary = linked ? context_binary(context, target) : NULL;
		if (!binary)
			continue;
		g_autoptr(GPtrArray) names = readable_namesakes(binary, symbol->parsed);
		FOR_EACH (const char *, name, names) {
			Near near;
			if (!compare_built(symbol, binary, name, &near) || (best->target && !near.abi_advice))
				continue;
			*best = near;
			best->target = target;
			best->signature = report_keep(context->report, name);
			best->where = path_name(target->artifact);
			if (near.abi_advice)
				return true;
		}
	}
	return best->target != NULL;
}

static bool defines_old_abi(const Target *target, bool passed_on)
{
	FOR_EACH (const Item *, item, target->definitions)
		if (g_str_equal(item->value, STRING_ABI "=0") &&
		    item->scope != (passed_on ? SCOPE_PRIVATE : SCOPE_INTERFACE) &&
		    !(passed_on && item->scope == SCOPE_PLAIN))
			return true;
	return false;
}

static bool builds_with_old_abi(const FixContext *context, const Target *target)
{
	g_autoptr(GPtrArray) libraries = graph_declared(context->view->project, target);
	FOR_EACH (const Target *, library, libraries)
		if (defines_old_abi(library, true))
			return true;
	return defines_old_abi(target, false);
}

static bool find_abi_in_model(FixContext *context, const Missing *symbol, Near *near)
{
	const GPtrArray *users = symbol->users->len ? symbol->users : context->failed;
	FOR_EACH (const Definer *, definer, symbol->definers) {
		const SourceMatch *source = definer->source;
		if (!source || source->kind != MATCH_DEFINITION || users->len == 0 ||
		    !facts_in_link(context, definer->target) ||
		    (!strstr(symbol->name, "cxx11") && !mentions_string(source)))
			continue;
		bool old = builds_with_old_abi(context, definer->target);
		if (old == builds_with_old_abi(context, users->pdata[0]))
			continue;
		*near = (Near){
			definer->target,
			report_format(context->report, "%s, built %s " STRING_ABI "=0", source->signature,
			              old ? "with" : "without"),
			facts_place(context, source),
			abi_marks[MARK_STRING_ABI].difference,
			.abi_advice = abi_marks[MARK_STRING_ABI].advice,
		};
		return true;
	}
	return false;
}

static void take(FixContext *context, Missing *symbol, const Near *near)
{
	Report *report = context->report;
	const char *name = symbol->parsed->qualified, *target = near->target->name;
	const SourceMatch *declaration = missing_match(symbol, MATCH_DECLARATION);
	const char *wanted = near->wanted ? near->wanted : symbol->name;
	context_account(context, symbol, target, near->where);
	context_add_evidence(
		context, "wanted:  %s%s", wanted,
		declaration ? report_format(report, "  (%s)", facts_place(context, declaration)) : "");
	context_add_evidence(context, "defined: %s  (%s)", near->signature, near->where);
	if (near->abi_advice)
		context_conclude(
			context, REASON_ABI_MISMATCH,
			report_format(report, "%s defines `%s` for another ABI", target, name),
			report_format(report, "The two differ in %s. %s", near->difference, near->abi_advice));
	else
		context_conclude(
			context, REASON_SIGNATURE_MISMATCH,
			report_format(report, "%s defines `%s` with another signature", target, name),
			report_format(report,
		                  "`%s` is wanted and `%s` is defined: they differ in %s. Make "
		                  "the declaration and the definition agree; no dependency helps.",
		                  wanted, near->signature, near->difference));
}

/* Whether the very symbol may yet come from a file that is not linked, or not compiled. */
static bool may_be_elsewhere(const FixContext *context, const Missing *symbol)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches)
		if (match->kind == MATCH_DEFINITION && !match->local &&
		    !facts_linked_owner(context, match->file))
			return true;
	return symbol->known != NULL;
}

static bool find_near(FixContext *context, const Missing *symbol, bool read_binaries, Near *near)
{
	Near built = { 0 };
	bool in_binary = read_binaries && find_in_binaries(context, symbol, &built);
	if (built.abi_advice) {
		*near = built;
		return true;
	}
	if (find_abi_in_model(context, symbol, near) || find_overload_of_c_name(context, symbol, near))
		return true;
	if (may_be_elsewhere(context, symbol))
		return false;
	const SourceMatch *definition = missing_match(symbol, MATCH_DEFINITION);
	/* If nothing declares what the log asks for, the log may be of other sources than these. */
	bool declared = missing_match(symbol, MATCH_DECLARATION) != NULL;
	if (!definition && (declared || context->missing->len == 1) &&
	    find_other_signature(context, symbol, near))
		return true;
	if (in_binary &&
	    !(definition && definition->exact && g_str_equal(built.difference, "the parameters"))) {
		*near = built;
		return true;
	}
	return !definition && declared && find_other_scope(context, symbol, near);
}

void fix_mismatch(FixContext *context)
{
	guint searches = 0;
	FOR_EACH (Missing *, symbol, context->missing) {
		Near near;
		if (!symbol->taken_by && !symbol->parsed->of_class && !missing_is_built(symbol) &&
		    find_near(context, symbol, searches++ < MAX_BINARY_SEARCHES, &near))
			take(context, symbol, &near);
	}
}
