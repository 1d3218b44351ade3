#include "abi/signatures.h"

#include "symbols/name.h"

enum {
	MOST_OVERLOADS = 200 /* of one name; more stay unpaired, as pairing is quadratic */
};

/* What stays the same when only a signature changes: the name with its template arguments, so that
 * two instances of a template are no pair. NULL for what has no signature. */
static char *identity_of(const char *readable)
{
	g_autoptr(SymbolName) name = symbol_name_parse(readable);
	if (name->of_class || strchr(readable, '@') || *readable == '#')
		return NULL;
	GString *identity = g_string_new(strstr(readable, "thunk") ? "thunk " : "");
	g_string_append(identity, name->qualified);
	int angles = 0;
	for (const char *at = readable;
	     *at && (angles || (*at != '(' && !g_str_has_prefix(at, "operator"))); at++) {
		angles += (*at == '<') - (*at == '>');
		if (angles)
			g_string_append_c(identity, *at);
	}
	return g_string_free(identity, false);
}

static GHashTable *group_by_identity(const GPtrArray *symbols)
{
	GHashTable *groups =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
	FOR_EACH (char *, symbol, symbols) {
		g_autofree char *identity = identity_of(symbol);
		if (identity && !g_hash_table_contains(groups, identity))
			g_hash_table_insert(groups, g_strdup(identity), g_ptr_array_new());
		if (identity)
			g_ptr_array_add(g_hash_table_lookup(groups, identity), symbol);
	}
	return groups;
}

/* How many characters the two share at their start and end. */
static size_t likeness(const char *a, const char *b)
{
	size_t a_end = strlen(a);
	size_t b_end = strlen(b);
	size_t start = 0;
	size_t end = 0;
	while (a[start] && a[start] == b[start])
		start++;
	while (start + end < MIN(a_end, b_end) && a[a_end - end - 1] == b[b_end - end - 1])
		end++;
	return start + end;
}

static void pair_group(GPtrArray *olds, GPtrArray *news, GHashTable *partners)
{
	while (olds->len && news->len && olds->len + news->len <= MOST_OVERLOADS) {
		guint best_old = 0;
		guint best_new = 0;
		size_t best = 0;
		for (guint i = 0; i < olds->len * news->len; i++) {
			size_t score = likeness(olds->pdata[i / news->len], news->pdata[i % news->len]);
			if (score > best)
				best = score, best_old = i / news->len, best_new = i % news->len;
		}
		char *old = g_ptr_array_remove_index(olds, best_old);
		char *new = g_ptr_array_remove_index(news, best_new);
		g_hash_table_insert(partners, old, new);
		g_hash_table_insert(partners, new, old);
	}
}

static void drop_paired(GPtrArray *symbols, GHashTable *partners)
{
	guint kept = 0;
	FOR_EACH (char *, symbol, symbols)
		if (!g_hash_table_contains(partners, symbol))
			symbols->pdata[kept++] = symbol;
	g_ptr_array_set_size(symbols, (int)kept);
}

void pair_signatures(Difference *difference)
{
	if (!difference->removed->len)
		return;
	g_autoptr(GHashTable) olds = group_by_identity(difference->removed);
	g_autoptr(GHashTable) news = group_by_identity(difference->added);
	g_autoptr(GHashTable) partners = g_hash_table_new(NULL, NULL);
	GHashTableIter groups;
	g_hash_table_iter_init(&groups, olds);
	for (void *identity, *group; g_hash_table_iter_next(&groups, &identity, &group);)
		if (g_hash_table_contains(news, identity))
			pair_group(group, g_hash_table_lookup(news, identity), partners);
	FOR_EACH (const char *, old, difference->removed) {
		ChangedSymbol change = { old, g_hash_table_lookup(partners, old) };
		if (change.new)
			g_ptr_array_add(difference->changed, g_memdup2(&change, sizeof change));
	}
	drop_paired(difference->removed, partners);
	drop_paired(difference->added, partners);
}
