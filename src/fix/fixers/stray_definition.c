/* A definition that misses its declaration by a qualifier or by a name:
 *
 *     struct Pump { int Rate(); };     int Rate() { ... }           lacks its "Pump::"
 *     int CountValves();               int NumValves() { ... }      was left behind by a rename
 *
 * The linker then misses the declared symbol, or the compiler stops in the definition. Both lead
 * to a pair of a stray and a declaration (locate/strays.h), and the stray is changed only if no
 * other reading is left. */
#include "fix/code_edit.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/code_facts.h"
#include "fix/locate/stale_names.h"
#include "fix/locate/strays.h"
#include "fix/moved_lines.h"
#include "symbols/source_declarator.h"
#include "symbols/source_match.h"

#define MAX_FILES 1000 /* of the link, the nearest to the declaration first */
#define MAX_SYMBOLS 16

typedef struct {
	CodeEdit *edit;
	GPtrArray *summaries, *evidence; /* of const char * */
} Patch;

static void patch_clear(Patch *patch)
{
	code_edit_free(patch->edit);
	g_ptr_array_unref(patch->summaries);
	g_ptr_array_unref(patch->evidence);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Patch, patch_clear)

static Patch patch_start(void)
{
	return (Patch){ code_edit_new(), g_ptr_array_new(), g_ptr_array_new() };
}

static void propose(FixContext *context, const Patch *patch)
{
	g_autofree char *summary = strings_enumerate(patch->summaries, 3);
	Candidate *candidate = code_edit_propose(patch->edit, context, summary);
	if (candidate)
		g_ptr_array_extend(candidate->fix->evidence, patch->evidence, NULL, NULL);
}

static const SourceMatch *match_at(const GArray *matches, guint at)
{
	return &g_array_index(matches, SourceMatch, at);
}

static const char *leaf_place(const Entity *entity)
{
	g_autoptr(GArray) tokens = tokens_between(entity->name, entity->head_end);
	const Token *first = &g_array_index(tokens, Token, 0);
	Declarator name;
	return declarator_read_name(&name, first, first + tokens->len) ? name.leaf->start
	                                                               : entity->name;
}

/* As the file's other definitions of that scope write it. NULL if it cannot be known. */
static char *choose_qualifier(const SourceMatch *stray, const Entity *declaration)
{
	g_autofree char *qualified = entity_qualified_name(declaration);
	g_autofree char *scope = g_strndup(qualified, g_strrstr(qualified, "::") - qualified);
	const Entity *own = stray->entity;
	size_t header_length = own->specifiers - own->start;
	FOR_EACH (const Entity *, entity, stray->outline->entities)
		if (entity->kind <= ENTITY_DATA && *entity->qualifier && !entity->instantiation &&
		    g_str_equal(entity->scope, own->scope) && entity->is_template == own->is_template &&
		    strncmp(entity->start, own->start, header_length) == 0 &&
		    match_scope(stray->outline, entity, scope) >= 0)
			return g_strndup(entity->name, leaf_place(entity) - entity->name);

	const char *rest = declaration->scope + strlen(own->scope);
	if (strchr(rest, '*') || (declaration->owner && declaration->owner->is_template))
		return NULL;

	GString *qualifier = g_string_new(rest);
	g_string_replace(qualifier, "?", "", 0);
	return g_string_free(qualifier, false);
}

/* `strays` are all that lack the declaration's scope. Returns the one that got it, or NULL. */
static const SourceMatch *add_scope(FixContext *context, const SourceMatch *declaration,
                                    const GArray *strays, Patch *patch)
{
	if (strays->len != 1)
		return NULL;

	const SourceMatch *stray = match_at(strays, 0);
	g_autoptr(GArray) wanting = strays_find_declarations(context, stray, STRAY_LACKS_SCOPE);
	if (wanting->len != 1)
		return NULL;

	/* One that compiles as it stands may be a helper of the same name. */
	if (context->cause->kind == KIND_UNDEFINED_SYMBOL && stray_is_used(context, stray, declaration))
		return NULL;

	g_autofree char *qualifier = choose_qualifier(stray, declaration->entity);
	if (!qualifier)
		return NULL;

	Report *report = context->report;
	const char *leaf = stray->entity->leaf;
	code_edit_insert(patch->edit, stray->file, stray->outline, stray->entity->name, qualifier);
	report_add_line(report, patch->summaries, "define `%s` as `%s%s`", leaf, qualifier, leaf);
	report_add_line(report, patch->evidence, "nothing declares the `%s` at %s", leaf,
	                facts_place(context, stray));

	g_autofree char *title = g_strdup_printf("the definition of `%s` lacks `%s`", leaf, qualifier);
	g_autofree char *advice =
		g_strdup_printf("The declaration at %s and the definition at %s differ in the scope.",
	                    facts_place(context, declaration), facts_place(context, stray));
	context_conclude(context, REASON_SIGNATURE_MISMATCH, title, advice);
	return stray;
}

/* A function that calls itself has its name in its body too. */
static void replace_name(CodeEdit *edit, const SourceMatch *stray, const char *name)
{
	const Entity *entity = stray->entity;
	size_t length = strlen(entity->leaf);
	code_edit_replace(edit, stray->file, stray->outline, leaf_place(entity), length, name);

	g_autoptr(GArray) tokens = tokens_between(entity->head_end, entity->end);
	for (guint at = 1; at < tokens->len; at++) {
		const Token *token = &g_array_index(tokens, Token, at);
		if (token_is(token, entity->leaf) && token_mark(token + 1) == '(' &&
		    !token_among(token - 1, " . -> :: "))
			code_edit_replace(edit, stray->file, stray->outline, token->start, length, name);
	}
}

static void write_rename(FixContext *context, const SourceMatch *stray,
                         const SourceMatch *declaration, Patch *patch)
{
	Report *report = context->report;
	const char *old = stray->entity->leaf;
	const char *new = declaration->entity->leaf;
	replace_name(patch->edit, stray, new);
	report_add_line(report, patch->summaries, "rename the definition of `%s` to `%s`", old, new);

	g_autofree char *title = g_strdup_printf("`%s` is declared, and `%s` is defined", new, old);
	g_autofree char *advice =
		g_strdup_printf("The declaration at %s and the definition at %s differ only in the name. "
	                    "Finish the rename.",
	                    facts_place(context, declaration), facts_place(context, stray));
	context_conclude(context, REASON_SIGNATURE_MISMATCH, title, advice);
}

/* To go on with this rename would change an interface, and to go back would undo it. */
static void explain_newer_name(FixContext *context, const SourceMatch *stray,
                               const SourceMatch *declaration, const char *change)
{
	const char *old = declaration->entity->leaf;
	const char *new = stray->entity->leaf;
	g_autofree char *title = g_strdup_printf(
		"%s renamed the definition of `%s` to `%s`, and not its declaration", change, old, new);
	g_autofree char *advice =
		g_strdup_printf("Rename the declaration at %s and its callers too, or give the definition "
	                    "at %s its old name again.",
	                    facts_place(context, declaration), facts_place(context, stray));
	context_conclude(context, REASON_SIGNATURE_MISMATCH, title, advice);
}

/* `strays` are all of the declaration's type and scope. Returns the one that got its name, or NULL.
 */
static const SourceMatch *finish_rename(FixContext *context, const SourceMatch *declaration,
                                        const GArray *strays, Patch *patch)
{
	for (guint at = 0; at < MIN(strays->len, MAX_STRAYS); at++) {
		const char *change = stale_name_is_newer(context, match_at(strays, at), declaration);
		if (change) {
			explain_newer_name(context, match_at(strays, at), declaration, change);
			return NULL;
		}
	}

	const char *evidence = NULL;
	const SourceMatch *stray = stale_name_choose(context, declaration, strays, &evidence);
	if (!stray)
		return NULL;

	const char *why = stale_name_hides_override(context, declaration->entity, stray->entity->leaf);
	if (why) {
		context_add_evidence(context, "%s", why);
		return NULL;
	}

	strings_add_once(patch->evidence, evidence);
	write_rename(context, stray, declaration, patch);
	return stray;
}

/* Returns whether a stray of `files` was changed, and then gives its place. */
static bool mend(FixContext *context, const SourceMatch *declaration, StrayKind kind,
                 const GPtrArray *files, Patch *patch, SourceMatch *mended)
{
	g_autoptr(GArray) strays = strays_find(context, declaration, kind, files);
	const SourceMatch *stray = kind == STRAY_LACKS_SCOPE
	                               ? add_scope(context, declaration, strays, patch)
	                               : finish_rename(context, declaration, strays, patch);
	if (stray)
		*mended = *stray;
	return stray;
}

static int compare_nearness(const void *left, const void *right, void *header)
{
	return (int)source_nearness(*(char *const *)right, header) -
	       (int)source_nearness(*(char *const *)left, header);
}

/* The link's sources. A template's definition may also follow its declaration in the header. */
static GPtrArray *find_linked_files(const FixContext *context, const SourceMatch *declaration)
{
	GPtrArray *files = g_ptr_array_new();
	FOR_EACH (char *, path, tree_files(context->view->tree))
		if (source_is_code(path) && !source_is_header(path) && facts_linked_owner(context, path))
			g_ptr_array_add(files, path);

	g_ptr_array_sort_with_data(files, compare_nearness, (char *)declaration->file);
	g_ptr_array_set_size(files, MIN(files->len, MAX_FILES));
	strings_add_once(files, declaration->file);
	return files;
}

/* The files of the link that define the symbol's name in another scope. */
static GPtrArray *find_namesakes(const FixContext *context, const Missing *symbol,
                                 const Entity *declaration)
{
	g_autofree char *declared = entity_symbol(declaration);
	g_autoptr(SymbolName) name = symbol_name_parse(declared);

	GPtrArray *files = g_ptr_array_new();
	g_autoptr(GPtrArray) matches = source_index_find_elsewhere(context->sources, name);
	FOR_EACH (const SourceMatch *, match, matches) {
		bool is_linked = source_is_header(match->file)
		                     ? missing_users_see(context, symbol, match->file)
		                     : facts_linked_owner(context, match->file) != NULL;
		if (match->kind == MATCH_DEFINITION && is_linked)
			strings_add_once(files, match->file);
	}
	return files;
}

/* The declaration that the symbol's users see, unless anything at all defines it. */
static const SourceMatch *find_undefined(const FixContext *context, const Missing *symbol)
{
	if (symbol->taken_by || symbol->known || symbol->set_aside->len || missing_is_built(symbol) ||
	    missing_match(symbol, MATCH_DEFINITION))
		return NULL;
	FOR_EACH (const Definer *, definer, symbol->definers)
		if (definer->hint)
			return NULL;

	FOR_EACH (const SourceMatch *, match, symbol->matches)
		if (match->kind == MATCH_DECLARATION && missing_users_see(context, symbol, match->file))
			return match;
	return NULL;
}

static void mend_symbols(FixContext *context, StrayKind kind)
{
	g_auto(Patch) patch = patch_start();
	guint searched = 0;
	FOR_EACH (Missing *, symbol, context->missing) {
		const SourceMatch *declaration = find_undefined(context, symbol);
		if (!declaration || searched++ >= MAX_SYMBOLS)
			continue;

		/* A vtable is missing for want of one function. */
		SourceMatch key;
		if (symbol->parsed->of_class) {
			const Entity *function = match_key_function(declaration);
			if (!function)
				continue;
			key = match_of_entity(declaration->file, declaration->outline, function);
			declaration = &key;
		}

		g_autoptr(GPtrArray) files = NULL;
		if (kind == STRAY_LACKS_SCOPE)
			files = find_namesakes(context, symbol, declaration->entity);
		else
			files = find_linked_files(context, declaration);

		SourceMatch stray;
		if (!mend(context, declaration, kind, files, &patch, &stray))
			continue;

		const Target *owner = facts_linked_owner(context, stray.file);
		context_account(context, symbol, owner ? owner->name : NULL, facts_place(context, &stray));
	}
	propose(context, &patch);
}

void fix_missing_scope(FixContext *context)
{
	mend_symbols(context, STRAY_LACKS_SCOPE);
}

void fix_stale_definition(FixContext *context)
{
	mend_symbols(context, STRAY_HAS_OTHER_NAME);
}

/* The definition that holds the line; its entity is NULL if none does. */
static SourceMatch find_definition_at(const FixContext *context, const char *file, unsigned line)
{
	const Outline *outline = source_index_outline(context->sources, file);
	const char *start = outline ? outline->text : NULL;
	for (unsigned at = 1; start && at < line; at++) {
		start = strchr(start, '\n');
		start = start ? start + 1 : NULL;
	}
	if (!start || !line)
		return (SourceMatch){ 0 };

	const char *end = start + strcspn(start, "\n");
	FOR_EACH (const Entity *, entity, outline->entities)
		if (entity->kind <= ENTITY_DATA && entity->defined && entity->start < end &&
		    entity->end > start)
			return match_of_entity(file, outline, entity);
	return (SourceMatch){ 0 };
}

static void mend_at(FixContext *context, const char *logged, unsigned line, Patch *patch)
{
	const char *file = context_find_file(context, logged);
	if (!file)
		return;

	line = line_after_patches(context->view, file, line);
	SourceMatch stray = find_definition_at(context, file, line);
	if (!stray.entity)
		return;

	g_autoptr(GPtrArray) files = g_ptr_array_new();
	g_ptr_array_add(files, (char *)stray.file);

	/* A lost scope shows anywhere in the body, and a name without a declaration in the head. */
	StrayKind last = line <= stray.line ? STRAY_HAS_OTHER_NAME : STRAY_LACKS_SCOPE;
	for (StrayKind kind = STRAY_LACKS_SCOPE; kind <= last; kind++) {
		g_autoptr(GArray) wanting = strays_find_declarations(context, &stray, kind);
		for (guint at = 0; at < MIN(wanting->len, MAX_SYMBOLS); at++) {
			SourceMatch mended;
			if (mend(context, match_at(wanting, at), kind, files, patch, &mended) &&
			    mended.entity == stray.entity)
				return;
		}
	}
}

void fix_stray_definition(FixContext *context)
{
	const Cause *cause = context->cause;
	if (cause->outside)
		return;

	g_auto(Patch) patch = patch_start();
	mend_at(context, cause->file, cause->line, &patch);
	FOR_EACH (const Site *, site, cause->sites)
		if (patch.summaries->len && site_at < MAX_SYMBOLS)
			mend_at(context, site->file, site->line, &patch);
	propose(context, &patch);
}
