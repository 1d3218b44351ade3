/* Lines to diagnostics. The scan sees only the lines around the rules' words, each once and in
 * order, and remembers what the tools' multi-line messages need. */
#pragma once

#include "diagnose/diagnostic.h"
#include "diagnose/transcript.h"
#include "log/reader.h"

/* The lines that are read above and below each match. */
#define SCAN_CONTEXT_LINES 40

/* What the lines above said about the next diagnostic. Each is empty when they said nothing. */
typedef struct {
	GString *object, *function; /* GNU ld's "a.o: in function `f':" */
	GString *skipped_library;   /* its "skipping incompatible" */
	GString *unit;              /* the source file that is being compiled */
	GString *origin;            /* the user's "file:line:column" that instantiated a template */
	GString *includer;          /* the user's innermost "file:line" in the stack of includes */
	GString *linking;           /* the output of the last "Linking" line */
	GString *test;              /* the running test case */
	guint test_start;           /* its first diagnostic */
	GString *download;          /* the address that CMake is fetching */
	GString *previous;          /* the line above */
	GQueue objects;             /* of char *: from the last "Building" lines */
} LinesAbove;

/* A message of CMake whose indented body is still being read. */
typedef struct {
	bool open;
	bool flat; /* its body is not indented */
	bool in_call_stack;
	unsigned indent;
	Diagnostic *error; /* NULL for a warning */
	GString *body;
} CMakeMessage;

/* What the log says of how the build ended. `doubted` is for a line after a success that is not
 * known to be harmless. */
typedef struct {
	int64_t failed, succeeded, doubted, cancelled; /* the last line that said so, or 0 */
	bool job_failed;
} LogEnding;

struct Scan {
	Report *report; /* takes the facts and the notes */
	const UserRules *team_rules;
	RuleSearch *search;

	GStringChunk *strings;
	size_t string_bytes;
	GPtrArray *diagnostics; /* owns them all */
	Transcript transcript;

	/* The line in hand. */
	LogLine line;
	GString *text; /* without its indentation and project, in plain quotes and colons */
	unsigned indent;
	const char *project;    /* from MSBuild's suffix */
	GStringChunk *captures; /* emptied for each line */
	int64_t read_until;     /* the lines up to this one are wanted */

	LinesAbove above;
	CMakeMessage cmake;
	Diagnostic *last; /* the last fault or suspect, which the next lines may add to */
	bool in_tests;  /* CTest is running, so what looks like a compiler's error is a test's output */
	bool repeating; /* in a summary that says the errors again */
	GHashTable *said; /* the diagnostics' texts */

	ToolNote *last_note;    /* of `last`; a fix-it on the next lines belongs to it */
	bool fix_its_are_stray; /* the note above them was left out */
	unsigned note_count;

	GPtrArray *steps;
	GPtrArray *pending; /* diagnostics that have no step yet */
	Step *open_step;    /* Ninja's, whose output follows its "FAILED:" */
	Step *last_step;
	GHashTable *projects; /* MSBuild's project or lane to its Step */
	GHashTable *lanes;    /* a lane's number to its project */
	unsigned links;       /* how many runs of a linker have ended */
	bool in_probe;        /* the last failure was that of a feature check */
	bool starts_in_probe; /* the log opens with a feature check's error, so that is reported */

	LogEnding ending;
	guint job_start; /* the first diagnostic of this log of a zip */
	bool earlier_job_failed;
};

Scan *scan_new(Report *report, const UserRules *team_rules);
void scan_free(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)

void scan_line(Scan *scan, const LogLine *line);
/* Asks for the lines below line `number`. */
void scan_read_on(Scan *scan, int64_t number);
/* Lines were skipped, so what the last ones said no longer holds. */
void scan_gap(Scan *scan);
void scan_finish(Scan *scan);
/* Adds a failure after the end, which no line stated. */
void scan_blame(Scan *scan, const Diagnostic *draft);
/* Whether it holds as many diagnostics as it may. */
bool scan_is_full(const Scan *scan);

/* For the readers. */
const char *scan_keep(Scan *scan, const char *text);
/* Frees `text`, and gives a copy that lasts while the line is in hand. NULL stays NULL. */
const char *scan_hold(Scan *scan, char *text);
/* Applies the first rule of `family` that matches `text`. */
bool scan_refine(Scan *scan, Diagnostic *draft, const char *family, const char *text);
/* Stores a draft as its role demands. Gives the lasting copy, or NULL if none is needed. */
Diagnostic *scan_add(Scan *scan, const Diagnostic *draft);
/* `last`, if it stands at most `lines` above. */
Diagnostic *scan_recent(const Scan *scan, int lines);
