#include "fix/code/declarations.h"

#include "symbols/source_declarator.h"
#include "symbols/source_match.h"
#include "symbols/source_names.h"

#define MAX_FILES_READ 100
#define MAX_BASE_DEPTH 8

static void free_declaration(void *declaration)
{
	g_free(((Declaration *)declaration)->qualified);
	g_free(declaration);
}

GPtrArray *declaration_list_new(void)
{
	return g_ptr_array_new_with_free_func(free_declaration);
}

static void add(GPtrArray *declarations, Declaration declaration, const char *name)
{
	g_autofree char *scope = code_scope(declaration.file, declaration.token);
	declaration.qualified =
		g_strconcat(declaration.kind == DECLARES_MACRO ? "" : scope, name, NULL);
	g_ptr_array_add(declarations, g_memdup2(&declaration, sizeof declaration));
}

static bool is_outside_classes(const CodeBlock *block)
{
	for (; block; block = block->outer)
		if (block->kind == BLOCK_CLASS || block->kind == BLOCK_BODY)
			return false;
	return true;
}

static void add_minor(GPtrArray *declarations, const CodeFile *file, const MinorName *minor,
                      const char *name)
{
	const Token *token = code_token_at(file, minor->start);
	const CodeBlock *block = code_block(file, token);
	if (token->start > minor->start || token == file->guard)
		return;

	if (minor->kind == MINOR_MACRO && g_str_has_prefix(directive_word(token), "define"))
		add(declarations, (Declaration){ .kind = DECLARES_MACRO, file, token }, name);
	else if (token->kind != TOKEN_WORD || !is_outside_classes(block))
		return;
	else if (minor->kind == MINOR_ENUMERATOR && block && block->kind == BLOCK_ENUM)
		add(declarations, (Declaration){ .kind = DECLARES_VALUE, file, token }, name);
	else if (minor->kind == MINOR_TYPEDEF)
		add(declarations, (Declaration){ .kind = DECLARES_ALIAS, file, token }, name);
}

void declarations_add_from(GPtrArray *declarations, const CodeFile *file, const char *name)
{
	static const DeclarationKind kinds[] = {
		[ENTITY_FUNCTION] = DECLARES_FUNCTION, [ENTITY_DATA] = DECLARES_VALUE,
		[ENTITY_CLASS] = DECLARES_CLASS,       [ENTITY_ENUM] = DECLARES_CLASS,
		[ENTITY_ALIAS] = DECLARES_ALIAS,
	};
	FOR_EACH (const Entity *, entity, file->outline->entities) {
		bool is_first_form = !*entity->qualifier && !entity->instantiation && !entity->arguments;
		if (entity->owner || !is_first_form || !g_str_equal(entity->leaf, name))
			continue;

		const Token *token = code_token_at(file, entity->name);
		add(declarations, (Declaration){ kinds[entity->kind], file, token, entity, NULL }, name);
	}

	g_autoptr(GArray) minors = source_minor_names(file->outline->text);
	for (guint at = 0; at < minors->len; at++) {
		const MinorName *minor = &g_array_index(minors, MinorName, at);
		if (minor->length == strlen(name) && g_str_has_prefix(minor->start, name))
			add_minor(declarations, file, minor, name);
	}
}

GPtrArray *declarations_find(Repair *repair, const char *name)
{
	const FixContext *context = repair->context;
	SourceIndex *index = context->view->logged_index;
	g_autoptr(GPtrArray) paths = source_index_files_naming(index ? index : context->sources, name);

	GPtrArray *declarations = declaration_list_new();
	guint headers = 0, sources = 0;
	FOR_EACH (const char *, path, paths) {
		guint *count = source_is_header(path) ? &headers : &sources;
		const CodeFile *file = ++*count > MAX_FILES_READ ? NULL : repair_file(repair, path);
		if (file)
			declarations_add_from(declarations, file, name);
	}

	/* So common a name has no one declaration. */
	if (headers > MAX_FILES_READ)
		g_ptr_array_set_size(declarations, 0);
	return declarations;
}

static void add_nested_from(GPtrArray *declarations, const CodeFile *file, const CodeBlock *class,
                            const Token *use)
{
	g_autofree char *name = token_text(use);
	FOR_TOKENS (token, class->open + 1, class->close) {
		const CodeBlock *block = code_block(file, token);
		if (!tokens_equal(token, use) || !token_declares_member(file, class, token))
			continue;

		if (block->kind == BLOCK_ENUM)
			add(declarations, (Declaration){ .kind = DECLARES_VALUE, file, token }, name);
		else if (token_among(token - 1, " class struct enum using ") && token[1].kind != TOKEN_WORD)
			add(declarations, (Declaration){ .kind = DECLARES_ALIAS, file, token }, name);
	}
}

void declarations_add_nested(GPtrArray *declarations, Repair *repair, const CodeFile *user,
                             const Token *use)
{
	const CodeBlock *body = code_body(user, use);
	const Token *start = body ? body->head : code_statement_start(use);
	const char *end = code_end_of_definition(user, use)->start;
	g_autofree char *name = token_text(use);

	FixContext *context = repair->context;
	FOR_EACH (const char *, path, source_units_get(context->units, user->path)->files) {
		const Outline *outline = source_index_outline(context->sources, path);
		if (!outline || !strstr(outline->text, name))
			continue;

		const CodeFile *file = repair_file(repair, path);
		FOR_EACH (const CodeBlock *, block, file->blocks) {
			g_autofree char *class =
				block->kind == BLOCK_CLASS ? match_last_part(block->name) : NULL;
			if (class && *class && tokens_have_word(start->start, end, class))
				add_nested_from(declarations, file, block, use);
		}
	}
}

/* The name that starts at `token`, with "::" after it. */
static char *read_namespace(const Token *token)
{
	GString *name = g_string_new("");
	for (; token->kind == TOKEN_WORD || token_is(token, "::"); token++)
		if (token->kind == TOKEN_WORD)
			g_string_append_printf(name, "%.*s::", (int)token->length, token->start);
	return g_string_free(name, false);
}

char *lookup_written_qualifier(const CodeFile *file, const Token *leaf)
{
	GString *text = g_string_new("");
	const Token *start = code_name_start(leaf);
	const Token *token = start;
	FOR_TOKENS (alias, file->tokens, start) {
		if (start < leaf && token == start && token_is(alias, "namespace") &&
		    tokens_equal(alias + 1, start) && token_mark(alias + 2) == '=') {
			g_autofree char *meaning = read_namespace(alias + 3);
			g_string_append(text, meaning);
			token += 2;
		}
	}

	while (token < leaf) {
		if (token_mark(token) == '<') {
			token = tokens_skip_group(token, leaf);
		} else {
			g_string_append_len(text, token->start, token->length);
			token++;
		}
	}
	return g_string_free(text, false);
}

/* Whether `name` means `qualified` in `scope` or in a scope around it. */
static bool is_found_outwards(const char *scope, const char *name, const char *qualified)
{
	if (!g_str_has_suffix(qualified, name))
		return false;

	size_t length = strlen(qualified) - strlen(name);
	return (length == 0 || qualified[length - 1] == ':') && strncmp(scope, qualified, length) == 0;
}

bool lookup_finds(const CodeFile *file, const Token *use, const char *written,
                  const char *qualified)
{
	if (g_str_has_prefix(written, "::"))
		return g_str_equal(written + strlen("::"), qualified);

	g_autofree char *scope = code_scope(file, use);
	if (is_found_outwards(scope, written, qualified))
		return true;

	FOR_TOKENS (token, file->tokens, use) {
		if (!token_is(token, "using") || !token_is(token + 1, "namespace"))
			continue;
		const CodeBlock *block = code_block(file, token);
		if (block && block->kind == BLOCK_BODY && block->close < use)
			continue;

		g_autofree char *used = read_namespace(token + 2);
		g_autofree char *longer = g_strconcat(used, written, NULL);
		if (is_found_outwards(scope, longer, qualified))
			return true;
	}
	return false;
}

/* Whether the tokens up to `name` can be a type. */
static bool is_type(const Token *from, const Token *name)
{
	if (from >= name || from->kind != TOKEN_WORD || !code_is_bare_name(name))
		return false;
	if (name[1].kind == TOKEN_WORD || (token_mark(name + 1) && strchr("&*<", token_mark(name + 1))))
		return false; /* it is the type itself, as in "const string &text" */

	for (const Token *token = from; token < name;) {
		if (token_among(token, " return co_return throw delete new case else goto do "))
			return false;
		if (token_mark(token) == '<') {
			token = tokens_skip_group(token, name);
			if (token_mark(token - 1) != '>' || token_mark(token - 2) == '<')
				return false;
		} else if (token->kind == TOKEN_WORD || token_is(token, "::") || token_mark(token) == '*' ||
		           token_mark(token) == '&') {
			token++;
		} else {
			return false;
		}
	}
	return true;
}

static bool declares_local(const CodeFile *file, const Token *name)
{
	const Token *open = code_open_parenthesis(name);
	if (!open)
		return is_type(code_statement_start(name), name);

	/* In a call, "size * count" looks like a parameter. */
	bool in_head = !code_body(file, name) || token_mark(open - 1) == ']' ||
	               token_among(open - 1, " for catch ");
	if (!in_head && name[-1].kind != TOKEN_WORD)
		return false;

	const Token *start = open + 1;
	for (const Token *comma; (comma = tokens_find_mark(start, name, ',')) < name;)
		start = comma + 1;
	return is_type(start, name);
}

const Token *lookup_local(const CodeFile *file, const Token *use)
{
	const CodeBlock *body = code_body(file, use);
	const Entity *function = code_function(file, use);
	const Token *start = body ? body->head : code_statement_start(use);
	if (function)
		start = code_token_at(file, function->parameters);

	for (const Token *token = use; token >= start; token--)
		if (tokens_equal(token, use) && declares_local(file, token))
			return token;
	return NULL;
}

const CodeBlock *lookup_class(Repair *repair, const CodeFile *user, const char *name,
                              const CodeFile **file)
{
	g_autofree char *leaf = match_last_part(name);
	FixContext *context = repair->context;
	FOR_EACH (const char *, path, source_units_get(context->units, user->path)->files) {
		const Outline *outline = source_index_outline(context->sources, path);
		if (!outline)
			continue;

		FOR_EACH (const Entity *, entity, outline->entities) {
			bool has_body = entity->kind == ENTITY_CLASS && !entity->instantiation;
			if (!has_body || !g_str_equal(entity->leaf, leaf))
				continue;

			*file = repair_file(repair, path);
			const Token *open = code_token_at(*file, entity->head_end);
			const CodeBlock *block = code_block(*file, open + 1);
			if (block && block->open == open)
				return block;
		}
	}
	return NULL;
}

bool token_declares_member(const CodeFile *file, const CodeBlock *class, const Token *token)
{
	const CodeBlock *block = code_block(file, token);
	if (token->kind != TOKEN_WORD || !block || !code_is_bare_name(token))
		return false;
	if (block->kind == BLOCK_ENUM && block->outer == class)
		return token_mark(token - 1) == '{' || token_mark(token - 1) == ',';
	if (block != class || code_open_parenthesis(token) || token_is_specifier(token))
		return false;

	/* What follows a "=" is a value, and what follows a constructor's parameters initialises. */
	FOR_TOKENS (earlier, code_statement_start(token), token)
		if (token_mark(earlier) == ')' && token_mark(earlier + 1) == ':')
			return false;

	char before = token_mark(token - 1), after = token_mark(token + 1);
	bool follows_type = token[-1].kind == TOKEN_WORD || (before && strchr("*&>,", before));
	return follows_type &&
	       ((after && strchr("(;={[,:", after)) || token_looks_like_macro(token + 1));
}

bool token_names_base(const Token *token)
{
	return token->kind == TOKEN_WORD && !token_is(token + 1, "::") &&
	       !token_among(token, " public protected private virtual ");
}

static void add_members(Repair *repair, const CodeFile *user, const char *name, GArray *members,
                        bool of_template_base, int depth)
{
	const CodeFile *file;
	const CodeBlock *class =
		depth < MAX_BASE_DEPTH ? lookup_class(repair, user, name, &file) : NULL;
	if (!class)
		return;

	FOR_TOKENS (token, class->open + 1, class->close)
		if (token_declares_member(file, class, token))
			g_array_append_vals(members, &(Member){ file, token, of_template_base }, 1);

	const Token *colon = class->open;
	for (const Token *token = class->head; token < class->open && colon == class->open; token++)
		if (token_among(token, " class struct "))
			colon = tokens_find_mark(token, class->open, ':');

	for (const Token *token = colon + 1; token < class->open;) {
		bool has_arguments = token_mark(token + 1) == '<';
		g_autofree char *base = token_text(token);
		bool is_itself = g_str_has_prefix(class->name, base) && class->name[token->length] == ':';
		if (token_names_base(token) && !is_itself)
			add_members(repair, user, base, members, of_template_base || has_arguments, depth + 1);
		token = has_arguments ? tokens_skip_group(token + 1, class->open) : token + 1;
	}
}

GArray *lookup_members(Repair *repair, const CodeFile *user, const char *class)
{
	GArray *members = g_array_new(false, false, sizeof(Member));
	if (class && *class)
		add_members(repair, user, class, members, false, 0);
	return members;
}

const Member *members_find(const GArray *members, const char *name)
{
	for (guint at = 0; at < members->len; at++)
		if (token_is(g_array_index(members, Member, at).token, name))
			return &g_array_index(members, Member, at);
	return NULL;
}
