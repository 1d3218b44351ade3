/* A function that a header defines without `inline` is compiled into each file that includes it.
 *
 * `inline` tells the linker to keep any one copy. That is right only if the copies are the same, so
 * the work here is to find a reason why they might not be: a second definition, a macro that
 * differs between the files, or a variable of which each file has its own. */
#include "fix/code_edit.h"
#include "fix/fixers/fixers.h"
#include "fix/gates/macros.h"
#include "fix/locate/code_facts.h"
#include "fix/locate/mentions.h"
#include "project/graph.h"
#include "symbols/source_bodies.h"
#include "symbols/source_declarator.h"
#include "symbols/source_guards.h"

#define MAX_SYMBOLS 64

/* A new array of the sources in the link that include the header. */
static GPtrArray *find_linked_includers(const FixContext *context, const char *header)
{
	GPtrArray *files = g_ptr_array_new();
	FOR_EACH (char *, path, tree_files(context->view->tree))
		if (source_is_code(path) && !source_is_header(path) && facts_linked_owner(context, path) &&
		    unit_has_file(source_units_get(context->units, path), header))
			g_ptr_array_add(files, path);
	return files;
}

static bool is_in_link(const FixContext *context, const Missing *symbol, const char *file)
{
	if (!source_is_header(file))
		return facts_linked_owner(context, file);
	if (symbol->user_files->len && missing_users_see(context, symbol, file))
		return true;

	g_autoptr(GPtrArray) includers = find_linked_includers(context, file);
	return includers->len;
}

/* The definition in a header that the link's sources include; NULL without one. */
static const SourceMatch *find_in_header(const FixContext *context, const Missing *symbol)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		bool is_body = match->kind == MATCH_DEFINITION ||
		               (match->entity->kind == ENTITY_DATA && match->entity->defined);
		if (is_body && !match->local && !match->is_inline && source_is_header(match->file) &&
		    is_in_link(context, symbol, match->file))
			return match;
	}
	return NULL;
}

/* The sources that have a copy. The log may name only one of them. */
static GPtrArray *find_includers(const FixContext *context, const Missing *symbol,
                                 const char *header)
{
	GPtrArray *files = find_linked_includers(context, header);
	FOR_EACH (const char *, file, symbol->user_files)
		strings_add_once(files, file);
	return files;
}

static const char *find_second_body(const FixContext *context, const Missing *symbol,
                                    const SourceMatch *function, const GPtrArray *includers)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		/* A template is no rival of its specialisation. */
		if (match == function || match->kind != MATCH_DEFINITION || match->local ||
		    match->entity->is_template)
			continue;

		if (is_in_link(context, symbol, match->file))
			return report_format(context->report, "%s has another body",
			                     facts_place(context, match));
	}

	FOR_EACH (const char *, file, includers)
		if (!unit_has_file(source_units_get(context->units, file), function->file))
			return report_format(context->report, "the copy in %s is not from that header", file);
	if (includers->len < 2)
		return "one of the copies is not from that header";
	return NULL;
}

/* Adds all that `file` and its target say about a macro, and about those that it is made of. */
static void describe_macro(const FixContext *context, const char *file,
                           const GPtrArray *definitions, const char *name, GPtrArray *texts)
{
	FOR_EACH (const Item *, item, definitions)
		if (definition_is_of(item, name))
			strings_add_once(texts, item->value);

	const SourceUnit *unit = source_units_get(context->units, file);
	const GPtrArray *macros = g_hash_table_lookup(unit->macros, name);
	for (guint at = 0; macros && at < macros->len; at++) {
		const Macro *macro = macros->pdata[at];
		if (array_has(texts, macro->body))
			continue;
		g_ptr_array_add(texts, macro->body);

		g_autoptr(GArray) tokens = tokens_between(macro->body, strchr(macro->body, '\0'));
		for (guint i = 0; i < tokens->len; i++) {
			g_autofree char *word = token_text(&g_array_index(tokens, Token, i));
			describe_macro(context, file, definitions, word, texts);
		}
	}
}

/* The model lacks a macro that is passed as a plain flag, or for one source. Such a one may differ.
 */
static bool is_set_by_flag(const FixContext *context, const Target *owner,
                           const GPtrArray *definitions, const char *name)
{
	g_autoptr(GBytes) script =
		owner && owner->call ? tree_read(context->view->tree, owner->call->file) : NULL;
	if (!script || !g_bytes_get_size(script) || !strstr(g_bytes_get_data(script, NULL), name))
		return false;

	FOR_EACH (const Item *, item, definitions)
		if (definition_is_of(item, name))
			return false;

	g_autofree char *pattern =
		g_strdup_printf("([\\s\":][-/]D|COMPILE_DEFINITIONS[^)]*\\b)\\Q%s\\E\\b", name);
	return g_regex_match_simple(pattern, g_bytes_get_data(script, NULL), G_REGEX_RAW, 0);
}

/* The first of `words` that is not the same macro in all the files; or NULL. */
static const char *find_differing_macro(const FixContext *context, const GPtrArray *includers,
                                        const GPtrArray *words)
{
	g_autoptr(GPtrArray) in_first = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const char *, file, includers) {
		const Target *owner = facts_linked_owner(context, file);
		g_autoptr(GPtrArray) definitions =
			owner ? graph_definitions(context->view->project, owner) : g_ptr_array_new();

		FOR_EACH (const char *, word, words) {
			if (is_set_by_flag(context, owner, definitions, word))
				return word;

			g_autoptr(GPtrArray) texts = g_ptr_array_new();
			describe_macro(context, file, definitions, word, texts);
			g_autofree char *joined = strings_join(texts, "\n");
			g_autofree char *description = g_strdup_printf("%u %s", texts->len, joined);
			if (file_at == 0)
				g_ptr_array_add(in_first, g_steal_pointer(&description));
			else if (!g_str_equal(in_first->pdata[word_at], description))
				return word;
		}
	}
	return NULL;
}

/* The words of the definition as new strings, with those of its #if lines. */
static GPtrArray *read_words(const SourceMatch *function)
{
	const Entity *entity = function->entity;
	g_autofree char *text = g_strndup(entity->name, entity->end - entity->name);
	g_autoptr(GArray) tokens = tokens_between(g_strdelimit(text, "#", ' '), strchr(text, '\0'));

	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	for (guint at = 0; at < tokens->len; at++) {
		const Token *token = &g_array_index(tokens, Token, at);
		if (token->kind == TOKEN_WORD)
			g_ptr_array_add(words, token_text(token));
	}
	return words;
}

/* A name among `words` of which each source has its own: a static variable, or a static function
 * that a source defines or that has state to reach. */
static const char *find_local_name(const FixContext *context, const char *source,
                                   const GPtrArray *words)
{
	FOR_EACH (const char *, file, source_units_get(context->units, source)->files) {
		const Outline *outline = source_index_outline(context->sources, file);
		for (guint at = 0; outline && at < outline->entities->len; at++) {
			const Entity *entity = outline->entities->pdata[at];
			if (!entity->local || !entity->defined || entity->owner ||
			    !strings_have(words, entity->leaf))
				continue;

			/* A header can use only what its source has before an #include. */
			if (source_is_header(file) ? entity_has_state(outline, entity)
			                           : strstr(entity->end, "#include") != NULL)
				return entity->leaf;
		}
	}
	return NULL;
}

static const char *find_difference(const FixContext *context, const SourceMatch *function,
                                   const GPtrArray *includers)
{
	g_autoptr(GPtrArray) words = read_words(function);
	const char *macro = find_differing_macro(context, includers, words);
	if (macro)
		return report_format(context->report, "the files that include it may differ in %s", macro);

	FOR_EACH (const char *, file, includers) {
		const char *name = find_local_name(context, file, words);
		if (name)
			return report_format(context->report, "each file has a `%s` of its own", name);
	}
	return NULL;
}

/* A library in one header compiles its bodies where a source defines NAME_IMPLEMENTATION. */
static const char *find_switch(const FixContext *context, const SourceMatch *function,
                               const GPtrArray *includers)
{
	g_autoptr(GPtrArray) guards = source_guards(function->outline->file, function->entity->name);
	FOR_EACH (const char *, guard, guards) {
		FOR_EACH (const char *, file, includers) {
			const SourceUnit *unit = source_units_get(context->units, file);
			const GPtrArray *macros = g_hash_table_lookup(unit->macros, guard);
			if (macros && !source_is_header(((const Macro *)macros->pdata[0])->file))
				return report_format(context->report, "only one source should define %s", guard);
		}
	}
	return NULL;
}

/* A compiler may leave an inline function out of its object, so each caller must see the body. */
static const char *find_blind_caller(const FixContext *context, const Missing *symbol,
                                     const SourceMatch *function)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (match->kind != MATCH_DECLARATION ||
		    unit_has_file(source_units_get(context->units, match->file), function->file))
			continue;

		g_autoptr(GPtrArray) files = mentions_find_files(context, symbol->parsed->leaf);
		FOR_EACH (const char *, file, files) {
			const SourceUnit *unit = source_units_get(context->units, file);
			if (!source_is_header(file) && unit_has_file(unit, match->file) &&
			    !unit_has_file(unit, function->file))
				return report_format(context->report, "%s calls it and does not see its body",
				                     file);
		}
	}
	return NULL;
}

static bool has_c_source(const GPtrArray *files)
{
	FOR_EACH (const char *, file, files)
		if (source_is_c(file))
			return true;
	return false;
}

/* C's plain `inline` makes no definition at all, so there the cure is `static inline`. */
static const char *why_not_static(const Missing *symbol, const SourceMatch *function)
{
	const Entity *entity = function->entity;
	if (entity_has_state(function->outline, entity))
		return "in C each file would get its own static variables";
	if (missing_match(symbol, MATCH_DECLARATION) ||
	    tokens_have_word(entity->start, entity->name, "extern"))
		return "in C it would have to be static, and it is declared extern";
	return NULL;
}

static const char *why_not_inline(const FixContext *context, const Missing *symbol,
                                  const SourceMatch *function, const GPtrArray *includers)
{
	if (function->entity->instantiation || g_str_equal(symbol->name, "main"))
		return "a program may have only one of it";

	const char *why = find_second_body(context, symbol, function, includers);
	if (!why)
		why = find_switch(context, function, includers);
	if (!why)
		why = find_difference(context, function, includers);
	if (!why)
		why = find_blind_caller(context, symbol, function);
	if (!why && has_c_source(includers))
		why = why_not_static(symbol, function);
	return why;
}

/* Only [[attributes]] have to stand before the keyword. */
static const char *place_for_keyword(const Entity *function)
{
	g_autoptr(GArray) tokens = tokens_between(function->specifiers, function->name);
	const Token *token = &g_array_index(tokens, Token, 0);
	const Token *end = token + tokens->len;
	while (token < end && token_mark(token) == '[')
		token = tokens_skip_group(token, end);
	return token < end ? token->start : function->name;
}

/* Adds the symbol's keyword to `edit`. Returns the advice if it may not have one, and else NULL. */
static const char *make_inline(FixContext *context, const Missing *symbol,
                               const SourceMatch *definition, CodeEdit *edit)
{
	const char *name = symbol->parsed->qualified;
	if (definition->entity->kind == ENTITY_DATA)
		return report_format(
			context->report,
			"Leave only a declaration of `%s` in the header (`extern`, unless it is "
			"a member), and define it in one source file.",
			name);

	g_autoptr(GPtrArray) includers = find_includers(context, symbol, definition->file);
	const char *why = why_not_inline(context, symbol, definition, includers);
	if (why)
		return report_format(context->report,
		                     "`inline` is no cure for `%s`, since %s. Keep one definition, in a "
		                     "source file.",
		                     name, why);

	code_edit_insert(edit, definition->file, definition->outline,
	                 place_for_keyword(definition->entity),
	                 has_c_source(includers) ? "static inline " : "inline ");
	return NULL;
}

void fix_inline_function(FixContext *context)
{
	if (!context->missing->len)
		return;

	const Missing *first = context->missing->pdata[0];
	const SourceMatch *first_definition = find_in_header(context, first);
	if (!first_definition)
		return;

	g_autoptr(CodeEdit) edit = code_edit_new();
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const char *objection = NULL;
	FOR_EACH (Missing *, symbol, context->missing) {
		if (symbol_at == MAX_SYMBOLS)
			break;

		const SourceMatch *definition = find_in_header(context, symbol);
		if (!definition) {
			objection =
				report_format(context->report, "`%s` is defined twice too, and in no header.",
			                  symbol->parsed->qualified);
			break;
		}

		context_add_evidence(context, "%s defines %s, so each file that includes it has a copy",
		                     facts_place(context, definition), symbol->parsed->qualified);
		strings_add_once(names, symbol->parsed->qualified);
		objection = make_inline(context, symbol, definition, edit);
		if (objection)
			break;
	}

	g_autofree char *title = g_strdup_printf("`%s` is defined in the header %s",
	                                         first->parsed->qualified, first_definition->file);
	context_conclude(context, REASON_DEFINED_IN_HEADER, title,
	                 objection ? objection : "Make it inline, or move its body to a source file.");
	if (!objection) {
		g_autofree char *summary = g_strdup_printf("make %s inline", facts_list(context, names));
		code_edit_propose(edit, context, summary);
	}
}
