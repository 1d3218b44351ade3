/* Who defines each missing symbol? The provider is usually not built yet, so the sources are asked
 * first; binaries confirm them, and find what macros and generators define. */
#include "fix/locate/definitions.h"

#include "base/files.h"
#include "fix/locate/header_owners.h"
#include "fix/locate/hints.h"
#include "fix/locate/learned.h"
#include "fix/locate/pasted.h"
#include "fix/locate/prebuilt.h"
#include "fix/locate/users.h"
#include "fix/log_names.h"
#include "project/graph.h"
#include "symbols/binary.h"

#define FIRST_BATCH 2
#define MAX_HINTED_SYMBOLS 64

/* An interface library's sources are compiled by its users, and a linked one may hide them. */
static void add_shared_users(const FixContext *context, Missing *symbol, const SourceMatch *match,
                             const Target *owner)
{
	FOR_EACH (const Target *, user, context->in_link) {
		if (user->type != TARGET_SHARED || array_has(context->failed, user))
			continue;

		g_autoptr(GPtrArray) declared = graph_declared(context->view->project, user);
		if (array_has(declared, owner))
			missing_add_definer(symbol, user, match);
	}
}

static void add_owners(const FixContext *context, Missing *symbol, const SourceMatch *match)
{
	FOR_EACH (const Target *, owner, context_owners(context, match->file)) {
		if (owner->type == TARGET_INTERFACE) {
			add_shared_users(context, symbol, match, owner);
			continue;
		}

		missing_add_definer(symbol, owner, match);
		if (owner->type != TARGET_OBJECT)
			continue;
		FOR_EACH (const Target *, taker, context->view->project->targets)
			if (strings_have(taker->object_libraries, owner->name))
				missing_add_definer(symbol, taker, match);
	}
}

/* A file such as all.cc may be nothing but #include lines for other sources. */
static void add_includers(const FixContext *context, Missing *symbol, const SourceMatch *match)
{
	g_autofree char *folder = path_folder(match->file);
	g_autoptr(GPtrArray) neighbours = context_compiled_in(context, folder);
	FOR_EACH (const char *, path, neighbours) {
		g_autoptr(GPtrArray) includes = source_includes(context->view->tree, path);
		FOR_EACH (const char *, included, includes) {
			if (!g_str_equal(path_name(included), path_name(match->file)))
				continue;
			FOR_EACH (const Target *, owner, context_owners(context, path))
				missing_add_definer(symbol, owner, match);
		}
	}
}

static void ask_sources(const FixContext *context, Missing *symbol, MatchKind kind)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		bool in_header = source_is_header(match->file);
		if (match->kind != kind || match->local || (match->is_inline && in_header))
			continue;

		if (!in_header && context_owners(context, match->file)->len)
			add_owners(context, symbol, match);
		else if (kind == MATCH_DEFINITION)
			add_includers(context, symbol, match);
	}
}

static void ask_binary(FixContext *context, Missing *symbol, const Target *library)
{
	Binary *binary = context_binary(context, library);
	if (!binary)
		return;
	const BinarySymbol *found = binary_find_definition(binary, missing_link_name(symbol));
	if (!found)
		return;

	Definer *definer = missing_add_definer(symbol, library, NULL);
	definer->in_binary = true;
	definer->weak = found->binding == BINDING_WEAK;
	definer->hidden = found->hidden;
}

static void ask_built_libraries(FixContext *context, Missing *symbol)
{
	FOR_EACH (Definer *, definer, symbol->definers)
		if (target_is_library(definer->target))
			ask_binary(context, symbol, definer->target);
	if (missing_has_library(symbol))
		return;
	FOR_EACH (const Target *, library, context->view->project->targets)
		if (target_is_library(library))
			ask_binary(context, symbol, library);
}

/* The C runtime asks for main, so only the program's own #include lines tell whose it expects. */
static const KnownLibrary *find_test_runner(const FixContext *context, Missing *symbol)
{
	g_autoptr(GPtrArray) includes = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const Target *, user, symbol->users) {
		FOR_EACH (const Item *, source, user->sources) {
			strings_add_once(symbol->user_files, source->value);
			g_ptr_array_extend_and_steal(includes,
			                             source_includes(context->view->tree, source->value));
		}
	}
	return known_library_for_main(includes);
}

/* The table is of no use where the project is itself that library, or carries its sources. */
static const KnownLibrary *find_outside(const FixContext *context, const Missing *symbol)
{
	const Project *project = context->view->project;
	const KnownLibrary *known = known_library_for_symbol(symbol->name, project->system);
	if (!known)
		return NULL;

	const Target *own = project_find_target(project, known->targets[0]);
	bool built_here = own && !own->imported && own->sources->len;
	if (built_here && (context->view->has_build_tree || missing_has_library(symbol)))
		return NULL;
	return known;
}

/* Whether the linker has named one of the project's own libraries as having the symbol. */
static bool ask_linker(const FixContext *context, Missing *symbol)
{
	FOR_EACH (const Reference *, reference, symbol->references) {
		const Target *library = target_in_log(context->view->project, reference->defined_in);
		if (library && library->sources->len) {
			missing_add_definer(symbol, library, NULL)->hint = reference->defined_in;
			return true;
		}
	}
	return false;
}

static void locate_symbol(FixContext *context, Missing *symbol)
{
	ask_sources(context, symbol, MATCH_DEFINITION);
	/* Token pasting hides a definition, but the other methods of its class point to the file. */
	if (!missing_match(symbol, MATCH_DEFINITION))
		ask_sources(context, symbol, MATCH_CLASS);
	ask_built_libraries(context, symbol);

	if (g_str_equal(symbol->name, "main"))
		symbol->known = find_test_runner(context, symbol);
	else
		symbol->known = find_outside(context, symbol);

	if (!symbol->known && !symbol->definers->len)
		symbol->known = prebuilt_find(context, symbol);
	if (!symbol->known && !symbol->definers->len && !ask_linker(context, symbol))
		symbol->known = learned_from_linker(context, symbol);
}

void locate_symbols(FixContext *context, const GPtrArray *names)
{
	g_autoptr(GPtrArray) matches = source_index_find(context->sources, names);
	for (guint i = 0; i < names->len; i++) {
		Missing *symbol = context_add_missing(context, names->pdata[i]);
		g_ptr_array_extend_and_steal(symbol->matches, g_ptr_array_ref(matches->pdata[i]));
	}

	users_find(context);
	FOR_EACH (Missing *, symbol, context->missing)
		locate_symbol(context, symbol);
}

void locate_undefined_symbols(FixContext *context)
{
	locate_symbols(context, context->cause->symbols);
}

/* Whether building more libraries could tell nothing new about the symbol. */
static bool is_found(const FixContext *context, const Missing *symbol, const GPtrArray *suspects)
{
	if (symbol->taken_by || symbol->known)
		return true;

	FOR_EACH (const Definer *, definer, symbol->definers) {
		if (!target_is_library(definer->target) || context_is_linked(context, definer->target))
			continue;
		if (definer->source && definer->source->kind == MATCH_DEFINITION)
			return true;

		/* A weak copy in a library that merely uses a template is no reason to stop looking. */
		if (definer->in_binary && (!definer->weak || array_has(suspects, definer->target)))
			return true;
	}

	const SourceMatch *match = missing_match(symbol, MATCH_DEFINITION);
	return match && !source_is_header(match->file) && !match->local;
}

/* The libraries that the sources point to, without showing a definition. */
static GPtrArray *find_suspects(const FixContext *context)
{
	GPtrArray *suspects = g_ptr_array_new();
	FOR_EACH (const Missing *, symbol, context->missing) {
		FOR_EACH (const Definer *, definer, symbol->definers)
			if (definer->hint)
				array_add_once(suspects, definer->target);
		FOR_EACH (const SourceMatch *, match, symbol->matches) {
			FOR_EACH (const Target *, owner, headers_owners(context->headers, match->file))
				array_add_once(suspects, owner);
		}
	}
	return suspects;
}

static GPtrArray *find_lost(const FixContext *context, const GPtrArray *suspects)
{
	GPtrArray *lost = g_ptr_array_new();
	FOR_EACH (Missing *, symbol, context->missing)
		if (!is_found(context, symbol, suspects))
			g_ptr_array_add(lost, symbol);
	return lost;
}

static void add_unbuilt(FixContext *context, GPtrArray *unbuilt, const GPtrArray *targets)
{
	FOR_EACH (const Target *, target, targets)
		if ((target->type == TARGET_STATIC || target->type == TARGET_SHARED) && !target->imported &&
		    !context_is_linked(context, target))
			array_add_once(unbuilt, target);
}

static void search_batch(FixContext *context, const GPtrArray *batch, const GPtrArray *lost)
{
	/* What an earlier look found in these may have been stale. */
	FOR_EACH (const Target *, library, batch)
		context_forget_binary(context, library);
	context->view->build(context->view, batch);

	FOR_EACH (const Target *, library, batch) {
		if (!context_binary(context, library))
			context->unsearched++;
		FOR_EACH (Missing *, symbol, lost)
			ask_binary(context, symbol, library);
	}
}

/* Builds the libraries that are not linked, the suspects first, until all symbols are found. Each
 * batch is twice as large as the one before. */
static void search_binaries(FixContext *context)
{
	g_autoptr(GPtrArray) suspects = find_suspects(context);
	g_autoptr(GPtrArray) lost = find_lost(context, suspects);
	if (!lost->len)
		return;

	g_autoptr(GPtrArray) unbuilt = g_ptr_array_new();
	add_unbuilt(context, unbuilt, suspects);
	add_unbuilt(context, unbuilt, context->view->project->targets);

	guint next = 0;
	for (guint size = FIRST_BATCH; lost->len && next < unbuilt->len; size *= 2) {
		g_autoptr(GPtrArray) batch = g_ptr_array_new();
		while (batch->len < size && next < unbuilt->len)
			g_ptr_array_add(batch, unbuilt->pdata[next++]);
		search_batch(context, batch, lost);

		g_ptr_array_unref(lost);
		lost = find_lost(context, suspects);
	}
}

/* A new array of the symbols to which nothing points so far. */
static GPtrArray *find_traceless(const FixContext *context)
{
	GPtrArray *lost = g_ptr_array_new();
	FOR_EACH (Missing *, symbol, context->missing) {
		if (symbol->taken_by || symbol->known || symbol->definers->len)
			continue;
		if (!missing_match(symbol, MATCH_DEFINITION) && lost->len < MAX_HINTED_SYMBOLS)
			g_ptr_array_add(lost, symbol);
	}
	return lost;
}

static void follow_hints(const FixContext *context)
{
	g_autoptr(GPtrArray) lost = find_traceless(context);
	pasted_find(context, lost);
	FOR_EACH (Missing *, symbol, lost)
		if (!symbol->definers->len)
			hints_for_symbol(context, symbol);
}

/* A hint says which library to build first, and then its binary decides. */
static void drop_refuted_hints(FixContext *context, Missing *symbol)
{
	for (guint at = symbol->definers->len; at-- > 0;) {
		const Definer *definer = symbol->definers->pdata[at];
		if (definer->hint && !definer->in_binary && context_binary(context, definer->target))
			g_ptr_array_remove_index(symbol->definers, at);
	}
}

void locate_further(FixContext *context)
{
	follow_hints(context);
	if (context->view->has_build_tree) {
		search_binaries(context);
		FOR_EACH (Missing *, symbol, context->missing)
			drop_refuted_hints(context, symbol);
	}

	g_autoptr(GPtrArray) lost = find_traceless(context);
	learned_for_symbols(context, lost);
	FOR_EACH (Missing *, symbol, lost)
		if (!symbol->known && !symbol->objections->len && !context->view->has_build_tree)
			hints_from_scripts(context, symbol);
}
