/* Every file is outlined once, and only the hashes of its names are kept. A search outlines again
 * the few files that have a hash of the symbol, and compares names, scopes and parameters there. */
#include "symbols/source_index.h"

#include "base/files.h"
#include "symbols/source_cache.h"
#include "symbols/source_match.h"

#include <stdlib.h>

#define THREADS 2
#define GROUPS_PER_FILE 8

/* What makes a match less likely to be what the linker wanted. Each outweighs all below it. */
enum {
	PENALTY_INEXACT = 1,
	PENALTY_INLINE = 2,
	PENALTY_LOCAL = 4,
};

typedef struct {
	const char *path;
	char *key;
	GBytes *hashes;
} File;

/* One name's hash in one file. */
typedef struct {
	uint32_t hash, file;
} Posting;

struct SourceIndex {
	SourceTree *tree;
	char *cache_folder;
	GArray *files;    /* of File */
	GArray *postings; /* of Posting, grouped by their hash; NULL before a search */
	uint32_t *groups; /* where each group starts */
	uint32_t group_count;
	GHashTable *outlines; /* path to Outline */
	GHashTable *names;    /* an Outline to a table from each leaf to its Entities */
	GStringChunk *strings;
};

/* A match, and how many namespaces had to be guessed to make its scope fit; see match_scope(). */
typedef struct {
	SourceMatch match;
	int guesses;
} Found;

SourceIndex *source_index_new(SourceTree *tree, const char *cache_folder)
{
	SourceIndex *index = g_new0(SourceIndex, 1);
	index->tree = tree_ref(tree);
	index->cache_folder = g_strdup(cache_folder);
	index->files = g_array_new(false, false, sizeof(File));
	index->outlines =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)outline_free);
	index->names = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	index->strings = g_string_chunk_new(4096);

	FOR_EACH (const char *, path, tree_files(tree)) {
		g_autofree char *made = source_made_from(path);
		if (made || source_is_code(path))
			g_array_append_vals(index->files, &(File){ .path = path }, 1);
	}
	return index;
}

void source_index_free(SourceIndex *index)
{
	g_array_unref(index->files);
	g_clear_pointer(&index->postings, g_array_unref);
	g_free(index->groups);
	g_hash_table_unref(index->names);
	g_hash_table_unref(index->outlines);
	g_string_chunk_free(index->strings);
	g_free(index->cache_folder);
	tree_unref(index->tree);
	g_free(index);
}

guint source_index_file_count(const SourceIndex *index)
{
	return index->files->len;
}

static Outline *read_outline(const SourceTree *tree, const char *path)
{
	g_autoptr(GBytes) bytes = tree_read(tree, path);
	return bytes ? outline_read(bytes) : NULL;
}

const Outline *source_index_outline(SourceIndex *index, const char *path)
{
	Outline *outline = g_hash_table_lookup(index->outlines, path);
	if (outline)
		return outline;

	outline = read_outline(index->tree, path);
	if (outline)
		g_hash_table_insert(index->outlines, g_strdup(path), outline);
	return outline;
}

static void hash_file(void *data, void *tree)
{
	File *file = data;
	g_autoptr(Outline) outline = read_outline(tree, file->path);
	file->hashes = outline ? match_hashes(outline) : NULL;
}

static void hash_files(SourceIndex *index)
{
	SourceCache *cache = source_cache_open(index->cache_folder);
	GThreadPool *pool = g_thread_pool_new(hash_file, index->tree, THREADS, false, NULL);
	File *files = (File *)index->files->data;
	for (guint at = 0; at < index->files->len; at++) {
		File *file = files + at;
		file->key = tree_content_key(index->tree, file->path);
		GBytes *known = file->key ? source_cache_get(cache, file->key) : NULL;
		if (known)
			file->hashes = g_bytes_ref(known);
		else
			g_thread_pool_push(pool, file, NULL);
	}

	g_thread_pool_free(pool, false, true);
	for (guint at = 0; at < index->files->len; at++) {
		if (files[at].key && files[at].hashes)
			source_cache_put(cache, files[at].key, g_bytes_ref(files[at].hashes));
		g_clear_pointer(&files[at].key, g_free);
	}
	source_cache_save(cache);
	source_cache_free(cache);
}

static const uint32_t *file_hashes(const File *file, size_t *count)
{
	*count = file->hashes ? g_bytes_get_size(file->hashes) / sizeof(uint32_t) : 0;
	return *count ? g_bytes_get_data(file->hashes, NULL) : NULL;
}

/* A counting sort, so that a search costs the same in a tree of any size. */
static void post_hashes(SourceIndex *index)
{
	File *files = (File *)index->files->data;
	uint32_t group_count = GROUPS_PER_FILE * index->files->len + 1;
	uint32_t *groups = g_new0(uint32_t, group_count + 2);
	index->group_count = group_count;
	index->groups = groups;

	/* Count each group two places on. After summing, groups[g + 1] is where group g starts. */
	for (guint at = 0; at < index->files->len; at++) {
		size_t count;
		const uint32_t *hashes = file_hashes(files + at, &count);
		for (size_t i = 0; i < count; i++)
			groups[(hashes[i] % group_count) + 2]++;
	}
	for (guint group = 1; group < group_count + 2; group++)
		groups[group] += groups[group - 1];

	/* Filling moves groups[g + 1] to the end of group g, which is the start of group g + 1. */
	index->postings = g_array_new(false, false, sizeof(Posting));
	g_array_set_size(index->postings, groups[group_count + 1]);
	for (guint at = 0; at < index->files->len; at++) {
		size_t count;
		const uint32_t *hashes = file_hashes(files + at, &count);
		for (size_t i = count; i-- > 0;) {
			uint32_t place = groups[(hashes[i] % group_count) + 1]++;
			g_array_index(index->postings, Posting, place) = (Posting){ hashes[i], at };
		}
		g_clear_pointer(&files[at].hashes, g_bytes_unref);
	}
}

static void add_files_with(SourceIndex *index, const char *scope, const char *leaf,
                           GPtrArray *paths)
{
	if (!index->postings) {
		hash_files(index);
		post_hashes(index);
	}

	uint32_t hash = match_hash(scope, leaf), group = hash % index->group_count;
	for (uint32_t at = index->groups[group]; at < index->groups[group + 1]; at++) {
		const Posting *posting = &g_array_index(index->postings, Posting, at);
		if (posting->hash == hash)
			g_ptr_array_add(paths, (char *)g_array_index(index->files, File, posting->file).path);
	}
}

GPtrArray *source_index_files_naming(SourceIndex *index, const char *leaf)
{
	GPtrArray *paths = g_ptr_array_new();
	add_files_with(index, "", leaf, paths);
	strings_sort(paths);
	return paths;
}

static GHashTable *group_by_leaf(const Outline *outline)
{
	GHashTable *by_leaf =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
	FOR_EACH (Entity *, entity, outline->entities) {
		GPtrArray *namesakes = g_hash_table_lookup(by_leaf, entity->leaf);
		if (!namesakes) {
			namesakes = g_ptr_array_new();
			g_hash_table_insert(by_leaf, (char *)entity->leaf, namesakes);
		}
		g_ptr_array_add(namesakes, entity);
	}
	return by_leaf;
}

/* The Entities of a file that `leaf` can mean, or NULL. A conversion may be spelled in many ways.
 */
static const GPtrArray *entities_to_try(SourceIndex *index, const Outline *outline,
                                        const char *leaf)
{
	if (!*leaf || g_str_has_prefix(leaf, "operator"))
		return outline->entities;

	GHashTable *by_leaf = g_hash_table_lookup(index->names, outline);
	if (!by_leaf) {
		by_leaf = group_by_leaf(outline);
		g_hash_table_insert(index->names, (Outline *)outline, by_leaf);
	}
	return g_hash_table_lookup(by_leaf, leaf);
}

/* What may bear the name `leaf` in `scope`, as Found with only the file and the entity set. With ""
 * as the leaf: all that is defined outside the class `scope`, and may belong to it. */
static GArray *find_named(SourceIndex *index, const char *scope, const char *leaf)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	add_files_with(index, scope, leaf, paths);
	if (*scope && *leaf)
		add_files_with(index, "", leaf, paths);

	strings_sort(paths);
	GArray *named = g_array_new(false, false, sizeof(Found));
	const char *previous = NULL;
	FOR_EACH (const char *, path, paths) {
		if (path == previous)
			continue;
		previous = path;
		const Outline *outline = source_index_outline(index, path);
		const GPtrArray *entities = outline ? entities_to_try(index, outline, leaf) : NULL;
		if (!entities)
			continue;

		FOR_EACH (const Entity *, entity, entities) {
			bool fits;
			if (*leaf)
				fits = match_leaf(entity, leaf);
			else
				fits = entity->defined && (*entity->qualifier || entity->instantiation);
			if (!fits)
				continue;

			Found found = { .match = { .file = path, .outline = outline, .entity = entity } };
			g_array_append_val(named, found);
		}
	}
	return named;
}

/* Counts the classes and enumerations, and the aliases, of that name in any scope. */
static void count_types(SourceIndex *index, const char *name, guint *classes, guint *aliases)
{
	g_autoptr(GArray) named = find_named(index, "", name);
	*classes = *aliases = 0;
	for (guint at = 0; at < named->len; at++) {
		EntityKind kind = g_array_index(named, Found, at).match.entity->kind;
		if (kind == ENTITY_CLASS || kind == ENTITY_ENUM)
			*classes += 1;
		else if (kind == ENTITY_ALIAS)
			*aliases += 1;
	}
}

bool source_index_has_type(SourceIndex *index, const char *name)
{
	guint classes, aliases;
	count_types(index, name, &classes, &aliases);
	return classes + aliases > 0;
}

static bool is_no_alias(SourceIndex *index, const char *name)
{
	guint classes, aliases;
	count_types(index, name, &classes, &aliases);
	return classes > 0 && aliases == 0;
}

static Likeness compare_signature(SourceIndex *index, const Entity *entity, const SymbolName *name)
{
	g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
	Likeness likeness = signature_compare(entity, name, doubts);
	FOR_EACH (const char *, doubt, doubts)
		if (likeness == LIKENESS_POSSIBLE && !entity->has_twin && is_no_alias(index, doubt))
			return LIKENESS_DIFFERENT;
	return likeness;
}

bool source_index_prototypes_differ(SourceIndex *index, const Entity *declaration,
                                    const Entity *definition)
{
	g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
	Likeness likeness = signature_compare_prototypes(declaration, definition, doubts);
	if (likeness != LIKENESS_POSSIBLE || !doubts->len)
		return likeness == LIKENESS_DIFFERENT;

	/* "typedef struct node Node" makes two names for one type, so one alias is doubt enough. */
	FOR_EACH (const char *, doubt, doubts)
		if (!is_no_alias(index, doubt))
			return false;
	return true;
}

static bool has_c_linkage(const SourceMatch *match)
{
	return match->entity->c_linkage || source_is_c(match->file);
}

/* In a header, a macro before the type of data often stands for "extern". */
static bool defines(const SourceMatch *match)
{
	const Entity *entity = match->entity;
	return entity->defined && (entity->kind != ENTITY_DATA || entity->is_inline || entity->local ||
	                           *entity->qualifier || !source_is_header(match->file));
}

static void add_members(SourceIndex *index, const char *scope, const char *leaf,
                        const SymbolName *name, GArray *all)
{
	g_autoptr(GArray) named = find_named(index, scope, leaf);
	bool maybe_c = !name->parameters && !*scope;
	for (guint at = 0; at < named->len; at++) {
		Found found = g_array_index(named, Found, at);
		SourceMatch *match = &found.match;
		const Entity *entity = match->entity;
		if (entity->kind > ENTITY_DATA || (entity->kind == ENTITY_DATA && name->parameters) ||
		    (entity->kind == ENTITY_FUNCTION && !name->parameters && !maybe_c))
			continue;
		if (entity->is_template && !entity->is_friend && !name->arguments)
			continue;

		/* A C symbol has no scope, wherever it is declared. */
		found.guesses = 0;
		if (!maybe_c || !entity->c_linkage)
			found.guesses = match_scope(match->outline, entity, scope);
		if (found.guesses < 0)
			continue;

		Likeness likeness = compare_signature(index, entity, name);
		match->exact = likeness == LIKENESS_SAME && g_str_equal(entity->leaf, leaf);
		if (!defines(match))
			match->kind = MATCH_DECLARATION;
		else if (likeness == LIKENESS_DIFFERENT)
			match->kind = MATCH_OTHER_SIGNATURE;
		else
			match->kind = MATCH_DEFINITION;

		if (likeness != LIKENESS_DIFFERENT || (defines(match) && !entity->instantiation))
			g_array_append_val(all, found);
	}
}

/* Before C++17, constexpr data in a class needs a definition outside it too. */
static bool has_definition(const GArray *all)
{
	for (guint at = 0; at < all->len; at++) {
		const SourceMatch *match = &g_array_index(all, Found, at).match;
		bool is_data_in_class = match->entity->kind == ENTITY_DATA && match->entity->owner;
		if (match->kind == MATCH_DEFINITION && !is_data_in_class)
			return true;
	}
	return false;
}

static int match_as_class(const SourceMatch *match, const char *qualified)
{
	const char *colons = g_strrstr(qualified, "::");
	g_autofree char *scope = g_strndup(qualified, colons ? colons - qualified : 0);
	if (match->entity->kind != ENTITY_CLASS ||
	    !match_leaf(match->entity, colons ? colons + 2 : qualified))
		return -1;
	return match_scope(match->outline, match->entity, scope);
}

/* An explicit instantiation defines all of a class; any other member is only a hint. */
static void add_class_parts(SourceIndex *index, const char *class, const SymbolName *name,
                            GArray *all)
{
	bool hints = !has_definition(all);
	if (!*class || (!hints && !name->arguments))
		return;

	g_autoptr(GArray) named = find_named(index, class, "");
	const char *hinted = NULL;
	g_autofree char *header = all->len ? path_stem(g_array_index(all, Found, 0).match.file) : NULL;
	for (guint at = 0; at < named->len; at++) {
		Found found = g_array_index(named, Found, at);
		SourceMatch *match = &found.match;
		const Entity *entity = match->entity;
		if (entity->kind == ENTITY_CLASS && entity->instantiation) {
			Likeness likeness = compare_signature(index, entity, name);
			if (likeness == LIKENESS_DIFFERENT)
				continue;
			found.guesses = match_as_class(match, class);
			match->kind = MATCH_DEFINITION;
			match->exact = likeness == LIKENESS_SAME;
		} else if (hints && match->file != hinted && !entity->is_inline &&
		           entity->kind <= ENTITY_DATA) {
			found.guesses = match_scope(match->outline, entity, class);
			match->kind = MATCH_CLASS;
			if (found.guesses >= 0)
				hinted = match->file;
			g_autofree char *stem = path_stem(match->file);
			match->exact = g_strcmp0(stem, header) == 0;
		} else {
			continue;
		}
		if (found.guesses >= 0)
			g_array_append_val(all, found);
	}
}

const Entity *match_key_function(const SourceMatch *class)
{
	FOR_EACH (const Entity *, member, class->outline->entities)
		if (member->owner == class->entity && member->is_virtual && !member->pure &&
		    !member->is_inline)
			return member;
	return NULL;
}

static void add_class(SourceIndex *index, const SymbolName *name, GArray *all)
{
	g_autoptr(GArray) named = find_named(index, name->scope, name->leaf);
	for (guint at = 0; at < named->len; at++) {
		Found found = g_array_index(named, Found, at);
		found.guesses = match_as_class(&found.match, name->qualified);
		if (found.guesses < 0 || found.match.entity->instantiation)
			continue;

		g_array_append_val(all, found);
		const Entity *key = match_key_function(&found.match);
		if (!key)
			continue;

		g_autoptr(GArray) members = g_array_new(false, false, sizeof(Found));
		add_members(index, name->qualified, key->leaf,
		            &(SymbolName){ .parameters = "", .arguments = name->arguments }, members);
		for (guint member = 0; member < members->len; member++)
			if (g_array_index(members, Found, member).match.kind == MATCH_DEFINITION)
				g_array_append_val(all, g_array_index(members, Found, member));
	}
}

static SourceMatch *finish_match(SourceIndex *index, const SourceMatch *found)
{
	SourceMatch *match = g_memdup2(found, sizeof *found);
	const Entity *entity = match->entity;
	g_autofree char *signature = entity_signature(entity);
	match->signature = g_string_chunk_insert_const(index->strings, signature);
	match->line = outline_line(match->outline, entity->name);
	match->local = entity->local;
	match->is_inline = entity->is_inline;
	match->c_linkage = has_c_linkage(match);
	match->device = entity->device;
	return match;
}

static int penalty(const SourceMatch *match)
{
	int sum = 0;
	if (match->entity->local)
		sum += PENALTY_LOCAL;
	if (match->entity->is_inline)
		sum += PENALTY_INLINE;
	if (!match->exact)
		sum += PENALTY_INEXACT;
	return sum;
}

static int compare_found(const void *a, const void *b)
{
	const SourceMatch *left = a, *right = b;
	if (left->kind != right->kind)
		return (int)right->kind - (int)left->kind;
	return penalty(left) - penalty(right);
}

/* An overload that is only possibly the one gives way to one of its file that surely is. */
static bool has_exact_overload(const GArray *all, guint at)
{
	const SourceMatch *match = &g_array_index(all, Found, at).match;
	if (match->exact)
		return false;

	/* A file's matches lie together, so look backwards and then forwards. */
	for (int step = -1; step <= 1; step += 2) {
		for (guint near = at + step; near < all->len; near += step) {
			const SourceMatch *other = &g_array_index(all, Found, near).match;
			if (other->file != match->file)
				break;
			if (other->exact && other->kind == match->kind)
				return true;
		}
	}
	return false;
}

static GPtrArray *best_matches(SourceIndex *index, const GArray *all)
{
	int least[MATCH_DEFINITION + 1] = { G_MAXINT, G_MAXINT, G_MAXINT, G_MAXINT };
	g_autoptr(GArray) kept = g_array_new(false, false, sizeof(SourceMatch));
	for (guint at = 0; at < all->len; at++) {
		const Found *found = &g_array_index(all, Found, at);
		least[found->match.kind] = MIN(least[found->match.kind], found->guesses);
	}

	for (guint at = 0; at < all->len && kept->len < SOURCE_MAX_MATCHES; at++) {
		const Found *found = &g_array_index(all, Found, at);
		if (found->guesses == least[found->match.kind] && !has_exact_overload(all, at))
			g_array_append_val(kept, found->match);
	}

	g_array_sort(kept, compare_found);
	GPtrArray *matches = g_ptr_array_new_with_free_func(g_free);
	for (guint at = 0; at < kept->len; at++)
		g_ptr_array_add(matches, finish_match(index, &g_array_index(kept, SourceMatch, at)));
	return matches;
}

static GPtrArray *find_symbol(SourceIndex *index, const char *symbol)
{
	g_autoptr(SymbolName) name = symbol_name_parse(symbol);
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(Found));
	if (name->of_class)
		add_class(index, name, all);
	else if (*name->leaf)
		add_members(index, name->scope, name->leaf, name, all);

	/* Mach-O and 32-bit Windows put an underscore before C names. */
	if (all->len == 0 && *name->qualified == '_' && name->leaf[1] && !name->parameters)
		add_members(index, name->scope, name->leaf + 1, name, all);
	add_class_parts(index, name->of_class ? name->qualified : name->scope, name, all);
	return best_matches(index, all);
}

GPtrArray *source_index_find(SourceIndex *index, const GPtrArray *symbols)
{
	GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	FOR_EACH (const char *, symbol, symbols)
		g_ptr_array_add(results, find_symbol(index, symbol));
	return results;
}

GPtrArray *source_index_find_entity(SourceIndex *index, const Entity *entity)
{
	g_autofree char *symbol = entity_symbol(entity);
	g_autoptr(SymbolName) name = symbol_name_parse(symbol);
	if (entity->is_template && !name->arguments)
		name->arguments = g_strdup("<>");

	g_autoptr(GArray) all = g_array_new(false, false, sizeof(Found));
	add_members(index, name->scope, name->leaf, name, all);
	return best_matches(index, all);
}

GPtrArray *source_index_find_elsewhere(SourceIndex *index, const SymbolName *symbol)
{
	g_autoptr(GArray) named = find_named(index, symbol->scope, symbol->leaf);
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(Found));
	for (guint at = 0; at < named->len; at++) {
		Found found = g_array_index(named, Found, at);
		const Entity *entity = found.match.entity;
		if (entity->kind > ENTITY_DATA ||
		    match_scope(found.match.outline, entity, symbol->scope) >= 0)
			continue;

		Likeness likeness = compare_signature(index, entity, symbol);
		found.match.exact = likeness == LIKENESS_SAME;
		found.match.kind = defines(&found.match) ? MATCH_DEFINITION : MATCH_DECLARATION;
		if (likeness != LIKENESS_DIFFERENT)
			g_array_append_val(all, found);
	}
	return best_matches(index, all);
}
