/* Finds the name that a declaration declares, without knowing which words are types or macros. In
 *
 *     LIB_API const Frame *net::decode(int size) LIB_NOEXCEPT
 *
 * the names are read from the left, and each counts as a type until one that has a type before it
 * is followed by "(": net::decode. If none is, the last name is data. A name in capitals is only
 * taken for want of another. */
#include "symbols/source_declarator.h"

static const char builtin_types[] =
	" void bool _Bool char short int long float double signed unsigned wchar_t char8_t char16_t"
	" char32_t __int64 __int128 ";
static const char specifiers[] =
	" const volatile static extern inline virtual explicit friend constexpr consteval constinit"
	" mutable register thread_local _Thread_local __thread struct class union enum typename"
	" restrict __restrict __restrict__ __inline __inline__ __forceinline __forceinline__ __cdecl"
	" __stdcall __thiscall __fastcall __vectorcall __ptr64 __device__ __host__ __global__"
	" __constant__ __managed__ __shared__ __noinline__ __extension__ _Noreturn typedef ";
static const char attributes[] =
	" __attribute__ __attribute __declspec alignas _Alignas __launch_bounds__ __align__ asm __asm"
	" __asm__ _Pragma __pragma explicit ";

bool token_is_builtin_type(const Token *token)
{
	return token_among(token, builtin_types);
}

bool token_is_specifier(const Token *token)
{
	return token_among(token, specifiers);
}

const Token *tokens_skip_attribute(const Token *token, const Token *end)
{
	if (end - token < 2)
		return token;
	if (token_mark(token) == '[' && token_mark(token + 1) == '[')
		return tokens_skip_group(token, end);
	if (token_mark(token + 1) == '(' && token_among(token, attributes))
		return tokens_skip_group(token + 1, end);
	return token;
}

/* operator-name: "operator" ( "(" ")" | marks | type ) */
static const Token *operator_end(const Token *keyword, const Token *end)
{
	const Token *token = keyword + 1;
	if (end - token >= 2 && token_mark(token) == '(')
		token += 2;
	while (token < end && token_mark(token) != '(') {
		bool has_arguments = token_mark(token) == '<' && token > keyword + 1 && token + 1 < end &&
		                     token[1].kind != TOKEN_MARK;
		if (has_arguments && keyword[1].kind == TOKEN_MARK &&
		    !(token == keyword + 2 && token_mark(keyword + 1) == '<' &&
		      keyword[1].start + 1 == token->start))
			break;

		if (has_arguments && keyword[1].kind == TOKEN_WORD)
			token = tokens_skip_group(token, end);
		else
			token++;
	}
	return token;
}

/* name: [ "::" ] { word [ arguments ] "::" } ( [ "~" ] word | operator-name ) [ arguments ] */
bool declarator_read_name(Declarator *declarator, const Token *from, const Token *end)
{
	const Token *token = from < end && token_is(from, "::") ? from + 1 : from;
	for (;;) {
		const Token *part = token;
		if (token < end && token_mark(token) == '~')
			token++;
		if (token >= end || token->kind != TOKEN_WORD)
			return false;

		if (token_is(token, "operator"))
			token = operator_end(token, end);
		else
			token++;

		if (token < end && token_mark(token) == '<')
			token = tokens_skip_group(token, end);
		*declarator = (Declarator){ .name = from, .leaf = part, .name_end = token, .end = token };
		if (end - token < 2 || !token_is(token, "::") || token_mark(token + 1) == '*')
			return true;
		token++;
	}
}

static void take_parameters(Declarator *declarator, const Token *open, const Token *end)
{
	declarator->parameters = open;
	declarator->end = tokens_skip_group(open, end);
}

static bool needs_no_type(const Declarator *found, const char *owner)
{
	return found->leaf > found->name || token_mark(found->leaf) == '~' ||
	       token_is(found->leaf, "operator") || (owner && token_is(found->leaf, owner));
}

/* "(*name)(int)", "(*name(int))(int)" and "(name)(int)". */
static bool read_nested(Declarator *declarator, const Token *open, const Token *end)
{
	const Token *after = tokens_skip_group(open, end), *token = open + 1;
	if (after >= end || (token_mark(after) != '(' && token_mark(after) != '['))
		return false;

	bool pointer = false;
	for (; token < after && (token->kind == TOKEN_MARK || token_is_specifier(token)); token++)
		pointer = pointer || token_mark(token) == '*' || token_mark(token) == '&';
	Declarator inner;
	if (!declarator_read_name(&inner, token, after) || (!pointer && inner.end != after - 1))
		return false;

	*declarator = inner;
	if (!pointer)
		take_parameters(declarator, after, end);
	else if (inner.end < after && token_mark(inner.end) == '(')
		take_parameters(declarator, inner.end, end);
	return true;
}

typedef struct {
	Declarator data;       /* the last plain name after a type */
	Declarator macro_like; /* a function written in capitals, for want of a better one */
	unsigned types;        /* names and builtin types so far */
	unsigned plain_types;  /* those of them that are not written like macros */
} Reading;

static void note_plain_name(Reading *reading, const Declarator *found)
{
	/* In "Frame last UNUSED", the macro follows a type and a name, and so is not the name. */
	bool macro = found->leaf == found->name && token_looks_like_macro(found->leaf);
	bool trails_name = macro && reading->plain_types >= 2 && reading->data.name;
	if (reading->types > 0 && !trails_name)
		reading->data = *found;

	reading->types++;
	if (!macro)
		reading->plain_types++;
}

/* `found` has a "(" after it. Returns whether it is surely the function that is declared. */
static bool note_call(Reading *reading, Declarator *found, const Token *end, const char *owner)
{
	take_parameters(found, found->name_end, end);
	if (needs_no_type(found, owner))
		return true;
	if (token_among(found->leaf, " decltype typeof __typeof__ _Atomic ")) {
		reading->types++;
		return false;
	}
	if (reading->types > 0 && !token_looks_like_macro(found->leaf))
		return true;

	bool follows_name = reading->data.name && reading->plain_types >= 2;
	if (follows_name && found->parameters + 1 < end && token_mark(found->parameters + 1) == '(') {
		/* Prototypes of old C wrap their parameters: int deflate OF((stream *)). */
		const Token *open = found->parameters + 1;
		*found = reading->data;
		take_parameters(found, open, end);
		return true;
	}

	if (reading->types > 0 && !follows_name && !reading->macro_like.name)
		reading->macro_like = *found;
	reading->types++;
	return false;
}

bool declarator_read(Declarator *declarator, const Token *from, const Token *end, const char *owner,
                     bool typeless)
{
	Reading reading = { .types = typeless };
	const Token *token = from;
	while (token < end) {
		const Token *after = tokens_skip_attribute(token, end);
		char mark = token_mark(token);
		Declarator found;
		if (after > token) {
			token = after;
		} else if (mark == '(') {
			if (read_nested(declarator, token, end))
				return true;
			token = tokens_skip_group(token, end);
		} else if (mark && strchr("=,;:[{", mark)) {
			break;
		} else if (token_is_builtin_type(token) || token_is(token, "auto")) {
			reading.types++;
			reading.plain_types = MAX(reading.plain_types, 1);
			reading.data.name = NULL;
			token++;
		} else if (token_is_specifier(token) || !declarator_read_name(&found, token, end)) {
			token++;
		} else if (end - found.end < 2 || token_mark(found.end) != '(' ||
		           token_mark(found.end + 1) == '*') {
			note_plain_name(&reading, &found);
			token = found.end;
		} else if (note_call(&reading, &found, end, owner)) {
			*declarator = found;
			return true;
		} else {
			token = found.end;
		}
	}

	bool macro_is_last = reading.macro_like.name &&
	                     (!reading.data.name || reading.data.name < reading.macro_like.name ||
	                      reading.macro_like.end == reading.data.name);
	*declarator = macro_is_last ? reading.macro_like : reading.data;
	return declarator->name != NULL;
}

void declarator_append_scope(const Declarator *declarator, GString *text)
{
	for (const Token *token = declarator->name; token < declarator->leaf;) {
		if (token->kind == TOKEN_WORD)
			g_string_append(g_string_append_len(text, token->start, token->length), "::");
		token = token_mark(token) == '<' ? tokens_skip_group(token, declarator->leaf) : token + 1;
	}
}

void declarator_append_leaf(const Declarator *declarator, GString *text)
{
	const Token *leaf = declarator->leaf;
	const Token *end = leaf + 1;
	if (token_is(leaf, "operator"))
		end = operator_end(leaf, declarator->name_end);
	else if (token_mark(leaf) == '~')
		end++;

	for (const Token *token = leaf; token < end; token++) {
		if (token > leaf && token->kind == TOKEN_WORD && token[-1].kind == TOKEN_WORD)
			g_string_append_c(text, ' ');
		g_string_append_len(text, token->start, token->length);
	}
}

const Token *declarator_arguments(const Declarator *declarator)
{
	const Token *last = NULL, *end = declarator->name_end;
	for (const Token *token = declarator->name; token < end;) {
		if (token_mark(token) == '<') {
			last = token;
			token = tokens_skip_group(token, end);
		} else if (token_is(token, "operator")) {
			token = operator_end(token, end);
		} else {
			token++;
		}
	}
	return last;
}
