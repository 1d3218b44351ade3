/* A linker takes from an archive only the members that something refers to.
 *
 *     util.a      clamp.c, and undo.c with a static counter
 *     brush.so    calls clamp()
 *
 * `brush` may link `util` although its program does too: it gets no counter. References are found
 * by name alone, so a doubt counts as one. */
#include "fix/gates/state.h"

#include "base/files.h"
#include "symbols/source_bodies.h"

#define MAX_FILES_READ 256 /* past this, all state counts as reached */

/* A macro that is called outside any function, as far as the layout shows. */
#define TOP_LEVEL_MACRO "^([A-Z][A-Z0-9_]+)[ \t]*\\("
/* How such a macro from outside the tree says that it defines a variable. */
#define DEFINES_VARIABLE "^(ABSL_FLAG|(\\w+_)?DEFINE_(bool|u?int(32|64)|double|string))\\b"

static bool macro_has_state(const Macro *macro)
{
	const char *body = macro->body;
	if (*body == '(' && strchr(body, ')'))
		body = strchr(body, ')') + 1;

	/* Pasted names read as one, and the caller may supply the last semicolon. */
	GString *code = g_string_new(body);
	g_string_replace(code, " ## ", "", 0);
	g_string_replace(code, "##", "", 0);
	g_string_append_c(code, ';');
	g_autoptr(GBytes) text = g_string_free_to_bytes(code);
	g_autoptr(Outline) outline = outline_read(text);
	return outline_has_state(outline);
}

static bool macros_make_state(const FixContext *context, const char *file, const char *text)
{
	GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_MULTILINE;
	if (g_regex_match_simple(DEFINES_VARIABLE, text, flags, 0))
		return true;

	g_autoptr(GRegex) regex = g_regex_new(TOP_LEVEL_MACRO, flags, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_regex_match(regex, text, 0, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1);
		const GPtrArray *macros =
			g_hash_table_lookup(source_units_get(context->units, file)->macros, name);
		for (guint i = 0; macros && i < macros->len; i++)
			if (macro_has_state(macros->pdata[i]))
				return true;
	}
	return false;
}

/* The file's own header may hold its state, in an inline variable or an inline function. */
static bool header_has_state(const FixContext *context, const char *file)
{
	g_autofree char *stem = path_stem(file);
	FOR_EACH (const char *, header, source_units_get(context->units, file)->files) {
		g_autofree char *header_stem = path_stem(header);
		if (!source_is_header(header) || !g_str_equal(header_stem, stem))
			continue;

		const Outline *outline = source_index_outline(context->sources, header);
		for (guint i = 0; outline && i < outline->entities->len; i++) {
			const Entity *entity = outline->entities->pdata[i];
			if (entity->is_inline && !entity->local && entity_has_state(outline, entity))
				return true;
		}
	}
	return false;
}

bool state_is_in_file(const FixContext *context, const char *file)
{
	g_autoptr(GBytes) text = tree_read(context->view->tree, file);
	if (!text)
		return true;

	g_autoptr(Outline) outline = outline_read(text);
	return outline_has_state(outline) || macros_make_state(context, file, outline->text) ||
	       header_has_state(context, file);
}

static void add_words(GHashTable *words, const char *from, const char *to)
{
	g_autoptr(GArray) tokens = tokens_between(from, to);
	for (guint i = 0; i < tokens->len; i++)
		if (g_array_index(tokens, Token, i).kind == TOKEN_WORD)
			g_hash_table_add(words, token_text(&g_array_index(tokens, Token, i)));
}

/* A header that only declares a name does not refer to it. One with code may refer to anything in
 * it.
 */
static bool only_declares(const Outline *outline)
{
	FOR_EACH (const Entity *, entity, outline->entities)
		if (entity->defined && (entity->kind == ENTITY_FUNCTION || entity->kind == ENTITY_DATA))
			return false;
	return true;
}

/* Adds the names that the file's object may refer to; false if it cannot be read. */
static bool add_references(const FixContext *context, GHashTable *words, GHashTable *read,
                           const char *file)
{
	const SourceUnit *unit = source_units_get(context->units, file);
	FOR_EACH (char *, path, unit->files) {
		if (!g_hash_table_add(read, path))
			continue;

		const Outline *outline = source_index_outline(context->sources, path);
		if (!outline || g_hash_table_size(read) > MAX_FILES_READ)
			return false;
		if (path_at == 0 || !only_declares(outline))
			add_words(words, outline->text, strchr(outline->text, '\0'));
	}

	GHashTableIter each;
	void *macros;
	g_hash_table_iter_init(&each, unit->macros);
	while (g_hash_table_iter_next(&each, NULL, &macros))
		FOR_EACH (const Macro *, macro, (const GPtrArray *)macros)
			add_words(words, macro->body, strchr(macro->body, '\0'));
	return true;
}

/* Operators, constructors and virtual functions are used without their names, and a macro may
 * define anything. So only a file of plain functions and variables can be shown to be unused. */
static bool may_be_taken(const FixContext *context, GHashTable *words, const char *member)
{
	const Outline *outline = source_index_outline(context->sources, member);
	if (!outline ||
	    g_regex_match_simple(TOP_LEVEL_MACRO, outline->text, G_REGEX_RAW | G_REGEX_MULTILINE, 0))
		return true;

	FOR_EACH (const Entity *, entity, outline->entities) {
		if (!entity->defined || entity->local)
			continue;
		if (*entity->qualifier || g_str_has_prefix(entity->leaf, "operator") ||
		    g_hash_table_contains(words, entity->leaf))
			return true;
	}
	return false;
}

bool state_is_reached(const FixContext *context, const GPtrArray *members, const GPtrArray *users)
{
	g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) read = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const Missing *, symbol, context->missing)
		if (symbol->parsed)
			g_hash_table_add(words, g_strdup(symbol->parsed->leaf));
	FOR_EACH (const char *, file, users)
		if (!add_references(context, words, read, file))
			return true;

	g_autoptr(GPtrArray) left = g_ptr_array_copy((GPtrArray *)members, NULL, NULL);
	for (guint before = G_MAXUINT; left->len < before;) {
		before = left->len;
		for (guint i = left->len; i-- > 0;) {
			const char *member = left->pdata[i];
			if (!may_be_taken(context, words, member))
				continue;
			if (state_is_in_file(context, member) || !add_references(context, words, read, member))
				return true;
			g_ptr_array_remove_index(left, i);
		}
	}
	return false;
}
