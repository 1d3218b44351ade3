/* Works out which build command (a step) printed each error, and for which target. */
#pragma once

#include "diagnose/scan.h"

/* An error is excused when the build carries on after it. This says whether a later failure may
 * still claim it. */
typedef enum {
	EXCUSE_FOR_NOW,     /* yes, if nothing else explains that failure */
	EXCUSE_BUT_SOURCES, /* only a source file's error: its parallel job may not have ended yet */
	EXCUSE_FOR_GOOD,    /* no */
} Excuse;

void step_free(Step *step);

/* Adds an error to its step or, if the log has not named that yet, to the waiting errors. */
void steps_place(Scan *scan, Diagnostic *diagnostic);
/* Makes a step of a failure and the errors that explain it. */
void steps_close(Scan *scan, Diagnostic *failure);
/* Notes that the build carried on after the errors that are waiting. */
void steps_excuse(Scan *scan, Excuse excuse);
/* A linker has exited: gives its waiting messages, and `draft`, the same new link number. */
void steps_end_link(Scan *scan, Diagnostic *draft);

/* Whether the failure is that of a feature check, whose output the log merely shows. */
bool steps_ends_probe(Scan *scan, const Diagnostic *failure);
/* Whether the line is the command that Ninja repeats under "FAILED:". If so, reads the
 * compiler's settings or the link's target from it. */
bool steps_take_command(Scan *scan);

/* Links that run together mix their lines. This gives each message about a target's own object to
 * that target's link, if it failed too. */
void steps_untangle_links(Scan *scan);

/* Settles the errors that still wait at the end of a log. */
void steps_finish(Scan *scan);
