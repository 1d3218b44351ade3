#pragma once

#include "finding/report.h"

/* Carries what a proof found over to `report`, which was read from a CI log of the same commit.
 * The proof built somewhere else, so it speaks only for the causes that it met there too; the
 * verdict is proven only if that is all of them. Takes over `proof`. `place` names where it ran. */
void prove_reconcile(Report *report, Report *proof, const char *place);

/* Call this first if the log is the output of `command`, and the proof was made in the build tree
 * `folder`. If the command names another tree, the proof shows nothing about it. Otherwise it
 * counts as one for the log's system, where the log may only have misjudged a cross build. */
void prove_match_command(const Report *report, Report *proof, char **command, const char *folder);
