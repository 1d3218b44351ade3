/* Lists what a C or C++ file declares, without preprocessing it. The reader gathers tokens up to a
 * ";" or "{" that stands in no brackets, and then decides what they were:
 *
 *     namespace net {          a block that is entered; what follows has the scope "net::"
 *     int send(Frame f) {      a function that is defined; its body is passed over unread
 *     }
 *     extern int retries;      data that is only declared
 *     }
 *
 * Namespaces, classes and `extern "C"` are entered, and no other block is. Macros are not expanded,
 * so their meaning is guessed from their names and from the line breaks around them. */
#include "symbols/source_outline.h"

#include "symbols/source_declarator.h"

#define MAX_INITIALISERS 128 /* in braces, of one declaration */
#define MACRO_SCOPE "*::"    /* a namespace whose name a macro hides */
#define BREAKS_OF_BLANK_LINE 2

typedef struct {
	const char *name; /* as Entity.scope */
	Entity *owner;
	bool local, c_linkage, macro_linked, is_template;
	bool guessed; /* only a macro's short name says that it is a namespace */
} Block;

typedef struct {
	Outline *outline;
	Lexer lexer;
	GArray *tokens; /* of the declaration so far */
	unsigned lost_twins;
	Block blocks[OUTLINE_MAX_DEPTH], *block;
	GString *scratch;
	Entity *old_style; /* a C function whose parameters' types may be following */
} Reader;

/* A declaration's tokens after its template headers, and what those headers say. */
typedef struct {
	const Token *start, *from, *end;
	bool is_template, instantiation, specialization, is_extern, c_linkage;
} Head;

static const char *keep_scratch(Reader *reader)
{
	if (!reader->scratch->len)
		return "";

	const char *kept = g_string_chunk_insert(reader->outline->strings, reader->scratch->str);
	g_string_truncate(reader->scratch, 0);
	return kept;
}

static bool token_has(const Token *token, const char *part)
{
	return memmem(token->start, token->length, part, strlen(part)) != NULL;
}

static bool opens_or_closes(const Token *macro)
{
	return token_has(macro, "BEGIN") || token_has(macro, "START") || token_has(macro, "OPEN") ||
	       token_has(macro, "_END") || token_has(macro, "END_") || token_has(macro, "CLOSE");
}

/* LIB_BEGIN or LIB_END: no further word says what it opens. */
static bool is_bare_bracket(const Token *macro)
{
	g_autofree char *name = token_text(macro);
	const char *second = strchr(name + 1, '_');
	return second && (g_str_equal(second, "_BEGIN") || g_str_equal(second, "_END")) &&
	       !token_has(macro, "DECLS") && !token_has(macro, "EXTERN");
}

/* Follows ABSL_NAMESPACE_BEGIN, G_BEGIN_DECLS and their kin. False for any other macro. */
static bool follow_bracket_macro(Reader *reader, const Token *macro)
{
	if (!opens_or_closes(macro))
		return false;

	Block *block = reader->block;
	bool opens = token_has(macro, "BEGIN") || token_has(macro, "START") || token_has(macro, "OPEN");
	if (token_has(macro, "_END") || token_has(macro, "CLOSE"))
		opens = false;

	/* LIB_BEGIN is taken for a namespace only at the top, and LIB_END only closes such a one. */
	bool guessed = false;
	if (is_bare_bracket(macro)) {
		if (opens)
			guessed = !*block->name;
		else
			guessed = block->guessed && g_str_equal(block->name, MACRO_SCOPE);
	}

	if (token_has(macro, "NAMESPACE") || token_has(macro, "_NS") || guessed) {
		size_t length = strlen(block->name);
		if (g_str_has_suffix(block->name, MACRO_SCOPE))
			length -= strlen(MACRO_SCOPE);
		g_string_append_len(reader->scratch, block->name, (gssize)length);
		if (opens)
			g_string_append(reader->scratch, MACRO_SCOPE);

		block->name = keep_scratch(reader);
		block->guessed = guessed;
		return true;
	}

	if (token_has(macro, "DECLS") || token_has(macro, "EXTERN") || token_has(macro, "_C_")) {
		block->macro_linked = opens;
		return true;
	}
	return false;
}

/* A macro such as Q_OBJECT needs no ";", and so ends up in front of the next declaration. This
 * passes over those, but not over one that is part of the declaration, such as LIB_EXPORT. */
static const Token *skip_lone_macros(Reader *reader, const Token *token, const Token *end)
{
	const char *owner = reader->block->owner ? reader->block->owner->leaf : NULL;

	while (token < end && token_looks_like_macro(token)) {
		bool called = token + 1 < end && token_mark(token + 1) == '(';
		const Token *after = token + 1;
		if (called)
			after = tokens_skip_group(after, end);

		/* A lone macro ends its line. NAME(...) with nothing after it is the declaration itself. */
		if (after == end && called)
			break;
		if (after != end && !after->breaks)
			break;
		if (owner && token_is(token, owner))
			break; /* the constructor of a class that is named in capitals */

		bool stands_alone = follow_bracket_macro(reader, token);
		if (after == end || after->breaks >= BREAKS_OF_BLANK_LINE)
			stands_alone = true;
		if (!stands_alone)
			stands_alone = token_among(after, " namespace template using typedef ");

		/* A macro with arguments also stands alone if a declaration can start after it. */
		if (!stands_alone && called) {
			Declarator rest;
			stands_alone = token_looks_like_macro(after) || token_is_specifier(after) ||
			               declarator_read(&rest, after, end, owner, false);
		}
		if (!stands_alone)
			break;
		token = after;
	}
	return token;
}

static Head read_head(Reader *reader)
{
	const Token *token = &g_array_index(reader->tokens, Token, 0);
	Head head = { .end = token + reader->tokens->len };
	token = skip_lone_macros(reader, token, head.end);
	head.start = token;

	for (; token < head.end; token++) {
		bool has_next = token + 1 < head.end;
		if (token_is(token, "template") && has_next && token_mark(token + 1) == '<') {
			const Token *after = tokens_skip_group(token + 1, head.end);
			bool no_parameters = after == token + 3; /* "template", "<" and ">" */
			if (no_parameters)
				head.specialization = true;
			else
				head.is_template = true;
			token = after - 1;
		} else if (token_is(token, "template")) {
			head.instantiation = true;
		} else if (token_is(token, "extern") && has_next && token[1].kind == TOKEN_STRING) {
			token++;
			head.c_linkage = token_is(token, "\"C\"");
			head.is_extern = true;
		} else if (token_is(token, "extern") && has_next && token_is(token + 1, "template")) {
			head.is_extern = true;
		} else {
			break;
		}
	}
	head.from = token;
	return head;
}

static const char *token_end(const Token *token)
{
	return token->start + token->length;
}

static Entity *add_entity(Reader *reader, EntityKind kind, const Head *head, const Declarator *name)
{
	const Block *block = reader->block;
	const Token *arguments = declarator_arguments(name);
	Entity *entity = g_new(Entity, 1);
	*entity = (Entity){
		.kind = kind,
		.scope = token_is(name->name, "::") ? "" : block->name,
		.owner = block->owner,
		.start = head->start->start,
		.specifiers = head->from->start,
		.name = name->name->start,
		.arguments = arguments ? arguments->start : NULL,
		.parameters = name->parameters ? name->parameters->start : NULL,
		.head_end = token_end(name->end - 1),
		.end = reader->lexer.at,
		.local = block->local,
		.is_template = head->is_template || block->is_template,
		.instantiation = head->instantiation,
		.c_linkage = (head->c_linkage || block->c_linkage) && !block->owner,
		.macro_linked = block->macro_linked,
		.conditional = reader->lexer.condition_count > 0,
		.has_twin = reader->lost_twins != reader->lexer.lost_twins,
	};
	declarator_append_scope(name, reader->scratch);
	entity->qualifier = keep_scratch(reader);
	declarator_append_leaf(name, reader->scratch);
	entity->leaf = keep_scratch(reader);
	g_ptr_array_add(reader->outline->entities, entity);
	return entity;
}

static void read_specifiers(Entity *entity, const Head *head, const Token *name)
{
	for (const Token *token = head->from; token < name; token++) {
		entity->is_static |= token_is(token, "static");
		entity->is_virtual |= token_is(token, "virtual");
		entity->is_friend |= token_is(token, "friend");
		entity->weak |= token_among(token, " weak __weak __weak__ WEAK ");
		entity->is_inline |= token_among(token, " inline __inline __inline__ __forceinline"
		                                        " __forceinline__ constexpr consteval ");
		entity->device |= token_among(token, " __device__ __constant__ __managed__ ");
		entity->host |= token_among(token, " __host__ __global__ ");
	}

	if (entity->is_static && !entity->owner)
		entity->local = true;

	/* A friend belongs to the namespace around its class. */
	if (entity->is_friend) {
		for (const Entity *owner = entity->owner; owner; owner = owner->owner)
			entity->scope = owner->scope;
	}
}

/* The first of `words` that is in no "<>" or "()", or NULL. */
static const Token *find_word(const Token *token, const Token *end, const char *words)
{
	while (token < end) {
		if (token_among(token, words))
			return token;

		if (token_mark(token) == '<' || token_mark(token) == '(')
			token = tokens_skip_group(token, end);
		else
			token++;
	}
	return NULL;
}

static Entity *add_function(Reader *reader, const Head *head, const Declarator *name, bool has_body)
{
	Entity *entity = add_entity(reader, ENTITY_FUNCTION, head, name);
	read_specifiers(entity, head, name->name);

	const Token *equals = tokens_find_mark(name->end, head->end, '=');
	entity->head_end = token_end(tokens_find_mark(name->end, equals, ':') - 1);
	if (find_word(name->end, equals, " override final "))
		entity->is_virtual = true;

	entity->defined = has_body || (head->instantiation && !head->is_extern);
	const Token *value = equals + 1;
	if (value < head->end) {
		if (token_is(value, "0"))
			entity->pure = true;
		else if (token_is(value, "default"))
			entity->defined = true;
		else if (token_is(value, "delete"))
			entity->is_inline = true;
	}

	if (entity->is_template || (entity->owner && entity->defined))
		entity->is_inline = true;
	return entity;
}

static void add_data(Reader *reader, const Head *head, Declarator name)
{
	const Token *first = name.name;
	bool is_extern = head->is_extern || find_word(head->from, first, " extern ");
	if (reader->block->owner && !find_word(head->from, first, " static "))
		return;

	for (;;) {
		const Token *comma = tokens_find_mark(name.end, head->end, ',');
		bool initialised = name.parameters || tokens_find_mark(name.end, comma, '=') < comma ||
		                   tokens_find_mark(name.end, comma, '{') < comma;
		name.parameters = NULL;
		name.end = name.name_end;
		Entity *entity = add_entity(reader, ENTITY_DATA, head, &name);
		read_specifiers(entity, head, first);

		/* A static member is defined in its class only if it is inline. */
		if (entity->owner)
			entity->defined = entity->is_inline;
		else
			entity->defined = initialised || !is_extern;

		entity->is_inline = entity->is_template || (entity->is_inline && !*entity->qualifier);
		while (comma < head->end && comma->kind == TOKEN_MARK)
			comma++;
		if (!declarator_read_name(&name, comma, head->end))
			return;
	}
}

/* "Limit most(10);" and "const Name Dialer::agent(prefix);" declare no function. */
static bool initialises_data(const Reader *reader, const Head *head, const Declarator *name)
{
	if (reader->block->owner || head->instantiation || head->specialization ||
	    name->end != head->end || name->end - name->parameters < 3)
		return false;
	const Token *first = name->parameters + 1;
	return name->leaf > name->name || first->kind == TOKEN_NUMBER || first->kind == TOKEN_STRING ||
	       token_among(first, " true false nullptr NULL new ") || token_mark(first) == '&' ||
	       token_mark(first) == '{' || token_mark(first) == '-';
}

/* gflags and its offspring: DEFINE_bool(verbose, ...) defines FLAGS_verbose. */
static bool read_flag(Reader *reader, const Head *head)
{
	const Token *macro = head->from;
	if (head->end - macro < 5 || token_mark(macro + 1) != '(' || token_mark(macro + 3) != ',' ||
	    !token_has(macro, "DEFINE_") || token_looks_like_macro(macro))
		return false;

	Declarator name;
	if (!declarator_read_name(&name, macro + 2, macro + 3))
		return false;

	Entity *entity = add_entity(reader, ENTITY_DATA, head, &name);
	g_string_printf(reader->scratch, "FLAGS_%s", entity->leaf);
	entity->leaf = keep_scratch(reader);
	entity->scope = MACRO_SCOPE;
	entity->defined = true;
	return true;
}

static void read_using(Reader *reader, const Head *head)
{
	const Token *first = head->from + 1;
	bool directive = first < head->end && token_is(first, "namespace");
	if (directive)
		first++;

	Declarator name;
	if (!declarator_read_name(&name, first, head->end))
		return;
	if (name.end < head->end) {
		add_entity(reader, ENTITY_ALIAS, head, &name);
		return;
	}

	declarator_append_scope(&name, reader->scratch);
	if (directive) {
		declarator_append_leaf(&name, reader->scratch);
		g_string_append(reader->scratch, "::");
	}

	const char *scope = keep_scratch(reader);
	if (!reader->block->owner && reader->outline->usings->len < OUTLINE_MAX_DEPTH)
		strings_add_once(reader->outline->usings, scope);
}

/* class-head: key { attribute | macro } [ name ] [ "final" ] [ ":" bases ] */
static bool read_class_name(Declarator *name, const Token *key, const Token *end)
{
	*name = (Declarator){ 0 };
	for (const Token *token = key + 1; token < end && token_mark(token) != ':';) {
		const Token *after = tokens_skip_attribute(token, end);
		Declarator found;
		if (after > token) {
			token = after;
		} else if (token_among(token, " final class struct ")) {
			token++;
		} else if (!declarator_read_name(&found, token, end)) {
			return false;
		} else if (found.end < end && token_mark(found.end) == '(') {
			token = tokens_skip_group(found.end, end);
			if (name->name || token == end)
				return false;
		} else {
			if (!name->name || !token_looks_like_macro(found.leaf) ||
			    token_looks_like_macro(name->leaf))
				*name = found;
			token = found.end;
		}
	}
	return true;
}

static void read_statement(Reader *reader)
{
	Head head = read_head(reader);
	Declarator name;
	if (head.from == head.end || token_among(head.from, " static_assert namespace ") ||
	    read_flag(reader, &head))
		return;
	if (token_is(head.from, "using")) {
		read_using(reader, &head);
		return;
	}

	const Token *key = find_word(head.from, head.end, " class struct union ");
	if (key && head.instantiation && read_class_name(&name, key, head.end) && name.name) {
		add_entity(reader, ENTITY_CLASS, &head, &name)->defined = !head.is_extern;
		return;
	}

	const Entity *owner = reader->block->owner;
	if (!declarator_read(&name, head.from, head.end, owner ? owner->leaf : NULL, false))
		return;

	if (find_word(head.from, name.name, " typedef ")) {
		add_entity(reader, ENTITY_ALIAS, &head, &name);
	} else if (name.parameters && !initialises_data(reader, &head, &name)) {
		Entity *function = add_function(reader, &head, &name, false);
		reader->old_style = name.end < head.end ? function : NULL;
	} else if (!key || key + 2 < name.name || token_mark(name.name - 1) == '*' ||
	           (key + 2 == name.name && !token_looks_like_macro(key + 1))) {
		/* "struct Frame last;" is data, but "struct EXPORT Frame;" only declares a class. */
		add_data(reader, &head, name);
	}
}

/* The scratch text is the new block's name. NULL if the block lies too deep, and was passed. */
static Block *enter_block(Reader *reader)
{
	const char *name = keep_scratch(reader);
	if (reader->block == reader->blocks + OUTLINE_MAX_DEPTH - 1 ||
	    strlen(name) > OUTLINE_MAX_SCOPE_BYTES) {
		lexer_skip_block(&reader->lexer);
		return NULL;
	}

	Block *inner = reader->block + 1;
	*inner = *reader->block;
	inner->name = name;
	reader->block = inner;
	return inner;
}

static void enter_namespace(Reader *reader, const Head *head, const Token *keyword)
{
	bool is_inline = keyword > head->start && token_is(keyword - 1, "inline"), named = false;
	g_string_assign(reader->scratch, reader->block->name);
	for (const Token *token = keyword + 1; token < head->end;) {
		const Token *after = tokens_skip_attribute(token, head->end);
		if (token_is(token, "inline")) {
			is_inline = true;
		} else if (after == token && token->kind == TOKEN_WORD &&
		           (!named || token_is(token - 1, "::") || is_inline)) {
			if (token_looks_like_macro(token) && token_has(token, "_"))
				g_string_append_c(reader->scratch, '*');
			else
				g_string_append_printf(reader->scratch, "%s%.*s", is_inline ? "?" : "",
				                       (int)token->length, token->start);
			g_string_append(reader->scratch, "::");
			is_inline = false;
			named = true;
		}
		token = MAX(after, token + 1);
	}

	Block *block = enter_block(reader);
	if (block && !named)
		block->local = true;
}

static void enter_class(Reader *reader, Head *head, const Token *key, const Declarator *name)
{
	head->from = key;
	Entity *entity = add_entity(reader, ENTITY_CLASS, head, name);
	entity->defined = true;
	entity->head_end = token_end(head->end - 1);
	g_string_printf(reader->scratch, "%s%s%s::", entity->scope, entity->qualifier, entity->leaf);
	Block *block = enter_block(reader);
	if (block) {
		block->owner = entity;
		block->is_template = entity->is_template;
	}
}

static void add_token(Reader *reader, Token token)
{
	if (reader->tokens->len < OUTLINE_MAX_TOKENS)
		g_array_append_val(reader->tokens, token);
}

/* What a pair of braces does to the declaration that is being gathered. */
typedef enum {
	DECLARATION_GOES_ON,
	DECLARATION_ENDS,
} BracesResult;

/* Passes over an initialiser, and leaves its two braces in the declaration. */
static BracesResult keep_braces(Reader *reader, Token open)
{
	add_token(reader, open);
	add_token(reader, lexer_skip_block(&reader->lexer));
	return DECLARATION_GOES_ON;
}

static BracesResult read_type_body(Reader *reader, Head *head, const Token *key,
                                   const Declarator *name, Token open)
{
	if (name->name && !token_is(key, "enum")) {
		enter_class(reader, head, key, name);
		return DECLARATION_ENDS;
	}

	if (name->name) {
		Entity *entity = add_entity(reader, ENTITY_ENUM, head, name);
		entity->defined = true;
	}
	lexer_skip_block(&reader->lexer);

	/* In "struct { ... } point;" a variable follows, so leave one word to stand for its type. */
	g_array_set_size(reader->tokens, key - &g_array_index(reader->tokens, Token, 0));
	add_token(reader, (Token){ .start = open.start, .length = 1, .kind = TOKEN_WORD });
	return DECLARATION_GOES_ON;
}

/* Deals with a "{" and, unless it enters it, with all up to its "}". */
static BracesResult read_block(Reader *reader, Token open)
{
	Head head = read_head(reader);
	const Token *keyword = find_word(head.from, head.end, " namespace ");
	if (keyword) {
		enter_namespace(reader, &head, keyword);
		return DECLARATION_ENDS;
	}

	/* extern "C" { */
	if (head.end - head.start >= 2 && token_is(head.end - 2, "extern")) {
		g_string_assign(reader->scratch, reader->block->name);
		Block *block = enter_block(reader);
		if (block)
			block->c_linkage = token_is(head.end - 1, "\"C\"");
		return DECLARATION_ENDS;
	}

	/* "struct Point {" opens a class, but "static struct Point origin {" initialises data. */
	Declarator name;
	const Token *key = find_word(head.from, head.end, " class struct union enum ");
	if (key) {
		bool has_type_and_name = head.end - key == 3 && !token_looks_like_macro(key + 1) &&
		                         !token_is_specifier(key + 1) && !token_is(key + 2, "final");
		bool is_data =
			has_type_and_name && key > head.from && token_among(key - 1, " static const ");
		if (!is_data && read_class_name(&name, key, head.end))
			return read_type_body(reader, &head, key, &name, open);
	}

	const Entity *owner = reader->block->owner;
	bool found = declarator_read(&name, head.from, head.end, owner ? owner->leaf : NULL, false);
	if (found) {
		const Token *last = head.end - 1;
		if (!name.parameters && token_mark(last) != ')')
			return keep_braces(reader, open); /* int count { */
		if (tokens_find_mark(name.end, head.end, '=') < head.end)
			return keep_braces(reader, open); /* auto run = []() { */

		bool after_colon = tokens_find_mark(name.end, head.end, ':') < head.end;
		if (after_colon && (last->kind == TOKEN_WORD || token_mark(last) == '>'))
			return keep_braces(reader, open); /* Point() : x { */
	}

	/* What is left is a function's body. */
	lexer_skip_block(&reader->lexer);
	if (found && name.parameters)
		add_function(reader, &head, &name, true);
	else if (reader->tokens->len == 0 && reader->old_style)
		reader->old_style->defined = true;
	reader->old_style = NULL;
	return DECLARATION_ENDS;
}

static void leave_block(Reader *reader)
{
	if (reader->block == reader->blocks)
		return;
	if (reader->block->owner)
		reader->block->owner->end = reader->lexer.at;
	reader->block--;
}

static bool ends_access_label(const Reader *reader)
{
	return reader->block->owner && reader->tokens->len > 0 &&
	       token_among(&g_array_index(reader->tokens, Token, reader->tokens->len - 1),
	                   " public protected private signals slots Q_SIGNALS Q_SLOTS ");
}

/* Returns false at the end of the text. */
static bool read_declaration(Reader *reader)
{
	g_array_set_size(reader->tokens, 0);
	reader->lost_twins = reader->lexer.lost_twins;
	for (int depth = 0, blocks = 0;;) {
		Token token = lexer_next(&reader->lexer);
		char mark = token_mark(&token);
		if (token.kind == TOKEN_END)
			return false;

		if (mark == '{' && depth > 0) {
			keep_braces(reader, token);
		} else if (mark == '{') {
			if (read_block(reader, token) == DECLARATION_ENDS)
				return true;
			blocks++;
			if (blocks == MAX_INITIALISERS)
				return true;
		} else if (mark == '}') {
			leave_block(reader);
			return true;
		} else if (mark == ';' && (depth == 0 || reader->tokens->len == OUTLINE_MAX_TOKENS)) {
			read_statement(reader);
			return true;
		} else if (mark == ':' && ends_access_label(reader)) {
			return true;
		} else {
			if (mark == '(')
				depth++;
			else if (mark == ')' && depth > 0)
				depth--;
			add_token(reader, token);
		}
	}
}

Outline *outline_read(GBytes *file)
{
	Outline *outline = g_new(Outline, 1);
	*outline = (Outline){
		.file = g_bytes_ref(file),
		.text = g_bytes_get_size(file) ? g_bytes_get_data(file, NULL) : "",
		.entities = g_ptr_array_new_with_free_func(g_free),
		.usings = g_ptr_array_new(),
		.strings = g_string_chunk_new(2048),
	};
	g_autoptr(GArray) tokens = g_array_sized_new(false, false, sizeof(Token), 128);
	g_autoptr(GString) scratch = g_string_new("");
	Reader reader = { .outline = outline, .tokens = tokens, .scratch = scratch };
	reader.block = reader.blocks;
	reader.block->name = "";
	lexer_start(&reader.lexer, outline->text, g_bytes_get_size(file));
	while (outline->entities->len < OUTLINE_MAX_ENTITIES && read_declaration(&reader))
		continue;
	return outline;
}

void outline_free(Outline *outline)
{
	g_bytes_unref(outline->file);
	g_ptr_array_unref(outline->entities);
	g_ptr_array_unref(outline->usings);
	g_string_chunk_free(outline->strings);
	g_free(outline);
}

unsigned outline_line(const Outline *outline, const char *place)
{
	unsigned line = 1;
	for (const char *at = outline->text; (at = memchr(at, '\n', place - at)); at++)
		line++;
	return line;
}

char *entity_signature(const Entity *entity)
{
	g_autoptr(GArray) tokens = tokens_between(entity->start, entity->head_end);
	const Token *first = &g_array_index(tokens, Token, 0);
	return tokens_text(first, first + tokens->len);
}

char *entity_qualified_name(const Entity *entity)
{
	GString *name = g_string_new(entity->scope);
	g_string_replace(name, MACRO_SCOPE, "", 0);
	g_string_replace(name, "?", "", 0);
	g_string_append(g_string_append(name, entity->qualifier), entity->leaf);
	return g_string_free(name, false);
}

char *entity_symbol(const Entity *entity)
{
	g_autofree char *qualified = entity_qualified_name(entity);
	if (!entity->parameters)
		return g_steal_pointer(&qualified);

	int length = (int)(entity->head_end - entity->parameters);
	return g_strdup_printf("%s%.*s", qualified, length, entity->parameters);
}
