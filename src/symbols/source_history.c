/* The search keeps the files that define the symbol, and undoes one commit after another. A commit
 * that touches none of them is passed without reading a file. */
#include "symbols/source_history.h"

#include "git/changes.h"
#include "symbols/source_index.h"
#include "symbols/source_match.h"

typedef struct {
	SymbolName *name;
	GHashTable *files; /* path to the Presence, above none, that the file gives the symbol */
	HistoryBudget *budget;
} Search;

static bool defines(const Outline *outline, const Entity *entity, const SymbolName *name)
{
	if (!entity->defined || entity->local || !match_leaf(entity, name->leaf))
		return false;
	if (name->of_class)
		return entity->kind == ENTITY_CLASS && match_scope(outline, entity, name->scope) >= 0;

	return entity->kind <= ENTITY_DATA &&
	       ((entity->c_linkage && !*name->scope) ||
	        match_scope(outline, entity, name->scope) >= 0) &&
	       signature_compare(entity, name, NULL) != LIKENESS_DIFFERENT;
}

static void note_file(Search *search, const char *path, const Outline *outline)
{
	Presence presence = PRESENCE_NONE;
	for (guint at = 0; outline && at < outline->entities->len; at++) {
		const Entity *entity = outline->entities->pdata[at];
		if (defines(outline, entity, search->name))
			presence =
				MAX(presence, entity->is_inline && !entity->instantiation ? PRESENCE_INLINE
			                                                              : PRESENCE_LIBRARY);
	}

	if (presence)
		g_hash_table_insert(search->files, g_strdup(path), GINT_TO_POINTER(presence));
	else
		g_hash_table_remove(search->files, path);
}

/* Also gives, in `file`, a new copy of the first path with that presence, or NULL. */
static Presence best_presence(const Search *search, char **file)
{
	Presence best = PRESENCE_NONE;
	const char *best_path = NULL;
	GHashTableIter files;
	void *path, *value;
	g_hash_table_iter_init(&files, search->files);

	while (g_hash_table_iter_next(&files, &path, &value)) {
		Presence presence = GPOINTER_TO_INT(value);
		if (presence > best || (presence == best && g_strcmp0(path, best_path) < 0)) {
			best = presence;
			best_path = path;
		}
	}
	*file = g_strdup(best_path);
	return best;
}

static void note_tree(Search *search, SourceTree *tree, const char *symbol,
                      const char *cache_folder)
{
	g_autoptr(SourceIndex) index = source_index_new(tree, cache_folder);
	g_autoptr(GPtrArray) symbols = g_ptr_array_new();
	g_ptr_array_add(symbols, (char *)symbol);
	g_autoptr(GPtrArray) found = source_index_find(index, symbols);
	const GPtrArray *matches = found->pdata[0];
	FOR_EACH (const SourceMatch *, match, matches)
		note_file(search, match->file, match->outline);
}

static bool may_matter(const Search *search, const GPtrArray *changed)
{
	FOR_EACH (const char *, path, changed)
		if (g_hash_table_contains(search->files, path))
			return true;
	return g_hash_table_size(search->files) == 0;
}

/* False if the budget ran out on the way. */
static bool undo(Search *search, const ChangeWalk *walk, const GPtrArray *changed)
{
	const char *leaf = search->name->leaf;
	const char *word = g_str_has_prefix(leaf, "operator") ? "operator" : leaf + (*leaf == '~');
	FOR_EACH (const char *, path, changed) {
		g_autoptr(GBytes) bytes = source_is_code(path) ? change_walk_read_before(walk, path) : NULL;
		size_t size = 0;
		const char *text = bytes ? g_bytes_get_data(bytes, &size) : NULL;
		if ((search->budget->bytes -= (int64_t)size) < 0)
			return false;
		g_autoptr(Outline) outline =
			text && memmem(text, size, word, strlen(word)) ? outline_read(bytes) : NULL;
		note_file(search, path, outline);
	}
	return true;
}

static SymbolChange *walk_back(Search *search, ChangeWalk *walk)
{
	for (const GPtrArray *changed;
	     search->budget->commits-- > 0 && (changed = change_walk_next(walk));) {
		if (!may_matter(search, changed))
			continue;

		g_autofree char *new_file = NULL, *old_file = NULL;
		Presence after = best_presence(search, &new_file);
		if (!undo(search, walk, changed))
			return NULL;

		Presence before = best_presence(search, &old_file);
		if ((before == PRESENCE_LIBRARY) != (after == PRESENCE_LIBRARY)) {
			SymbolChange change = { change_walk_hash(walk), before, after,
				                    g_strdup(after == PRESENCE_LIBRARY ? new_file : old_file) };
			return g_memdup2(&change, sizeof change);
		}
	}
	return NULL;
}

SymbolChange *source_history_find(const char *repository, const char *revision, const char *symbol,
                                  const char *cache_folder, HistoryBudget *budget)
{
	if (budget->commits <= 0 || budget->bytes <= 0)
		return NULL;

	g_autoptr(ChangeWalk) walk = change_walk_open(repository, revision, NULL);
	g_autoptr(SourceTree) tree = walk ? tree_open_commit(repository, revision, NULL) : NULL;
	if (!tree)
		return NULL;

	g_autoptr(SymbolName) name = symbol_name_parse(symbol);
	g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Search search = { name, files, budget };
	note_tree(&search, tree, symbol, cache_folder);
	return walk_back(&search, walk);
}

void symbol_change_free(SymbolChange *change)
{
	g_free(change->hash);
	g_free(change->file);
	g_free(change);
}
