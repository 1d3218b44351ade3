/* Who defines each missing symbol? The provider is usually not built yet, so the sources are asked
 * first; binaries confirm them, and find what macros and generators define. */
#include "base/files.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/hints.h"
#include "fix/locate/pasted.h"
#include "fix/locate/prebuilt.h"
#include "fix/locate/users.h"
#include "symbols/binary.h"

#define FIRST_BATCH 2
#define MAX_HINTED_SYMBOLS 64

static void add_owners(const Inquiry *inquiry, Missing *symbol, const SourceMatch *match)
{
	FOR_EACH (const Target *, owner, inquiry_owners(inquiry, match->file)) {
		if (owner->type == TARGET_INTERFACE)
			continue;
		missing_add_definer(symbol, owner, match);
		if (owner->type != TARGET_OBJECT)
			continue;
		FOR_EACH (const Target *, taker, inquiry->bench->project->targets)
			if (strings_have(taker->object_libraries, owner->name))
				missing_add_definer(symbol, taker, match);
	}
}

/* A file such as all.cc may be nothing but #include lines for other sources. */
static void add_includers(const Inquiry *inquiry, Missing *symbol, const SourceMatch *match)
{
	g_autofree char *folder = path_folder(match->file);
	GHashTableIter files;
	void *path;
	g_hash_table_iter_init(&files, inquiry->owners);
	while (g_hash_table_iter_next(&files, &path, NULL)) {
		if (!*(char *)path || path_below(folder, path) != path_name(path))
			continue;
		g_autoptr(GPtrArray) includes = source_includes(inquiry->bench->tree, path);
		FOR_EACH (const char *, included, includes)
			if (g_str_equal(path_name(included), path_name(match->file)))
				FOR_EACH (const Target *, owner, inquiry_owners(inquiry, path))
					missing_add_definer(symbol, owner, match);
	}
}

static void ask_sources(const Inquiry *inquiry, Missing *symbol, MatchKind kind)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (match->kind != kind || match->local ||
		    (match->is_inline && source_is_header(match->file)))
			continue;
		if (inquiry_owners(inquiry, match->file)->len && !source_is_header(match->file))
			add_owners(inquiry, symbol, match);
		else if (kind == MATCH_DEFINITION)
			add_includers(inquiry, symbol, match);
	}
}

static void ask_binary(Inquiry *inquiry, Missing *symbol, const Target *library)
{
	Binary *binary = inquiry_binary(inquiry, library);
	const BinarySymbol *found =
		binary ? binary_find_definition(binary, missing_link_name(symbol)) : NULL;
	if (!found)
		return;
	Definer *definer = missing_add_definer(symbol, library, NULL);
	definer->in_binary = true;
	definer->weak = found->binding == BINDING_WEAK;
	definer->hidden = found->hidden;
}

static void ask_built_libraries(Inquiry *inquiry, Missing *symbol)
{
	FOR_EACH (Definer *, definer, symbol->definers)
		if (target_is_library(definer->target))
			ask_binary(inquiry, symbol, definer->target);
	if (missing_has_library(symbol))
		return;
	FOR_EACH (const Target *, library, inquiry->bench->project->targets)
		if (target_is_library(library))
			ask_binary(inquiry, symbol, library);
}

/* The C runtime asks for main, so only the program's own #include lines tell whose it expects. */
static const KnownLibrary *find_test_runner(const Inquiry *inquiry, Missing *symbol)
{
	g_autoptr(GPtrArray) includes = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const Target *, user, symbol->users) {
		FOR_EACH (const Item *, source, user->sources) {
			strings_add_once(symbol->user_files, source->value);
			g_ptr_array_extend_and_steal(includes,
			                             source_includes(inquiry->bench->tree, source->value));
		}
	}
	return known_library_for_main(includes);
}

/* The table is of no use where the project is itself that library, or carries its sources. */
static const KnownLibrary *find_outside(const Inquiry *inquiry, const Missing *symbol)
{
	const Project *project = inquiry->bench->project;
	const KnownLibrary *known = known_library_for_symbol(symbol->name, project->system);
	const Target *own = known ? project_find_target(project, known->targets[0]) : NULL;
	bool inside = own && !own->imported && own->sources->len;
	return inside && (inquiry->bench->build || missing_has_library(symbol)) ? NULL : known;
}

static void locate_symbol(Inquiry *inquiry, Missing *symbol)
{
	ask_sources(inquiry, symbol, MATCH_DEFINITION);
	/* Token pasting hides a definition, but the other methods of its class point to the file. */
	if (!missing_match(symbol, MATCH_DEFINITION))
		ask_sources(inquiry, symbol, MATCH_CLASS);
	ask_built_libraries(inquiry, symbol);
	symbol->known = g_str_equal(symbol->name, "main") ? find_test_runner(inquiry, symbol)
	                                                  : find_outside(inquiry, symbol);
	if (!symbol->known && !symbol->definers->len)
		symbol->known = prebuilt_find(inquiry, symbol);
}

void inquiry_locate(Inquiry *inquiry, const GPtrArray *names)
{
	g_autoptr(GPtrArray) found = source_index_find(inquiry->sources, names);
	for (guint i = 0; i < names->len; i++)
		g_ptr_array_extend_and_steal(inquiry_add_missing(inquiry, names->pdata[i])->matches,
		                             g_ptr_array_ref(found->pdata[i]));
	users_find(inquiry);
	FOR_EACH (Missing *, symbol, inquiry->missing)
		locate_symbol(inquiry, symbol);
}

/* A weak copy in a library that merely uses a template is no reason to stop looking. */
static bool is_found(const Inquiry *inquiry, const Missing *symbol, const GPtrArray *suspects)
{
	FOR_EACH (const Definer *, definer, symbol->definers) {
		bool from_source = definer->source && definer->source->kind == MATCH_DEFINITION;
		if (!target_is_library(definer->target) || inquiry_is_linked(inquiry, definer->target))
			continue;
		if (from_source ||
		    (definer->in_binary && (!definer->weak || array_has(suspects, definer->target))))
			return true;
	}
	const SourceMatch *match = missing_match(symbol, MATCH_DEFINITION);
	return symbol->accounted || symbol->known ||
	       (match && !source_is_header(match->file) && !match->local);
}

/* The libraries that the sources point to, without showing a definition. */
static GPtrArray *find_suspects(const Inquiry *inquiry)
{
	GPtrArray *suspects = g_ptr_array_new();
	FOR_EACH (const Missing *, symbol, inquiry->missing) {
		FOR_EACH (const Definer *, definer, symbol->definers)
			if (definer->hint)
				array_add_once(suspects, definer->target);
		FOR_EACH (const SourceMatch *, match, symbol->matches) {
			FOR_EACH (const Target *, owner, headers_owners(inquiry->headers, match->file))
				array_add_once(suspects, owner);
		}
	}
	return suspects;
}

static GPtrArray *find_lost(const Inquiry *inquiry, const GPtrArray *suspects)
{
	GPtrArray *lost = g_ptr_array_new();
	FOR_EACH (Missing *, symbol, inquiry->missing)
		if (!is_found(inquiry, symbol, suspects))
			g_ptr_array_add(lost, symbol);
	return lost;
}

static void add_unbuilt(Inquiry *inquiry, GPtrArray *unbuilt, const GPtrArray *targets)
{
	FOR_EACH (const Target *, target, targets)
		if ((target->type == TARGET_STATIC || target->type == TARGET_SHARED) && !target->imported &&
		    !inquiry_is_linked(inquiry, target))
			array_add_once(unbuilt, target);
}

static void search_binaries(Inquiry *inquiry)
{
	const Workbench *bench = inquiry->bench;
	g_autoptr(GPtrArray) suspects = find_suspects(inquiry), unbuilt = g_ptr_array_new();
	g_autoptr(GPtrArray) lost = find_lost(inquiry, suspects);
	if (!lost->len)
		return;
	add_unbuilt(inquiry, unbuilt, suspects);
	add_unbuilt(inquiry, unbuilt, bench->project->targets);
	for (guint at = 0, size = FIRST_BATCH; lost->len && at < unbuilt->len; size *= 2) {
		g_autoptr(GPtrArray) batch = g_ptr_array_new();
		while (batch->len < size && at < unbuilt->len)
			g_ptr_array_add(batch, unbuilt->pdata[at++]);
		/* What an earlier look found in these may have been stale. */
		FOR_EACH (const Target *, library, batch)
			if (library->artifact)
				g_hash_table_remove(inquiry->binaries, library->artifact);
		bench->build(bench->data, batch);
		FOR_EACH (const Target *, library, batch) {
			inquiry->unsearched += !inquiry_binary(inquiry, library);
			FOR_EACH (Missing *, symbol, lost)
				ask_binary(inquiry, symbol, library);
		}
		g_ptr_array_unref(lost);
		lost = find_lost(inquiry, suspects);
	}
}

static void follow_hints(const Inquiry *inquiry)
{
	g_autoptr(GPtrArray) lost = g_ptr_array_new();
	FOR_EACH (Missing *, symbol, inquiry->missing)
		if (!symbol->accounted && !symbol->known && !symbol->definers->len &&
		    !missing_match(symbol, MATCH_DEFINITION) && lost->len < MAX_HINTED_SYMBOLS)
			g_ptr_array_add(lost, symbol);
	pasted_find(inquiry, lost);
	FOR_EACH (Missing *, symbol, lost)
		if (!symbol->definers->len)
			hints_for_symbol(inquiry, symbol);
}

/* A hint says which library to build first, and then its binary decides. */
static void drop_refuted_hints(Inquiry *inquiry, Missing *symbol)
{
	for (guint at = symbol->definers->len; at-- > 0;) {
		const Definer *definer = symbol->definers->pdata[at];
		if (definer->hint && !definer->in_binary && inquiry_binary(inquiry, definer->target))
			g_ptr_array_remove_index(symbol->definers, at);
	}
}

void inquiry_search_further(Inquiry *inquiry)
{
	follow_hints(inquiry);
	if (!inquiry->bench->build)
		return;
	search_binaries(inquiry);
	FOR_EACH (Missing *, symbol, inquiry->missing)
		drop_refuted_hints(inquiry, symbol);
}
