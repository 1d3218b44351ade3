#include "fix/fixers/export_macro.h"

#include "base/file_kinds.h"
#include "base/files.h"
#include "cmake/edit/edit.h"
#include "fix/code/include_reach.h"
#include "fix/code_edit.h"
#include "fix/fixers/export_fit.h"
#include "symbols/source_declarator.h"

#define MAX_SOURCES 200   /* of the library, searched for a neighbour */
#define ENOUGH_SOURCES 16 /* once one is found */

/* With the macros of well-known outside headers that stand for them. */
static const char *const exporting[] = { "dllexport", "visibility(\"default\")", "Q_DECL_EXPORT",
	                                     "BOOST_SYMBOL_EXPORT", "G_MODULE_EXPORT" };
static const char *const hiding[] = { "visibility(\"hidden\")", "visibility(\"internal\")" };

static MarkKind kind_of(const SourceUnit *unit, const char *text)
{
	for (size_t row = 0; row < G_N_ELEMENTS(exporting); row++)
		if (unit_macro_has(unit, text, exporting[row]))
			return MARK_EXPORT;
	for (size_t row = 0; row < G_N_ELEMENTS(hiding); row++)
		if (unit_macro_has(unit, text, hiding[row]))
			return MARK_HIDDEN;
	return MARK_NONE;
}

/* The macro of a header that the build generates for the library; it has no text without one. */
static ExportMacro find_generated(const ExportScope *scope)
{
	ExportMacro macro = { 0 };
	g_autofree char *name = NULL;
	g_autofree char *header = NULL;
	if (!scripts_find_export_header(scope->context->view, scope->library, &name, &header))
		return macro;

	Report *report = scope->context->report;
	macro.mark.kind = MARK_EXPORT;
	macro.mark.text = report_keep(report, name);
	macro.spelling = report_format(report, "\"%s\"", header);
	return macro;
}

/* A macro that no file defines comes from the build: from -D, or from a generated header. */
static MarkKind kind_from_build(const ExportScope *scope, const SourceUnit *unit, const char *word)
{
	FOR_EACH (const Item *, item, scope->library->definitions)
		if (g_str_has_prefix(item->value, word) && item->value[strlen(word)] == '=')
			return kind_of(unit, item->value + strlen(word) + 1);
	if (g_hash_table_contains(unit->macros, word))
		return MARK_NONE;
	/* These are GenerateExportHeader's own endings. */
	if (g_str_has_suffix(word, "_NO_EXPORT"))
		return MARK_HIDDEN;
	return g_str_has_suffix(word, "_DEPRECATED") || *word == '_' ? MARK_NONE : MARK_EXPORT;
}

static bool is_type_word(const Token *token)
{
	return token->kind == TOKEN_WORD && !token_is_specifier(token) &&
	       !token_looks_like_macro(token);
}

static bool has_type_word(const Token *from, const Token *end)
{
	while (from < end && !is_type_word(from))
		from++;
	return from < end;
}

/* Whether a word in capitals is no type: the declaration has another, or needs none. */
static bool is_spare(const Entity *entity, const Token *first, const Token *end)
{
	const char *leaf = entity->leaf + (*entity->leaf == '~');
	return entity->kind == ENTITY_CLASS || has_type_word(first, end) ||
	       (entity->owner && g_str_equal(leaf, entity->owner->leaf));
}

ExportMark export_mark_read(const ExportScope *scope, const char *file, const Entity *entity)
{
	g_autoptr(GArray) tokens = tokens_between(entity->specifiers, entity->name);
	const Token *first = &g_array_index(tokens, Token, 0), *end = first + tokens->len;
	for (const Token *token = first, *after; token < end; token = after) {
		after = tokens_skip_attribute(token, end);
		bool attribute = after > token;
		if (!attribute)
			after = token_mark(token) == '<' ? tokens_skip_group(token, end) : token + 1;
		if (!attribute && (token->kind != TOKEN_WORD || token_is_specifier(token) ||
		                   token_is_builtin_type(token)))
			continue;
		const SourceUnit *unit = source_units_get(scope->context->units, file);
		bool called = !attribute && after < end && token_mark(after) == '(';
		bool wraps = called && tokens_skip_group(after, end) == end &&
		             entity->kind != ENTITY_CLASS && !has_type_word(first, token);
		after = called && !wraps ? tokens_skip_group(after, end) : after;
		g_autofree char *text = tokens_text(token, after);
		MarkKind kind = kind_of(unit, text);
		if (!kind && !called && token_looks_like_macro(token) && is_spare(entity, first, end))
			kind = kind_from_build(scope, unit, text);
		if (kind)
			return (ExportMark){
				.kind = kind,
				.text = report_keep(scope->context->report, text),
				.wraps_type = wraps,
				.after_type = entity->kind != ENTITY_CLASS && has_type_word(first, token),
				.after_keyword = token > first && token_among(token - 1, " static extern virtual "),
				.has_extern = !attribute && unit_macro_has(unit, text, "extern"),
			};
	}
	return (ExportMark){ 0 };
}

bool export_mark_insert(CodeEdit *edit, const SourceMatch *place, const Entity *entity,
                        const ExportMark *mark)
{
	g_autoptr(GArray) tokens = tokens_between(entity->specifiers, entity->name);
	const Token *token = &g_array_index(tokens, Token, 0), *end = token + tokens->len;
	while (entity->kind == ENTITY_CLASS && token < end &&
	       !token_among(token++, " class struct union "))
		continue;
	while (token < end && (token_mark(token) == '[' || token_is(token, "alignas")))
		token = MAX(tokens_skip_attribute(token, end), token + 1);
	bool pointer =
		tokens_find_mark(token, end, '*') < end || tokens_find_mark(token, end, '&') < end;
	const char *replaced =
		token < end && token_is(token, "extern") && mark->has_extern ? "extern " : "";
	if (mark->after_type && !pointer && !*replaced)
		token = end;
	while (token < end && !*replaced &&
	       (token_is(token, "friend") ||
	        (mark->after_keyword && token_among(token, " static extern virtual "))))
		token++;
	const char *at = token < end ? token->start : entity->name;
	bool wraps = mark->wraps_type && token < end;
	g_autofree char *text = g_strconcat(mark->text, wraps ? "(" : " ", NULL);
	if (wraps)
		code_edit_insert(edit, place->file, place->outline, end[-1].start + end[-1].length,
		                 end[-1].start + end[-1].length == entity->name ? ") " : ")");
	return code_edit_replace(edit, place->file, place->outline, at, strlen(replaced), text);
}

static ExportMacro *macro_named(GArray *macros, const char *text)
{
	for (guint at = 0; at < macros->len; at++)
		if (g_str_equal(g_array_index(macros, ExportMacro, at).mark.text, text))
			return &g_array_index(macros, ExportMacro, at);
	return NULL;
}

static const char *defining_file(const ExportScope *scope, const char *user, const char *text)
{
	g_autofree char *name = g_strndup(text, strcspn(text, "("));
	const GPtrArray *definitions =
		g_hash_table_lookup(source_units_get(scope->context->units, user)->macros, name);
	return definitions ? ((const Macro *)definitions->pdata[0])->file : NULL;
}

static void count_uses(const ExportScope *scope, const char *file, const Entity *like,
                       GArray *macros)
{
	const Outline *outline = file ? source_index_outline(scope->context->sources, file) : NULL;
	if (!outline || file_kind(file) == FILE_DEF)
		return;

	guint known = macros->len;
	FOR_EACH (const Entity *, entity, outline->entities) {
		ExportMark mark = entity->kind <= ENTITY_CLASS ? export_mark_read(scope, file, entity)
		                                               : (ExportMark){ 0 };
		if (mark.kind != MARK_EXPORT)
			continue;
		if (!macro_named(macros, mark.text))
			g_array_append_vals(
				macros,
				&(ExportMacro){ mark, file, .header = defining_file(scope, file, mark.text) }, 1);
		ExportMacro *macro = macro_named(macros, mark.text);
		if (entity->kind == like->kind && entity->is_static == like->is_static)
			macro->mark = mark;
		*(entity->kind == ENTITY_CLASS ? &macro->on_classes
		  : entity->owner              ? &macro->on_members
		                               : &macro->on_others) += 1;
	}

	for (guint at = macros->len; at-- > known;)
		if (export_macro_is_unfit(scope, file, g_array_index(macros, ExportMacro, at).mark.text))
			g_array_remove_index(macros, at);
}

/* The header that goes with a source: included by it, and of the same stem. */
static const char *own_header(const ExportScope *scope, const char *source)
{
	g_autofree char *stem = path_stem(source);
	g_autoptr(GPtrArray) includes = source_includes(scope->context->view->tree, source);
	FOR_EACH (const char *, include, includes) {
		g_autofree char *other = path_stem(include);
		if (g_str_equal(stem, other))
			return source_units_resolve(scope->context->units, source, include);
	}
	return NULL;
}

static void count_in_library(const ExportScope *scope, const Entity *like, GArray *macros)
{
	const GPtrArray *sources = scope->library->sources;
	for (guint at = 0; at < MIN(sources->len, macros->len ? ENOUGH_SOURCES : MAX_SOURCES); at++) {
		const char *source = ((const Item *)sources->pdata[at])->value;
		if (!source_is_code(source))
			continue;
		count_uses(scope, source, like, macros);
		if (!source_is_header(source))
			count_uses(scope, own_header(scope, source), like, macros);
	}
}

/* Whether a file's macros switch on what the build defines for this library alone. */
static bool is_made_for(const ExportScope *scope, const char *header)
{
	g_autoptr(GBytes) bytes = tree_read(scope->context->view->tree, header);
	const char *text = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
	const char *symbol = target_property(scope->library, "DEFINE_SYMBOL");
	g_autofree char *usual = g_strconcat(scope->library->name, "_EXPORTS", NULL);
	if (text && strstr(text, symbol ? symbol : g_strdelimit(usual, "-.+", '_')))
		return true;
	FOR_EACH (const Item *, item, scope->library->definitions) {
		g_autofree char *name = g_strndup(item->value, strcspn(item->value, "="));
		if (text && item->scope == SCOPE_PRIVATE && strstr(text, name))
			return true;
	}
	return false;
}

/* Whether it says no more than "exported", as NET_API does and NET_C_ENTRY(type) does not. */
static bool only_exports(const Macro *macro)
{
	return *macro->body != '(' &&
	       !g_regex_match_simple("deprecated|DEPRECATED|\"C\"|\\btemplate\\b", macro->body,
	                             G_REGEX_RAW, 0);
}

/* A macro that another only passes on is that one's building block, and not for declarations. */
static bool is_part_of_another(const GPtrArray *all, const Macro *macro)
{
	FOR_EACH (const Macro *, other, all)
		if (!g_str_equal(other->name, macro->name) && only_exports(other) &&
		    tokens_have_word(other->body, strchr(other->body, '\0'), macro->name))
			return true;
	return false;
}

/* A macro that follows another library's own definition would import the symbol here. */
static bool is_made_for_another(const ExportScope *scope, const char *header)
{
	if (is_made_for(scope, header))
		return false;

	FOR_EACH (const Target *, target, scope->context->view->project->targets)
		if (target->type == TARGET_SHARED && !target->imported &&
		    is_made_for(&(ExportScope){ scope->context, target }, header))
			return true;
	return false;
}

/* The export macros that `file` can see, though nothing may use them yet. */
static void add_defined(const ExportScope *scope, const char *file, GArray *macros)
{
	const SourceUnit *unit = source_units_get(scope->context->units, file);
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GList) keys = g_hash_table_get_keys(unit->macros);
	for (const GList *key = keys; key; key = key->next)
		g_ptr_array_add(names, key->data);
	strings_sort(names);
	FOR_EACH (const char *, name, names)
		if (kind_of(unit, name) == MARK_EXPORT && !export_macro_is_unfit(scope, file, name))
			g_ptr_array_extend(all, g_hash_table_lookup(unit->macros, name), NULL, NULL);

	bool has_plain = macros->len > 0;
	FOR_EACH (const Macro *, macro, all) {
		if (*macro->body == '(' || macro_named(macros, macro->name) ||
		    !source_is_header(macro->file) || is_part_of_another(all, macro) ||
		    is_made_for_another(scope, macro->file))
			continue;
		ExportMacro found = { .mark = { .kind = MARK_EXPORT, .text = macro->name },
			                  .header = macro->file };
		found.mark.has_extern = unit_macro_has(unit, macro->name, "extern");
		bool is_first = only_exports(macro) && (is_made_for(scope, macro->file) || !has_plain);
		g_array_insert_val(macros, is_first ? 0 : macros->len, found);
		has_plain |= only_exports(macro);
	}
}

static void add_defined_nearby(const ExportScope *scope, const char *header, GArray *macros)
{
	const SourceTree *tree = scope->context->view->tree;
	const GPtrArray *files = tree_files(tree);
	g_autofree char *prefix = g_strndup(header, path_name(header) - header);
	guint searched = 0;
	for (guint at = tree_seek(tree, prefix);
	     at < files->len && searched < MAX_SOURCES && g_str_has_prefix(files->pdata[at], prefix);
	     at++) {
		const char *path = files->pdata[at];
		if (source_is_header(path) && !strchr(path + strlen(prefix), '/')) {
			add_defined(scope, path, macros);
			searched++;
		}
	}
}

static int compare_use(const void *a, const void *b)
{
	const ExportMacro *left = a, *right = b;
	return (int)(right->on_classes + right->on_members + right->on_others) -
	       (int)(left->on_classes + left->on_members + left->on_others);
}

GArray *export_macros_find(const ExportScope *scope, const SourceMatch *place,
                           const char *definition)
{
	GArray *macros = g_array_new(false, false, sizeof(ExportMacro));
	count_uses(scope, place->file, place->entity, macros);
	if (macros->len == 0)
		count_uses(scope, definition, place->entity, macros);
	if (macros->len == 0)
		count_in_library(scope, place->entity, macros);
	g_array_sort(macros, compare_use);
	ExportMacro generated = find_generated(scope);
	ExportMacro *used = generated.mark.text ? macro_named(macros, generated.mark.text) : NULL;
	if (used)
		used->spelling = generated.spelling;
	else if (generated.mark.text && macros->len == 0)
		g_array_append_val(macros, generated);
	if (macros->len == 0)
		add_defined(scope, definition, macros);
	if (macros->len == 0)
		add_defined_nearby(scope, place->file, macros);
	return macros;
}

/* The #include of `file`, with its quotes, that brings the macro's header by a path which does not
 * hang on the folder that `file` is in, unless that is also the folder of `reader`. */
static char *copy_include(const ExportScope *scope, const ExportMacro *macro, const char *file,
                          const char *reader)
{
	g_autoptr(GBytes) bytes = tree_read(scope->context->view->tree, file);
	if (!bytes)
		return NULL;
	g_autofree char *folder = path_folder(file), *reader_folder = path_folder(reader);
	g_autoptr(GPtrArray) directives = source_directives(bytes);
	FOR_EACH (const char *, directive, directives) {
		g_autofree char *header = directive_header(directive);
		if (!header)
			continue;
		const char *resolved = source_units_resolve(scope->context->units, file, header);
		const char *quoted = strpbrk(directive, "<\"");
		g_autofree char *beside = g_build_filename(folder, header, NULL);
		bool portable = g_str_equal(folder, reader_folder) ||
		                (g_strcmp0(resolved, beside) != 0 && *header != '.');
		bool generated =
			!resolved &&
			(macro->spelling ? strstr(macro->spelling, path_name(header)) != NULL : *quoted == '"');
		if (macro->header ? portable && g_strcmp0(resolved, macro->header) == 0 : generated)
			return g_strdup(quoted);
	}
	return NULL;
}

char *export_macro_include(const ExportScope *scope, const ExportMacro *macro, const char *file)
{
	const SourceUnit *unit = source_units_get(scope->context->units, file);
	if (g_strcmp0(macro->seen_in, file) == 0 ||
	    (macro->header && unit_has_file(unit, macro->header)))
		return NULL;
	for (guint at = 0; !macro->header && at < unit->files->len; at++) {
		g_autofree char *present = copy_include(scope, macro, unit->files->pdata[at], file);
		if (present)
			return NULL;
	}
	if (macro->seen_in) {
		FOR_EACH (const char *, example,
		          source_units_get(scope->context->units, macro->seen_in)->files) {
			char *copy = copy_include(scope, macro, example, file);
			if (copy)
				return copy;
		}
	}
	return macro->header ? include_spelling(scope->context, scope->library, file, macro->header)
	                     : g_strdup(macro->spelling);
}
