/* A C or C++ file as tokens, each with its line, the braces around it and the #if lines above it.
 * All branches of an #if are there, and a directive is one token. */
#pragma once

#include "symbols/source_outline.h"

typedef enum {
	BLOCK_NAMESPACE,
	BLOCK_LINKAGE, /* extern "C" */
	BLOCK_CLASS,
	BLOCK_ENUM,
	BLOCK_BODY, /* of a function, a statement or an initialiser */
} BlockKind;

/* A pair of braces. They belong to the block around them. */
typedef struct CodeBlock {
	BlockKind kind;
	const struct CodeBlock *outer;
	const Token *head; /* where its declaration or statement starts */
	const Token *open, *close;
	char *name; /* with "::" after it; "" if names inside need none */
} CodeBlock;

/* One branch of an #if. A header's guard is none. */
typedef struct Branch {
	const struct Branch *outer;
	char *condition; /* as an #if takes it: "defined(A)", "!defined(A)", "B > 2" */
} Branch;

typedef struct {
	const char *path;
	const Outline *outline;
	const Token *tokens, *end; /* a TOKEN_END stands before the first, and at `end` */
	const Token *guard;        /* the #define of its guard, or NULL */

	GArray *storage, *places;
	GPtrArray *blocks, *branches;
} CodeFile;

/* `path` and `outline` must outlive it. */
CodeFile *code_file_new(const char *path, const Outline *outline);
void code_file_free(CodeFile *file);

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FOR_TOKENS(name, from, to) for (const Token *name = (from); (name) < (to); (name)++)

unsigned code_line(const CodeFile *file, const Token *token);
/* The innermost ones; NULL for none. */
const CodeBlock *code_block(const CodeFile *file, const Token *token);
const Branch *code_branch(const CodeFile *file, const Token *token);
/* The outermost braces of the function's body that holds the token; NULL outside one. */
const CodeBlock *code_body(const CodeFile *file, const Token *token);
/* The function whose declaration or body holds the token; NULL if the outline has none. */
const Entity *code_function(const CodeFile *file, const Token *token);
/* The end of the function that holds the token, or else of its declaration. */
const Token *code_end_of_definition(const CodeFile *file, const Token *token);
/* The namespaces and classes in which names are looked up there, as new text: "net::Conn::". */
char *code_scope(const CodeFile *file, const Token *token);

/* The token that holds `place`, or else the next one. */
const Token *code_token_at(const CodeFile *file, const char *place);
/* The first token that starts on that line or later. */
const Token *code_token_on_line(const CodeFile *file, unsigned line);

/* The first token of the name that ends in `leaf`, such as "a::B<T>::leaf". */
const Token *code_name_start(const Token *leaf);
/* The first token of the statement or declaration; no directive. */
const Token *code_statement_start(const Token *token);
/* The ";" that ends it, or NULL. */
const Token *code_statement_end(const Token *token);
/* The "(" of the innermost parentheses around the token, in its statement; or NULL. */
const Token *code_open_parenthesis(const Token *token);
/* Whether it follows "." or "->". */
bool code_is_member_access(const Token *token);
/* Whether it follows neither those nor "::". */
bool code_is_bare_name(const Token *token);
/* How many arguments or parameters stand between `open` and its partner. */
int code_count_arguments(const CodeFile *file, const Token *open);

/* Whether the function that `declared` names can be called with that many arguments. */
bool code_call_takes(const CodeFile *file, const Token *declared, int arguments);

bool code_has_word(const CodeFile *file, const char *word, size_t length);
/* Whether the file has a name that the header declares. */
bool code_uses_header(const CodeFile *file, const CodeFile *header);

/* Whether `inner` or a branch around it has that condition. */
bool branch_has(const Branch *inner, const char *condition);
/* Whether all that `outer` asks for holds in `inner`. */
bool branch_implies(const Branch *inner, const Branch *outer);
/* The line, with its end, that opens a block for all `conditions` (of char *). */
char *branch_directive(const GPtrArray *conditions);

/* What an #include names, with its quotes or brackets, as new text; NULL for any other token. */
char *code_included(const Token *token);
