/* Tokens of C, C++ and CUDA text that has not been preprocessed. */
#pragma once

#include "base/base.h"

typedef enum {
	TOKEN_END,
	TOKEN_WORD,
	TOKEN_NUMBER,
	TOKEN_STRING,    /* or a character */
	TOKEN_MARK,      /* one character, "::", "->" or "..." */
	TOKEN_DIRECTIVE, /* from '#' to the end of its last line */
} TokenKind;

typedef struct {
	const char *start;
	unsigned length;
	TokenKind kind;
	unsigned breaks; /* line breaks between the token before and this one, comments' apart */
} Token;

#define LEXER_MAX_CONDITIONS 64

/* It reads each branch of an #if, but for "#if 0" and for an #else that would finish the same
 * declaration or open the same brace a second time. */
typedef struct {
	const char *start, *at, *end;
	bool verbatim;         /* yield directives, and all branches */
	unsigned lost_twins;   /* how many #else branches were left out */
	int braces;            /* open now */
	const char *last;      /* the last token */
	bool inside_statement; /* ... which was none of ; { } */
	unsigned condition_count;
	struct {
		int braces;
		const char *last;
	} conditions[LEXER_MAX_CONDITIONS];
} Lexer;

/* A NUL must follow the text. */
void lexer_start(Lexer *lexer, const char *text, size_t length);
Token lexer_next(Lexer *lexer);
/* After a "{": passes quickly over all up to its "}", and returns that. */
Token lexer_skip_block(Lexer *lexer);

/* An array of the Tokens that start in [from, to), and then a TOKEN_END that is not counted. */
GArray *tokens_between(const char *from, const char *to);
/* Whether one of those tokens is `word`. */
bool tokens_have_word(const char *from, const char *to, const char *word);
/* Each directive of a file, in any branch, as a new string on one line: "define A b". */
GPtrArray *source_directives(GBytes *file);
/* What such a directive includes; NULL if it is no #include or #import. */
char *directive_header(const char *directive);

/* Where a directive's text goes on after its "#"; "" for any other token. */
const char *directive_word(const Token *token);

static inline bool token_is(const Token *token, const char *text)
{
	return token->length == strlen(text) && memcmp(token->start, text, token->length) == 0;
}

static inline char token_mark(const Token *token)
{
	return token->kind == TOKEN_MARK && token->length == 1 ? *token->start : '\0';
}

/* `words` has a space before and after each. */
bool token_among(const Token *token, const char *words);
bool tokens_equal(const Token *a, const Token *b);
/* Capitals, digits and underscores, as macros are written. */
bool token_looks_like_macro(const Token *token);
char *token_text(const Token *token);

/* From one of ( [ { < to the token after its partner, or to `end` if it has none. */
const Token *tokens_skip_group(const Token *open, const Token *end);
/* The first `mark` that is in no brackets, or `end`. */
const Token *tokens_find_mark(const Token *from, const Token *end, char mark);
/* On one line, with a space where the text has a gap. */
char *tokens_text(const Token *from, const Token *end);
