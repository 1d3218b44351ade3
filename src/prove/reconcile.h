#pragma once

#include "finding/report.h"

/* Carries what a proof found over to `report`, which was read from a CI log of the same commit.
 * The proof built somewhere else, so it speaks only for the causes that it met there too; the
 * verdict is proven only if that is all of them. Takes over `proof`. `place` names where it ran. */
void prove_reconcile(Report *report, Report *proof, const char *place);

/* Call this first if the log and the proof come from one build folder. Where the log may only have
 * misjudged a cross build, the proof then counts as one for the log's system. */
void prove_excuse_cross_build(const Report *report, Report *proof);
