/* What a failed step said, where no rule knows its tool. */
#pragma once

#include "diagnose/group.h"
#include "diagnose/scan.h"

/* Gives each fault that is only a build tool's word of failure the step's own words as its lead. */
void own_words_lead_faults(Scan *scan, const GPtrArray *faults);

/* Whether a plain line that no rule knows may follow a success. */
bool own_words_are_harmless(Scan *scan, const char *text);

/* Whether the log stops with an error that no build tool or CI has had the time to confirm. */
bool own_words_end_in_error(Scan *scan);
