/* Who declares this name, and can the code that uses it see that? */
#pragma once

#include "fix/code/repair.h"

typedef enum {
	DECLARES_FUNCTION,
	DECLARES_CLASS, /* or an enumeration, with its body */
	DECLARES_ALIAS,
	DECLARES_VALUE,
	DECLARES_MACRO,
} DeclarationKind;

typedef struct {
	DeclarationKind kind;
	const CodeFile *file;
	const Token *token;   /* its name, or the #define */
	const Entity *entity; /* NULL for what no outline has */
	char *qualified;
} Declaration;

/* These give new arrays of Declaration: of what stands outside classes and functions. */
GPtrArray *declaration_list_new(void);
GPtrArray *declarations_find(Repair *repair, const char *name);
void declarations_add_from(GPtrArray *declarations, const CodeFile *file, const char *name);

/* Adds the types and enumerators of that name in the classes that the code around `use` names. */
void declarations_add_nested(GPtrArray *declarations, Repair *repair, const CodeFile *user,
                             const Token *use);

/* "a::B::" for "a::B<T>::leaf", with a namespace alias replaced; new text. */
char *lookup_written_qualifier(const CodeFile *file, const Token *leaf);
/* Whether `written`, a name with its qualifier, means `qualified` at the token `use`. */
bool lookup_finds(const CodeFile *file, const Token *use, const char *written,
                  const char *qualified);
/* The declaration of a variable or parameter of the function around `use`; or NULL. */
const Token *lookup_local(const CodeFile *file, const Token *use);

/* A member of a class, or of one of its bases. */
typedef struct {
	const CodeFile *file;
	const Token *token;
	bool of_template_base; /* the way to it leads through a base with template arguments */
} Member;

/* The body of a class that `user` sees, by the last part of its name; NULL if there is none. */
const CodeBlock *lookup_class(Repair *repair, const CodeFile *user, const char *name,
                              const CodeFile **file);
/* A new array of its Members, its own first; empty for a class that is not found. */
GArray *lookup_members(Repair *repair, const CodeFile *user, const char *class);
const Member *members_find(const GArray *members, const char *name);
/* Whether a token in a class's list of bases is the last part of a name. */
bool token_names_base(const Token *token);
/* Whether the token is the name that a member's declaration in `class` declares. */
bool token_declares_member(const CodeFile *file, const CodeBlock *class, const Token *token);
