/* Where a new #include goes in its file. */
#pragma once

#include "fix/code/code_file.h"
#include "fix/code_edit.h"

/* On how many systems and configurations a header is there. */
typedef enum {
	HEADER_EVERYWHERE,
	HEADER_POSIX,
	HEADER_SOME_UNIX,
	HEADER_OPTIONAL, /* it may need what only the #if around its use promises */
} Availability;

typedef struct {
	const CodeFile *file;
	char *spelled;
	const char *path; /* NULL for a header from outside */
	Availability availability;
	const Token *first_use;
	GPtrArray *conditions; /* of const char *: those that hold at every use, outermost first */
	const char *place;     /* in the file's text, if it has to go there; else NULL */
} WantedInclude;

void include_place(CodeEdit *edit, const WantedInclude *wanted);
/* The same for a header that all of the file may need. `spelled` has its quotes or brackets. */
void include_add(CodeEdit *edit, const char *path, const Outline *outline, const char *spelled);

/* Without the quotes or brackets, as new text. */
char *include_name(const char *spelled);
/* For the order in which most files have their includes. */
int include_compare(const char *left, const char *right);

/* The #include of `header`, in quotes or brackets, that serves `use`; or NULL. */
const Token *include_find(const CodeFile *file, const Token *use, const char *header);
