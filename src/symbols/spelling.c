#include "symbols/spelling.h"

#define CHAR_TRAITS "<char,std::char_traits<char>"

/* Applied in order, to a name without spaces. */
static const struct {
	const char *other, *ours;
} synonyms[] = {
	{ "__ptr64", "" },
	{ "std::basic_string" CHAR_TRAITS ",std::allocator<char>>", "std::string" },
	{ "std::basic_ostream" CHAR_TRAITS ">", "std::ostream" },
	{ "std::basic_istream" CHAR_TRAITS ">", "std::istream" },
	{ "std::basic_iostream" CHAR_TRAITS ">", "std::iostream" },
	{ "decltype(nullptr)", "std::nullptr_t" },
	{ "thread-localinitializationroutinefor", "TLSinitfunctionfor" },
	{ "thread-localwrapperroutinefor", "TLSwrapperfunctionfor" },
	{ "`vbasedtor'", "`vbasedestructor'" },
	{ "deletingdtor'", "deletingdestructor'" },
	{ "ctorclosure'", "constructorclosure'" },
	{ "_Complex", "complex" },
};

/* What a demangler prints, though the mangled name has only a code for it. */
static const char *const unspelt_words[] = {
	"Complex",
	"TLS",
	"VTT",
	"abi",
	"allocator",
	"anonymous",
	"auto",
	"basic_iostream",
	"basic_istream",
	"basic_ostream",
	"basic_string",
	"bool",
	"cdecl",
	"char",
	"char16_t",
	"char32_t",
	"char8_t",
	"char_traits",
	"class",
	"clone",
	"co_await",
	"complex",
	"const",
	"construction",
	"covariant",
	"decltype",
	"delete",
	"double",
	"enum",
	"false",
	"fastcall",
	"float",
	"float128",
	"for",
	"function",
	"guard",
	"half",
	"in",
	"init",
	"initialization",
	"int",
	"int128",
	"int64",
	"iostream",
	"istream",
	"local",
	"long",
	"name",
	"namespace",
	"new",
	"noexcept",
	"non",
	"nullptr",
	"nullptr_t",
	"operator",
	"ostream",
	"private",
	"protected",
	"ptr64",
	"public",
	"restrict",
	"return",
	"routine",
	"short",
	"signed",
	"sizeof",
	"static",
	"std",
	"stdcall",
	"string",
	"struct",
	"thiscall",
	"thread",
	"thunk",
	"to",
	"true",
	"typeinfo",
	"unaligned",
	"union",
	"unsigned",
	"variable",
	"vector",
	"vectorcall",
	"virtual",
	"void",
	"volatile",
	"vtable",
	"wchar_t",
	"wrapper",
	NULL,
};

static bool is_identifier_char(char c)
{
	return g_ascii_isalnum(c) || c == '_' || c == '$' || (guchar)c >= 0x80;
}

static const char *skip_prefix(const char *text, const char *prefix)
{
	return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

char *spelling_bare(const char *printed)
{
	g_autofree char *copy = g_strstrip(g_strdup(printed));
	char *name = copy;
	char *closing = *name == '"' ? strrchr(name + 1, '"') : NULL;
	if (closing) {
		char *mangled = strchr(closing, '(');
		name = mangled ? mangled + 1 : name + 1;
		name[strcspn(name, mangled ? ")" : "\"")] = '\0';
	}

	const char *bare = skip_prefix(skip_prefix(name, "__declspec(dllimport) "), "__imp_");
	/* An @ belongs to MSVC's names, and with a number to __stdcall ones. */
	const char *at = *bare == '?' || *bare == '@' ? NULL : strchr(bare, '@');
	bool has_version = at && !g_ascii_isdigit(at[strspn(at, "@")]);
	return g_strstrip(g_strndup(bare, has_version ? (size_t)(at - bare) : strlen(bare)));
}

bool spelling_is_readable(const char *name)
{
	return *name != '?' && strpbrk(name, " :([<");
}

char *spelling_key(const char *readable)
{
	GString *key = g_string_sized_new(strlen(readable));
	for (const char *at = readable; *at; at++)
		if (*at != ' ')
			g_string_append_c(key, *at);
	for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
		g_string_replace(key, synonyms[i].other, synonyms[i].ours, 0);
	return g_string_free(key, false);
}

static int longest_first(const void *a, const void *b)
{
	return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

GPtrArray *spelling_words(const char *name)
{
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	/* From the first quote or brace on, it is the demangler's prose: `vftable', {lambda()#1}. */
	const char *end = name + strcspn(name, "`'{");
	for (const char *at = name; at < end;) {
		at += strspn(at, "_");
		size_t length = 0;
		while (is_identifier_char(at[length]))
			length++;
		g_autofree char *word = g_strndup(at, length);
		if (length && !g_ascii_isdigit(*word) && !g_strv_contains(unspelt_words, word))
			g_ptr_array_add(words, g_steal_pointer(&word));
		at += MAX(length, 1);
	}
	g_ptr_array_sort(words, longest_first);
	return words;
}
