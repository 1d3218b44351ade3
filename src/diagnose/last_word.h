/* Whether a log ends in a build tool's own word of failure. Its sender may call it passed all the
 * same, since `ninja | tee log` has the exit status of tee:
 *
 *     ninja: build stopped: subcommand failed.       the word of failure
 *     real    0m3.2s                                 says nothing
 *     Post job cleanup.                              the CI's own ending; the rest does not count
 *
 * Any other line after the word of failure shows that the job carried on, as after `ninja || true`
 * or with a second try. */
#pragma once

#include "diagnose/scan.h"

typedef struct {
	int64_t line; /* of the word of failure that the log has ended in so far, or 0 */
	bool settled; /* the CI's own ending followed it */
} LastWord;

/* scan_line, for a log whose last word is wanted. */
void last_word_scan_line(LastWord *word, Scan *scan, const LogLine *line);
