/* link.exe writes no import library for a DLL that exports nothing, so the DLL's users fail on a
 * missing file and the log names no symbol. What their sources mention of the DLL's definitions
 * stands in for those symbols. */
#include "fix/fixers/export_macro.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/code_facts.h"
#include "fix/locate/definitions.h"
#include "fix/log_names.h"
#include "project/value.h"
#include "symbols/source_match.h"

#define MAX_FILES 500 /* of the DLL, and of its users */
#define MAX_SYMBOLS 1000

/* Those of its OBJECT libraries too. */
static void add_sources(GPtrArray *files, const Project *project, const Target *target)
{
	FOR_EACH (const Item *, source, target->sources)
		if (files->len < MAX_FILES && source_is_code(source->value) &&
		    !source_is_header(source->value))
			g_ptr_array_add(files, (char *)source->value);
	FOR_EACH (const char *, name, target->object_libraries) {
		const Target *part = project_find_target(project, name);
		if (part && !part->object_libraries->len)
			add_sources(files, project, part);
	}
}

/* The set of the words in the code that is linked with the DLL. */
static GHashTable *find_mentions(const FixContext *context, const Target *dll)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	FOR_EACH (const Target *, user, context->in_link)
		if (user != dll && (user->type == TARGET_STATIC || array_has(context->failed, user)))
			add_sources(files, context->view->project, user);
	GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	FOR_EACH (const char *, file, files) {
		g_autoptr(GBytes) bytes = tree_read(context->view->tree, file);
		Lexer lexer;
		lexer_start(&lexer, bytes ? g_bytes_get_data(bytes, NULL) : "",
		            bytes ? g_bytes_get_size(bytes) : 0);
		for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
			if (token.kind == TOKEN_WORD)
				g_hash_table_add(words, token_text(&token));
	}
	return words;
}

/* Many classes have a size() or an open(), so the class has to be mentioned too. */
static bool is_mentioned(GHashTable *words, const Entity *entity)
{
	g_autofree char *class = match_last_part(entity->qualifier);
	return g_hash_table_contains(words, entity->leaf + (*entity->leaf == '~')) &&
	       (!*class || g_hash_table_contains(words, class));
}

static GPtrArray *guess_symbols(FixContext *context, const Target *dll)
{
	g_autoptr(GHashTable) words = find_mentions(context, dll);
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	add_sources(files, context->view->project, dll);
	GPtrArray *symbols = g_ptr_array_new();
	FOR_EACH (const char *, file, files) {
		const Outline *outline = source_index_outline(context->sources, file);
		for (guint at = 0; outline && at < outline->entities->len && symbols->len < MAX_SYMBOLS;
		     at++) {
			const Entity *entity = outline->entities->pdata[at];
			if (entity->kind > ENTITY_DATA || !entity->defined || entity->local ||
			    entity->is_inline || !is_mentioned(words, entity))
				continue;
			g_autofree char *symbol = entity_symbol(entity);
			report_add_line(context->report, symbols, "%s", symbol);
		}
	}
	return symbols;
}

/* Otherwise the import library may be missing for some other reason. */
static bool surely_exports_nothing(FixContext *context, const Target *dll)
{
	ExportScope scope = { context, dll };
	FOR_EACH (const Missing *, symbol, context->missing) {
		const SourceMatch *declared = missing_match(symbol, MATCH_DECLARATION);
		const SourceMatch *defined = missing_match(symbol, MATCH_DEFINITION);
		if (!defined)
			continue;
		g_autoptr(GArray) macros =
			export_macros_find(&scope, declared ? declared : defined, defined->file);
		return macros->len == 0 || !g_array_index(macros, ExportMacro, 0).seen_in;
	}
	return false;
}

static bool lists_its_exports(const Target *dll)
{
	FOR_EACH (const Item *, source, dll->sources)
		if (g_str_has_suffix(source->value, ".def"))
			return true;
	return !value_is_off(target_property(dll, "WINDOWS_EXPORT_ALL_SYMBOLS"));
}

void fix_empty_dll(FixContext *context)
{
	const Target *dll = target_in_log(context->view->project, context->cause->subject);
	if (!facts_on_windows(context) || !dll || dll->imported || dll->type != TARGET_SHARED ||
	    !context_is_linked(context, dll) || lists_its_exports(dll))
		return;
	g_autoptr(GPtrArray) symbols = guess_symbols(context, dll);
	locate_symbols(context, symbols);
	if (!surely_exports_nothing(context, dll))
		return;
	Report *report = context->report;
	context_conclude(
		context, REASON_NOT_EXPORTED,
		report_format(report, "%s exports nothing, so it has no import library", dll->name),
		report_format(report,
	                  "Mark what %s uses with an export macro, such as one from "
	                  "generate_export_header(), or set WINDOWS_EXPORT_ALL_SYMBOLS for %s.",
	                  context_failed_name(context), dll->name));
	fix_export(context);
}
