#include "symbols/binary_reader.h"

#include "symbols/demangle.h"
#include "symbols/spelling.h"

static void tables_clear(SymbolTables *tables)
{
	g_clear_pointer(&tables->mangled, g_hash_table_unref);
	g_clear_pointer(&tables->readable, g_hash_table_unref);
}

void binary_free(Binary *binary)
{
	if (!binary)
		return;

	tables_clear(&binary->definitions);
	tables_clear(&binary->uses);
	g_ptr_array_unref(binary->facts.needed);
	g_ptr_array_unref(binary->facts.defined_versions);
	g_array_unref(binary->symbols);
	g_string_chunk_free(binary->strings);
	g_free(binary);
}

const BinaryFacts *binary_facts(const Binary *binary)
{
	return &binary->facts;
}

const GArray *binary_symbols(const Binary *binary)
{
	return binary->symbols;
}

bool binary_symbol_is_defined(const BinarySymbol *symbol)
{
	return symbol->binding >= BINDING_WEAK;
}

const char *binary_keep(Binary *binary, const char *text)
{
	return g_string_chunk_insert(binary->strings, text);
}

bool binary_wants_name(const Binary *binary, const char *name)
{
	for (guint i = 0; binary->words && i < binary->words->len; i++)
		if (!strstr(name, binary->words->pdata[i]))
			return false;
	return true;
}

void binary_add(Binary *binary, BinarySymbol symbol)
{
	if (!*symbol.name || (binary->words && !binary_symbol_is_defined(&symbol)) ||
	    !binary_wants_name(binary, symbol.name))
		return;
	symbol.name = binary_keep(binary, symbol.name);
	g_array_append_val(binary->symbols, symbol);
}

static int rank(const BinarySymbol *symbol)
{
	bool strong = symbol->binding == BINDING_STRONG || symbol->binding == BINDING_UNDEFINED;
	return 4 * !symbol->hidden + 2 * !symbol->old_version + strong;
}

static void keep_best(GHashTable *table, const char *key, BinarySymbol *symbol)
{
	const BinarySymbol *rival = g_hash_table_lookup(table, key);
	if (!rival || rank(symbol) > rank(rival))
		g_hash_table_insert(table, (char *)key, symbol);
}

static GHashTable *index_mangled(Binary *binary, bool defined)
{
	GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < binary->symbols->len; i++) {
		BinarySymbol *symbol = &g_array_index(binary->symbols, BinarySymbol, i);
		if (binary_symbol_is_defined(symbol) == defined)
			keep_best(table, symbol->name, symbol);
	}
	return table;
}

static GHashTable *index_readable(Binary *binary, GHashTable *mangled)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	for (guint i = 0; i < binary->symbols->len; i++) {
		BinarySymbol *symbol = &g_array_index(binary->symbols, BinarySymbol, i);
		if (g_hash_table_lookup(mangled, symbol->name) == symbol)
			g_ptr_array_add(names, (char *)symbol->name);
	}

	g_autoptr(GPtrArray) readable = demangle_all(names);
	GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < names->len; i++) {
		g_autofree char *key = spelling_key(readable->pdata[i]);
		keep_best(table, binary_keep(binary, key), g_hash_table_lookup(mangled, names->pdata[i]));
	}
	return table;
}

static const BinarySymbol *find(Binary *binary, const char *printed, bool defined)
{
	SymbolTables *tables = defined ? &binary->definitions : &binary->uses;
	if (!tables->mangled)
		tables->mangled = index_mangled(binary, defined);
	g_autofree char *name = spelling_bare(printed);
	const BinarySymbol *symbol = g_hash_table_lookup(tables->mangled, name);
	if (!symbol && *name == '_' && binary->facts.format != BINARY_ELF)
		symbol = g_hash_table_lookup(tables->mangled, name + 1);
	if (symbol || !spelling_is_readable(name))
		return symbol;

	if (!tables->readable)
		tables->readable = index_readable(binary, tables->mangled);
	g_autofree char *key = spelling_key(name);
	return g_hash_table_lookup(tables->readable, key);
}

const BinarySymbol *binary_find_definition(Binary *binary, const char *name)
{
	return find(binary, name, true);
}

const BinarySymbol *binary_find_use(Binary *binary, const char *name)
{
	return find(binary, name, false);
}
