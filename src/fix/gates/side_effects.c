/* A library brings more than the function that was missing. Each of these builds:
 *
 *     a PUBLIC definition          turns an #ifdef in the user's source the other way
 *     a PUBLIC compiler flag       packs the user's structs, or takes its assertions away
 *     a PUBLIC include folder      has a config.h that comes before the one that the user reads
 *     a definition of malloc()     replaces the allocator of the whole program
 *     a PRIVATE definition         gives the library other types than its header gives the user
 *
 * Code that includes a library's header was written for that library, so its definitions and its
 * allocator are then taken to be meant. */
#include "fix/gates/side_effects.h"

#include "base/files.h"
#include "base/text.h"
#include "fix/gates/definitions.h"
#include "fix/locate/header_owners.h"
#include "project/graph.h"
#include "symbols/source_bodies.h"
#include "symbols/source_guards.h"

#define MAX_SOURCES_READ 64 /* of one target */
#define MAX_HEADERS_READ 64 /* from a declaration's header on, for the types that it names */
#define ALLOCATOR "malloc calloc realloc free"

/* What changes the layout of types or the results of code, although no #if asks about it. */
#define CHANGES_MEANING \
	"(?<![\\w-])(-f(pack-struct|short-enums|short-wchar|(un)?signed-char|fast-math|finite-math-" \
	"only)|" \
	"-Ofast|-mms-bitfields|[-/](Zp\\d*|J|fp:fast))(?![\\w-])"
#define LAYOUT_MACROS "_GLIBCXX_USE_CXX11_ABI _GLIBCXX_DEBUG _ITERATOR_DEBUG_LEVEL _TIME_BITS"

typedef struct {
	const FixContext *context;
	const Change *change;
	const Target *user, *provider; /* with the patch */
	const Target *earlier;         /* the user without it */
	GPtrArray *files;              /* of const char *: the user's sources */
} Link;

static GPtrArray *first_sources(const Target *target)
{
	GPtrArray *files = g_ptr_array_new();
	FOR_EACH (const Item *, source, target->sources)
		if (files->len < MAX_SOURCES_READ && source_is_code(source->value) &&
		    !source_is_header(source->value))
			g_ptr_array_add(files, (char *)source->value);
	return files;
}

/* Appends the name of each macro that `others` leaves out or gives another value. */
static void add_own_macros(GPtrArray *names, const GPtrArray *definitions, const GPtrArray *others)
{
	g_autoptr(GHashTable) common = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const Item *, other, others)
		g_hash_table_add(common, (char *)other->value);

	FOR_EACH (const Item *, definition, definitions)
		if (g_hash_table_add(common, (char *)definition->value))
			g_ptr_array_add(names, g_strndup(definition->value, strcspn(definition->value, "=")));
}

static bool is_written_for_provider(const Link *link)
{
	const FixContext *context = link->context;
	const Project *project = context->view->project;
	const Target *provider = project_find_target(project, link->provider->name);
	if (!provider || context->cause->kind == KIND_MISSING_HEADER)
		return true;

	g_autoptr(GPtrArray) passed_on = graph_passed_on(project, provider);
	FOR_EACH (const Missing *, symbol, context->missing) {
		const SourceMatch *seen = declaration_seen(context, symbol);
		if (!seen || !source_is_header(seen->file))
			continue;

		FOR_EACH (const Target *, owner, headers_owners(context->headers, seen->file))
			if (array_has(passed_on, owner))
				return true;
	}
	return false;
}

static bool is_changed_by(GBytes *source, const char *macro)
{
	if (name_among(macro, LAYOUT_MACROS) || source_asks_about(source, macro))
		return true;

	const char *text = g_bytes_get_data(source, NULL);
	return text && g_str_equal(macro, "NDEBUG") &&
	       tokens_have_word(text, strchr(text, '\0'), "assert");
}

/* A new array of new text: the flags of that sort which the target has, or is passed. */
static GPtrArray *find_meaningful_flags(const Project *project, const Target *target)
{
	g_autoptr(GString) all = g_string_new(target_property(target, "COMPILE_OPTIONS"));
	g_autoptr(GPtrArray) libraries = graph_declared(project, target);
	FOR_EACH (const Target *, library, libraries) {
		const char *options = target_property(library, "INTERFACE_COMPILE_OPTIONS");
		if (options)
			g_string_append_printf(all, ";%s", options);
	}

	GPtrArray *flags = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GRegex) regex = g_regex_new(CHANGES_MEANING, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_regex_match(regex, all->str, 0, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL))
		g_ptr_array_add(flags, g_match_info_fetch(match, 0));
	return flags;
}

static const char *why_flag_is_brought(const Link *link)
{
	g_autoptr(GPtrArray) has = find_meaningful_flags(link->change->after, link->user);
	if (!has->len)
		return NULL;

	g_autoptr(GPtrArray) had = find_meaningful_flags(link->change->before, link->earlier);
	FOR_EACH (const char *, flag, has)
		if (!strings_have(had, flag) && !is_written_for_provider(link))
			return report_format(
				link->context->report,
				"the link would compile %s with %s, which changes what its code means",
				link->user->name, flag);
	return NULL;
}

static const char *why_code_is_switched(const Link *link)
{
	const Change *change = link->change;
	g_autoptr(GPtrArray) had = graph_definitions(change->before, link->earlier);
	g_autoptr(GPtrArray) has = graph_definitions(change->after, link->user);

	/* What the patch itself gives the user is no side effect. */
	g_ptr_array_extend(had, link->user->definitions, NULL, NULL);
	g_autoptr(GPtrArray) macros = g_ptr_array_new_with_free_func(g_free);
	add_own_macros(macros, has, had);
	if (!macros->len || is_written_for_provider(link))
		return NULL;

	FOR_EACH (const char *, file, link->files) {
		g_autoptr(GBytes) text = tree_read(link->context->view->tree, file);
		FOR_EACH (const char *, macro, macros)
			if (text && is_changed_by(text, macro))
				return report_format(link->context->report,
				                     "the link would define %s, which changes what %s compiles",
				                     macro, file);
	}
	return NULL;
}

/* The compiler looks into SYSTEM folders last, wherever they were named. */
static int compare_folders(const void *left, const void *right)
{
	const Call *one = (*(const Item *const *)left)->call;
	const Call *other = (*(const Item *const *)right)->call;
	return (one && g_strv_contains(one->arguments, "SYSTEM")) -
	       (other && g_strv_contains(other->arguments, "SYSTEM"));
}

static GPtrArray *search_path(const Project *project, const Target *target)
{
	GPtrArray *folders = graph_include_folders(project, target);
	g_ptr_array_sort(folders, compare_folders);
	return folders;
}

/* New text: the path of `header` in `folder`; NULL if the tree has none there. */
static char *header_in(const SourceTree *tree, const char *folder, const char *header)
{
	g_autofree char *path = g_build_filename(folder, header, NULL);
	return tree_has_file(tree, path) ? g_steal_pointer(&path) : NULL;
}

static char *find_header(const SourceTree *tree, const GPtrArray *folders, const char *header)
{
	char *path = NULL;
	for (guint i = 0; !path && i < folders->len; i++)
		path = header_in(tree, ((const Item *)folders->pdata[i])->value, header);
	return path;
}

/* A patch that swaps one library for another takes the old header away, and does not hide it. */
static bool is_on_path(const GPtrArray *folders, const char *path, const char *header)
{
	FOR_EACH (const Item *, folder, folders) {
		g_autofree char *there = g_build_filename(folder->value, header, NULL);
		if (g_str_equal(there, path))
			return true;
	}
	return false;
}

static const char *why_header_is_hidden(const Link *link)
{
	const SourceTree *tree = link->context->view->tree;
	g_autoptr(GPtrArray) had = search_path(link->change->before, link->earlier);
	g_autoptr(GPtrArray) has = search_path(link->change->after, link->user);
	if (!had->len || has->len <= had->len)
		return NULL;

	FOR_EACH (const char *, file, link->files) {
		g_autofree char *folder = path_folder(file);
		g_autoptr(GPtrArray) headers = source_includes(tree, file);
		FOR_EACH (const char *, header, headers) {
			g_autoptr(GPtrArray) namesakes = source_units_named(link->context->units, header);
			if (namesakes->len < 2)
				continue;

			g_autofree char *beside = header_in(tree, folder, header);
			g_autofree char *old = find_header(tree, had, header);
			g_autofree char *now = find_header(tree, has, header);
			if (!beside && old && now && !g_str_equal(old, now) && is_on_path(has, old, header))
				return report_format(link->context->report, "%s would read %s in place of %s", file,
				                     now, old);
		}
	}
	return NULL;
}

static bool is_allocator(const char *name)
{
	return name_among(name, ALLOCATOR) || g_str_has_prefix(name, "operator new") ||
	       g_str_has_prefix(name, "operator delete");
}

static bool replaces_allocator(const Entity *entity)
{
	return entity->kind == ENTITY_FUNCTION && entity->defined && !entity->local &&
	       !entity->conditional && !*entity->scope && !*entity->qualifier &&
	       is_allocator(entity->leaf);
}

static bool is_definer(const Missing *symbol, const Target *library)
{
	FOR_EACH (const Definer *, definer, symbol->definers)
		if (g_str_equal(definer->target->name, library->name))
			return true;
	return false;
}

static const char *why_allocator_is_replaced(const Link *link)
{
	const FixContext *context = link->context;
	FOR_EACH (const Missing *, symbol, context->missing)
		if (is_allocator(symbol->name))
			return NULL;

	/* The linker takes the function from any member of an archive, not only the wanted one. */
	g_autoptr(GPtrArray) files = first_sources(link->provider);
	FOR_EACH (const char *, file, files) {
		const Outline *outline = source_index_outline(context->sources, file);
		for (guint i = 0; outline && i < outline->entities->len; i++) {
			const Entity *entity = outline->entities->pdata[i];
			if (replaces_allocator(entity) && !is_written_for_provider(link))
				return report_format(context->report, "%s would also replace %s() for all of %s",
				                     file, entity->leaf, link->user->name);
		}
	}
	return NULL;
}

static bool signature_names(const SourceMatch *declared, const char *word)
{
	const char *text = declared->signature;
	return tokens_have_word(text, text + strlen(text), word);
}

static bool names_type(const SourceMatch *declared, const Entity *type)
{
	if (type->kind != ENTITY_CLASS && type->kind != ENTITY_ALIAS)
		return false;
	return declared->entity->owner == type || signature_names(declared, type->leaf);
}

/* Whether `macro` has a say in a type of `outline`. */
typedef bool TypeTest(const Outline *outline, const Entity *type, const char *macro);

/* The first type in the declaration that passes the test; NULL if there is none. */
static const Entity *find_type(const FixContext *context, const SourceMatch *declared,
                               const char *macro, TypeTest *passes)
{
	const GPtrArray *headers = source_units_get(context->units, declared->file)->files;
	for (guint at = 0; at < MIN(headers->len, MAX_HEADERS_READ); at++) {
		const Outline *outline = source_index_outline(context->sources, headers->pdata[at]);
		if (!outline || !strstr(outline->text, macro))
			continue;

		FOR_EACH (const Entity *, type, outline->entities)
			if (names_type(declared, type) && passes(outline, type, macro))
				return type;
	}
	return NULL;
}

static bool is_alias_with(G_GNUC_UNUSED const Outline *outline, const Entity *type,
                          const char *macro)
{
	return type->kind == ENTITY_ALIAS && tokens_have_word(type->start, type->end, macro);
}

/* What `-DNAME=VALUE` gives the macro; NULL without. */
static const char *find_value(const GPtrArray *definitions, const char *macro)
{
	g_autofree char *start = g_strconcat(macro, "=", NULL);
	FOR_EACH (const Item *, definition, definitions)
		if (g_str_has_prefix(definition->value, start))
			return definition->value + strlen(start);
	return NULL;
}

/* As REAL is in "REAL sum(REAL *)", or in the typedef of a type there. A macro before the name may
 * also say how the function is exported, so there an attribute or `extern` does not count. */
static bool is_spelt_with(const FixContext *context, const SourceMatch *declared, const char *macro,
                          const char *value)
{
	if (signature_names(declared, macro))
		return *value && !strchr(value, '(') && !g_str_equal(value, "extern");
	return find_type(context, declared, macro, is_alias_with) != NULL;
}

static const char *why_types_differ(const Link *link)
{
	const FixContext *context = link->context;
	const Project *project = link->change->after;
	g_autoptr(GPtrArray) ours = graph_definitions(project, link->user);
	g_autoptr(GPtrArray) theirs = graph_definitions(project, link->provider);
	g_autoptr(GPtrArray) macros = g_ptr_array_new_with_free_func(g_free);
	add_own_macros(macros, ours, theirs);
	add_own_macros(macros, theirs, ours);

	FOR_EACH (const Missing *, symbol, context->missing) {
		if (!macros->len || !is_definer(symbol, link->provider))
			continue;
		const SourceMatch *declared = declaration_seen(context, symbol);
		if (!declared || !source_is_header(declared->file))
			continue;

		FOR_EACH (const char *, macro, macros) {
			/* A source may define the macro for itself. */
			const SourceUnit *unit = source_units_get(context->units, symbol->user_files->pdata[0]);
			if (g_hash_table_contains(unit->macros, macro))
				continue;

			const char *our = find_value(ours, macro), *their = find_value(theirs, macro);
			if (our && their && *their && is_spelt_with(context, declared, macro, our))
				return report_format(context->report,
				                     "%s has %s=%s in the types of `%s`, and %s has %s",
				                     link->user->name, macro, our, symbol->parsed->qualified,
				                     link->provider->name, their);

			const Entity *type = find_type(context, declared, macro, type_depends_on);
			if (type)
				return report_format(context->report,
				                     "%s and %s differ in %s, which decides the type `%s`",
				                     link->user->name, link->provider->name, macro, type->leaf);
		}
	}
	return NULL;
}

const char *side_effects_bar_link(const FixContext *context, const Change *change, const Gain *gain)
{
	/* Where nothing is missing, a new link is there for all that it brings. */
	if (gain->kind != GAIN_LINK || gain_is_outside(gain) || !context->missing->len)
		return NULL;
	const Target *earlier = project_find_target(change->before, gain->user->name);
	if (!earlier)
		return NULL;

	g_autoptr(GPtrArray) files = first_sources(gain->user);
	Link link = { context, change, gain->user, gain->provider, earlier, files };
	const char *why = why_header_is_hidden(&link);
	if (!why)
		why = why_code_is_switched(&link);
	if (!why)
		why = why_flag_is_brought(&link);
	if (!why)
		why = why_allocator_is_replaced(&link);
	return why ? why : why_types_differ(&link);
}
