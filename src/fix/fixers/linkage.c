/* One side of a call has C linkage and the other C++ linkage, so they mean two symbols. */
#include "base/files.h"
#include "fix/code/include_place.h"
#include "fix/code/include_reach.h"
#include "fix/fixers/fixers.h"
#include "fix/fixers/linkage_prototype.h"
#include "fix/locate/code_facts.h"
#include "symbols/binary.h"

#define EXTERN_C "extern\"C\""

typedef struct {
	FixContext *context;
	CodeEdit *edit;
	GPtrArray *files;    /* of const char *: those that it edits */
	GPtrArray *targets;  /* of Target: on either side */
	GPtrArray *evidence; /* of const char * */
} Plan;

static bool says_c(Plan *plan, const char *file, const Entity *entity)
{
	const SourceUnit *unit = source_units_get(plan->context->units, file);
	return entity->c_linkage || entity->macro_linked || source_is_c(file) ||
	       unit_specifiers_have(unit, entity, EXTERN_C);
}

/* A definition takes its linkage from a declaration that it sees. */
static bool is_defined_as_c(Plan *plan, const Missing *symbol, const SourceMatch *definition)
{
	const SourceUnit *unit = source_units_get(plan->context->units, definition->file);
	FOR_EACH (const SourceMatch *, match, symbol->matches)
		if ((match == definition ||
		     (match->kind == MATCH_DECLARATION && unit_has_file(unit, match->file))) &&
		    says_c(plan, match->file, match->entity))
			return true;
	return false;
}

static bool is_fit_for_c(const Entity *entity)
{
	return !*entity->scope && !entity->is_template && !entity->c_linkage && !entity->macro_linked;
}

/* The run of declarations around one, with no #include in it, that one block can hold. */
static void find_run(const Outline *outline, const Entity *entity, const char **from,
                     const char **to)
{
	*from = entity->start;
	*to = entity->end;
	const char *run_start = NULL, *run_end = NULL;
	FOR_EACH (const Entity *, other, outline->entities) {
		if (other->owner)
			continue;
		bool broken = run_end && run_end < other->start &&
		              g_strstr_len(run_end, other->start - run_end, "#include");
		if (broken || !is_fit_for_c(other)) {
			if (run_end && run_end >= entity->end)
				break;
			run_start = run_end = NULL;
		}
		if (is_fit_for_c(other)) {
			run_start = run_start ? run_start : other->start;
			run_end = MAX(run_end ? run_end : other->end, other->end);
		}
	}
	if (run_start && run_start <= entity->start && run_end >= entity->end) {
		*from = run_start;
		*to = run_end;
	}
}

/* Widens a stretch until it ends after a whole declaration, and cuts no #if in two. */
static void widen_to_whole(const Outline *outline, const char **from, const char **to)
{
	Lexer lexer;
	lexer_start(&lexer, outline->text, g_bytes_get_size(outline->file));
	lexer.verbatim = true;
	g_autoptr(GPtrArray) open = g_ptr_array_new();
	const char *start = *from, *statement = NULL;
	guint lowest = G_MAXUINT;
	bool whole = true;
	for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
		bool directive = token.kind == TOKEN_DIRECTIVE;
		const char *word = directive_word(&token);
		if (token.start >= start && lowest == G_MAXUINT) {
			lowest = open->len;
			*from = whole ? start : statement;
		}
		/* The "}" of a struct may have a name and a ";" after it. */
		bool trails = !directive && (token_mark(&token) == ';' || (!whole && token.start >= *to) ||
		                             (token.start >= *to && !token.breaks));
		if (token.start >= *to && open->len <= lowest && !trails)
			return;
		if (g_str_has_prefix(word, "if"))
			g_ptr_array_add(open, (char *)token.start);
		bool leaves = g_str_has_prefix(word, "endif");
		if ((leaves || g_str_has_prefix(word, "el")) && open->len > 0) {
			if (token.start >= start && open->len <= lowest) {
				*from = open->pdata[open->len - 1];
				lowest = open->len - 1;
			}
			g_ptr_array_set_size(open, (gint)open->len - leaves);
		}
		if (!directive) {
			statement = whole ? token.start : statement;
			whole = lexer.braces == 0 && (token_mark(&token) == ';' || token_mark(&token) == '}');
		}
		*to = MAX(*to, token.start + token.length);
	}
}

static bool has_c_block(const Outline *outline)
{
	FOR_EACH (const Entity *, entity, outline->entities)
		if (entity->c_linkage || entity->macro_linked)
			return true;
	return false;
}

/* Members, namespaces, templates and references show a header that C cannot read. */
static bool is_cxx_header(const Outline *outline)
{
	FOR_EACH (const Entity *, entity, outline->entities) {
		bool function = entity->kind == ENTITY_FUNCTION;
		if (entity->is_template || (*entity->scope && (function || !entity->owner)) ||
		    (function && g_strstr_len(entity->start, entity->head_end - entity->start, "::")) ||
		    (function && memchr(entity->start, '&', entity->head_end - entity->start)))
			return true;
	}
	return false;
}

static const char *closer_of(const SourceUnit *unit, const char *opener)
{
	g_autoptr(GString) name = g_string_new(opener);
	g_string_replace(name, "BEGIN", "END", 1);
	g_string_replace(name, "START", "END", 1);
	const GPtrArray *definitions = g_hash_table_lookup(unit->macros, name->str);
	return definitions && unit_macro_has(unit, name->str, "}")
	           ? ((const Macro *)definitions->pdata[0])->name
	           : NULL;
}

/* A macro such as BEGIN_DECLS, which the header can see and which has a partner; or NULL. */
static const char *find_opener(const SourceUnit *unit)
{
	const char *found = NULL;
	GHashTableIter macros;
	void *name;
	g_hash_table_iter_init(&macros, unit->macros);
	while (g_hash_table_iter_next(&macros, &name, NULL))
		if ((strstr(name, "BEGIN") || strstr(name, "START")) &&
		    unit_macro_has(unit, name, EXTERN_C "{") && closer_of(unit, name) &&
		    (!found || strcmp(name, found) < 0))
			found = name;
	return found;
}

static void guard_header(Plan *plan, const SourceMatch *declaration)
{
	const Outline *outline = declaration->outline;
	const char *from = declaration->entity->start, *to = declaration->entity->end;
	find_run(outline, declaration->entity, &from, &to);
	widen_to_whole(outline, &from, &to);
	const char *before = code_start_of_lines(outline, from);
	const char *after = code_next_line(outline, to);
	const char *above = before - MIN(before - outline->text, 3);
	bool airy = g_strstr_len(above, before - above, "\n\n") ||
	            g_strstr_len(above, before - above, "\n\r\n");
	const SourceUnit *unit = source_units_get(plan->context->units, declaration->file);
	const char *opener = find_opener(unit), *gap = airy ? "\n" : "";
	g_autofree char *opening = g_strconcat(
		opener ? opener : "#ifdef __cplusplus\nextern \"C\" {\n#endif", "\n", gap, NULL);
	g_autofree char *closing = g_strconcat(
		gap, opener ? closer_of(unit, opener) : "#ifdef __cplusplus\n}\n#endif", "\n", NULL);
	code_edit_insert(plan->edit, declaration->file, outline, before, opening);
	code_edit_insert(plan->edit, declaration->file, outline, after, closing);
}

static void give_c_linkage(Plan *plan, const SourceMatch *match)
{
	const Entity *entity = match->entity;
	strings_add_once(plan->files, match->file);
	if (source_is_header(match->file) && !*entity->scope &&
	    (!is_cxx_header(match->outline) || has_c_block(match->outline))) {
		guard_header(plan, match);
	} else {
		bool has_extern = g_str_has_prefix(entity->start, "extern ");
		code_edit_insert(plan->edit, match->file, match->outline,
		                 entity->start + (has_extern ? strlen("extern ") : 0),
		                 has_extern ? "\"C\" " : "extern \"C\" ");
	}
}

/* A header from outside the tree can only be wrapped where it is included. */
static void wrap_includes(Plan *plan, const char *file, const KnownLibrary *library)
{
	const Outline *outline = source_index_outline(plan->context->sources, file);
	if (!outline)
		return;
	Lexer lexer;
	lexer_start(&lexer, outline->text, g_bytes_get_size(outline->file));
	lexer.verbatim = true;
	const char *after = NULL;
	for (Token token = { .kind = TOKEN_MARK }; token.kind != TOKEN_END;) {
		token = lexer_next(&lexer);
		g_autofree char *line = token.kind == TOKEN_DIRECTIVE ? token_text(&token) : NULL;
		g_autofree char *header = line ? directive_header(g_strchug(line + 1)) : NULL;
		bool wanted =
			header && lexer.braces == 0 &&
			known_library_for_header(header, plan->context->view->project->system) == library;
		if (wanted && !after)
			code_edit_insert(plan->edit, file, outline, token.start, "extern \"C\" {\n");
		else if (!wanted && after)
			code_edit_insert(plan->edit, file, outline, after, "}\n");
		after = wanted ? code_next_line(outline, token.start + token.length) : NULL;
		if (wanted)
			strings_add_once(plan->files, file);
	}
}

static void take(Plan *plan, Missing *symbol, const char *provider, const char *where,
                 bool c_defined)
{
	FixContext *context = plan->context;
	Report *report = context->report;
	const char *name = symbol->parsed->leaf;
	context_account(context, symbol, provider, where);
	g_ptr_array_extend(plan->targets, symbol->users, NULL, NULL);
	report_add_line(report, plan->evidence,
	                "the caller asks for the %s symbol `%s`, and %s has the %s one",
	                c_defined ? "C++" : "C", symbol->name, where, c_defined ? "C" : "C++");
	context_conclude(
		context, REASON_LINKAGE_MISMATCH,
		report_format(report, "`%s` is defined with %s linkage and used with %s linkage", name,
	                  c_defined ? "C" : "C++", c_defined ? "C++" : "C"),
		c_defined
			? "C++ must see its declaration inside extern \"C\", or it looks for a mangled name."
			: "Its definition must see a declaration inside extern \"C\", or it gets a "
			  "mangled name.");
}

static const char *owner_name(Plan *plan, const SourceMatch *definition)
{
	const Target *linked = facts_linked_owner(plan->context, definition->file);
	const GPtrArray *owners = context_owners(plan->context, definition->file);
	const Target *owner = linked ? linked : owners->len > 0 ? owners->pdata[0] : NULL;
	if (owner)
		g_ptr_array_add(plan->targets, (Target *)owner);
	return owner ? owner->name : definition->file;
}

static const Target *linked_binary_with(FixContext *context, const char *c_name)
{
	FOR_EACH (const Target *, target, context->view->project->targets) {
		Binary *binary =
			target->artifact && target_is_library(target) && facts_in_link(context, target)
				? context_binary(context, target)
				: NULL;
		const BinarySymbol *found = binary ? binary_find_definition(binary, c_name) : NULL;
		if (found && g_str_equal(found->name, c_name))
			return target;
	}
	return NULL;
}

/* A definition that other files can use, if all have the linkage asked for; else NULL. It is a
 * linked one if there is any, and among overloads the one that the callers declare. */
static const SourceMatch *only_definition(Plan *plan, const Missing *symbol, bool as_c)
{
	const SourceMatch *found = NULL;
	bool found_linked = false;
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (match->kind != MATCH_DEFINITION || match->local || match->is_inline ||
		    (symbol->parsed->parameters && match->entity->kind != ENTITY_FUNCTION))
			continue;
		if (is_defined_as_c(plan, symbol, match) != as_c)
			return NULL;
		if (!found_linked || (prototype_contradicted(plan->context, symbol, found) &&
		                      facts_linked_owner(plan->context, match->file))) {
			found = match;
			found_linked = facts_linked_owner(plan->context, match->file) != NULL;
		}
	}
	return found;
}

static guint mend_declarations(Plan *plan, const Missing *symbol, const SourceUnit *seen_by)
{
	guint count = 0;
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (match->kind != MATCH_DECLARATION || match->entity->owner ||
		    says_c(plan, match->file, match->entity))
			continue;
		if (seen_by ? unit_has_file(seen_by, match->file)
		            : missing_users_see(plan->context, symbol, match->file)) {
			give_c_linkage(plan, match);
			count++;
		}
	}
	return count;
}

static void examine_cxx_use(Plan *plan, Missing *symbol)
{
	FixContext *context = plan->context;
	const char *leaf = symbol->parsed->leaf;
	const SourceMatch *definition = only_definition(plan, symbol, true);
	if (definition && prototype_take_mismatch(plan->context, symbol, definition))
		return;
	if (definition) {
		mend_declarations(plan, symbol, NULL);
		take(plan, symbol, owner_name(plan, definition), facts_place(context, definition), true);
		return;
	}
	if (missing_match(symbol, MATCH_DEFINITION) || missing_match(symbol, MATCH_OTHER_SIGNATURE))
		return;
	const Target *library = linked_binary_with(context, leaf);
	const KnownLibrary *known = known_library_for_symbol(leaf, context->view->project->system);

	if (library || (known && !missing_match(symbol, MATCH_DECLARATION))) {
		if (!mend_declarations(plan, symbol, NULL) && known)
			FOR_EACH (const char *, user, symbol->user_files)
				FOR_EACH (const char *, file, source_units_get(plan->context->units, user)->files)
					wrap_includes(plan, file, known);
		if (library)
			take(plan, symbol, library->name, path_name(library->artifact), true);
		else if (plan->files->len > 0)
			take(plan, symbol, known->title, known->title, true);
	}
}

static void examine_c_use(Plan *plan, Missing *symbol)
{
	const SourceMatch *definition = only_definition(plan, symbol, false);
	const Target *owner = definition ? facts_linked_owner(plan->context, definition->file) : NULL;
	if (!owner || symbol->known || g_str_equal(definition->entity->leaf, "main") ||
	    (definition->entity->kind == ENTITY_DATA && !facts_on_windows(plan->context)))
		return;
	if (prototype_take_mismatch(plan->context, symbol, definition))
		return;

	const SourceUnit *unit = source_units_get(plan->context->units, definition->file);
	if (!mend_declarations(plan, symbol, unit)) {
		const SourceMatch *header = NULL;
		FOR_EACH (const SourceMatch *, match, symbol->matches)
			if (!header && match->kind == MATCH_DECLARATION && source_is_header(match->file) &&
			    says_c(plan, match->file, match->entity) &&
			    missing_users_see(plan->context, symbol, match->file))
				header = match;
		if (header) {
			g_autofree char *spelling =
				include_spelling(plan->context, owner, definition->file, header->file);
			include_add(plan->edit, definition->file, definition->outline, spelling);
			strings_add_once(plan->files, definition->file);
		} else {
			give_c_linkage(plan, definition);
		}
	}
	take(plan, symbol, owner_name(plan, definition), facts_place(plan->context, definition), false);
}

/* Only MSVC mangles the name of a global variable, and prints it with its type. */
static bool is_mangled(const Missing *symbol)
{
	return symbol->parsed->parameters || strchr(symbol->name, ' ') || *symbol->name == '?' ||
	       (symbol->mangled && strchr(symbol->mangled, '?'));
}

static void propose(const Plan *plan)
{
	FixContext *context = plan->context;
	g_autofree char *list = strings_enumerate(plan->files, 3);
	g_autofree char *summary = g_strdup_printf("declare C linkage in %s", list);
	Candidate *candidate = code_edit_propose(plan->edit, context, summary);
	if (!candidate) {
		FOR_EACH (const char *, line, plan->evidence)
			context_add_evidence(context, "%s", line);
		return;
	}

	g_ptr_array_extend(candidate->fix->evidence, plan->evidence, NULL, NULL);
	FOR_EACH (const Target *, target, plan->targets)
		candidate_touch(candidate, target);
}

void fix_linkage(FixContext *context)
{
	g_autoptr(CodeEdit) edit = code_edit_new();
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	g_autoptr(GPtrArray) targets = g_ptr_array_new();
	g_autoptr(GPtrArray) evidence = g_ptr_array_new();
	Plan plan = { context, edit, files, targets, evidence };

	FOR_EACH (Missing *, symbol, context->missing) {
		const SymbolName *name = symbol->parsed;
		if (symbol->taken_by || *name->scope || name->of_class || missing_is_built(symbol))
			continue;

		if (is_mangled(symbol))
			examine_cxx_use(&plan, symbol);
		else
			examine_c_use(&plan, symbol);
	}

	propose(&plan);
}
