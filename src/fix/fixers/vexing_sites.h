/* Finds statements that read like the definition of an object, and may declare a function. */
#pragma once

#include "symbols/source_index.h"

typedef struct {
	char *name;                    /* of the object */
	const char *start, *end;       /* of the statement */
	const char *open, *close;      /* the parentheses after the name */
	const char *first, *first_end; /* the first argument; NULL in "T x();" */
	unsigned line, last_line;
	GArray *uses;        /* of unsigned: the later lines of its block that have the name */
	bool used_as_object; /* x.member, x[i] */
	bool called;         /* x(...) */
	bool in_function;
	bool of_builtin; /* its own type is int or the like */
	bool of_types;   /* each argument surely starts with a type, and not with a function */
	bool by_msvc;    /* only MSVC takes it for a function: an argument holds "a::b" or a macro */
} VexingSite;

/* The VexingSites of a file, in its order. */
GPtrArray *vexing_sites_find(SourceIndex *index, const Outline *outline);
