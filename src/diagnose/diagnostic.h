/* One message of a tool, taken apart, and the command that printed it. */
#pragma once

#include "diagnose/rules.h"

/* One command that failed, or one project of MSBuild. */
typedef struct {
	const char *target;
	Diagnostic *failure;    /* the build tool's word that it failed, or NULL */
	GPtrArray *diagnostics; /* with `failure` among them */
	bool delimited;         /* the log shows where its output starts and ends */
	int64_t last_line;      /* of that output */
} Step;

struct Diagnostic {
	const Rule *rule; /* the most specific one that matched */
	const Rule *team_rule;
	Role role;
	Kind kind;

	/* A pattern's named groups fill these. Each may be NULL or 0. */
	const char *tool, *code, *message, *file, *subject, *target;
	const char *symbol, *mangled, *object, *library, *function;
	const char *name;   /* the identifier or setting that the message is about */
	const char *output; /* what the failed command was to make */
	unsigned line, column;

	const char *text;     /* the whole line */
	const char *source;   /* the line of code that the compiler quotes */
	const char *unit;     /* the name of the source file that was being compiled */
	const char *includer; /* if `file` is not the project's: its own file that leads there */
	unsigned includer_line;
	int64_t log_line;
	unsigned order;    /* among all the diagnostics; a paste has many on one line */
	int transcript_at; /* or -1 */
	unsigned indent;
	unsigned link; /* the same number for the messages of one run of a linker */
	unsigned test; /* the number of the test of CTest that printed it, or 0 */
	bool flagged;  /* by the CI */
	bool certain;  /* nothing that follows can excuse it */
	bool excused;  /* the build seemed to carry on after it */
	bool dropped;
	Step *step;
	GSList *notes; /* of ToolNote, which the report owns */
};

/* The bits that diagnostic_capture() needs for the groups of `pattern`. */
unsigned diagnostic_fields_captured(const char *pattern);
void diagnostic_capture(Diagnostic *draft, const GMatchInfo *match, unsigned fields,
                        GStringChunk *pool);

/* A copy whose strings are in `pool`. Adds their size to `bytes`. */
Diagnostic *diagnostic_copy(const Diagnostic *draft, GStringChunk *pool, size_t *bytes);
void diagnostic_free(Diagnostic *diagnostic);

/* Replaces each {field} of a title or an advice. A part in [brackets] is left out when a field in
 * it has no value; elsewhere such a field makes the result NULL. */
char *diagnostic_fill(const Diagnostic *diagnostic, const char *template);
