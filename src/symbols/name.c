#include "symbols/name.h"

#include "symbols/demangle.h"
#include "symbols/source_declarator.h"

#define MAX_SYMBOL_BYTES 65536

/* Words before the symbol that they are about, in the order in which they can pile up. */
static const struct {
	const char *text;
	bool of_class;
} prefixes[] = {
	{ "__declspec(dllimport) ", false },
	{ "[thunk]:", false },
	{ "public: ", false },
	{ "protected: ", false },
	{ "private: ", false },
	{ "non-virtual thunk to ", false },
	{ "virtual thunk to ", false },
	{ "covariant return thunk to ", false },
	{ "guard variable for ", false },
	{ "TLS init function for ", false },
	{ "TLS wrapper function for ", false },
	{ "thread-local initialization routine for ", false },
	{ "thread-local wrapper routine for ", false },
	{ "construction vtable for ", true },
	{ "vtable for ", true },
	{ "VTT for ", true },
	{ "typeinfo for ", true },
	{ "typeinfo name for ", true },
};

/* Takes off what object formats put around a name, and demangles it. */
static char *readable_name(const char *symbol)
{
	if (g_str_has_prefix(symbol, "__imp_"))
		symbol += strlen("__imp_");
	if (g_str_has_prefix(symbol, "__Z"))
		symbol++;
	g_autofree char *bare = g_strndup(
		symbol, MIN(*symbol == '?' ? strlen(symbol) : strcspn(symbol, "@"), MAX_SYMBOL_BYTES));
	return *bare == '?' || g_str_has_prefix(bare, "_Z") ? demangle(bare) : g_strdup(bare);
}

static void erase_abi_tags(GString *text)
{
	for (const char *tag = text->str, *close;
	     (tag = strstr(tag, "[abi:")) && (close = strchr(tag, ']'));)
		g_string_erase(text, tag - text->str, close + 1 - tag);
}

static bool take_apart(SymbolName *name, const GString *text)
{
	g_autoptr(GArray) tokens = tokens_between(text->str, text->str + text->len);
	const Token *first = &g_array_index(tokens, Token, 0), *end = first + tokens->len;
	Declarator found;
	if (!declarator_read(&found, first, end, NULL, true))
		return false;

	GString *scope = g_string_new(""), *leaf = g_string_new("");
	declarator_append_scope(&found, scope);
	declarator_append_leaf(&found, leaf);
	name->qualified = g_strconcat(scope->str, leaf->str, NULL);
	name->scope = g_string_free(g_string_truncate(scope, MAX(scope->len, 2) - 2), false);
	name->leaf = g_string_free(leaf, false);
	const Token *arguments = declarator_arguments(&found);
	if (arguments)
		name->arguments = tokens_text(arguments, tokens_skip_group(arguments, end));
	if (found.parameters) {
		const Token *last = found.end;
		while (last < end && (token_mark(last) == '&' || token_among(last, " const volatile ")))
			last++;
		name->parameters = tokens_text(found.parameters, last);
	}
	return true;
}

SymbolName *symbol_name_parse(const char *symbol)
{
	SymbolName *name = g_new0(SymbolName, 1);
	g_autofree char *readable = readable_name(symbol);
	const char *rest = readable;
	for (size_t row = 0; row < G_N_ELEMENTS(prefixes); row++) {
		if (g_str_has_prefix(rest, prefixes[row].text)) {
			rest += strlen(prefixes[row].text);
			rest += strspn(rest, " ");
			name->of_class = prefixes[row].of_class;
		}
	}

	g_autoptr(GString) text = g_string_new(rest);
	erase_abi_tags(text);
	g_string_replace(text, "(anonymous namespace)::", "", 0);
	g_string_replace(text, "`anonymous namespace'::", "", 0);

	/* MSVC names what the compiler makes for a class like members: X::`vftable'. */
	const char *generated = strstr(text->str, "::`");
	if (generated) {
		g_string_truncate(text, generated - text->str);
		name->of_class = true;
	}

	if (!take_apart(name, text)) {
		name->qualified = g_strdup(text->str);
		name->scope = g_strdup("");
		name->leaf = g_strdup(text->str);
	}
	return name;
}

void symbol_name_free(SymbolName *name)
{
	g_free(name->qualified);
	g_free(name->scope);
	g_free(name->leaf);
	g_free(name->parameters);
	g_free(name->arguments);
	g_free(name);
}
