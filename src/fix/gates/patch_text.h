/* What a patch's text shows, and the model does not. */
#pragma once

#include "fix/fix.h"

/* If the patch only silences the failure, why that is no cure, in the report's pool; else NULL. */
const char *patch_text_silences(Report *report, const Cause *cause, const char *patch);

/* Puts a warning before the fix's evidence for each edited file that says it is generated. */
void patch_text_warn_of_generated_files(const ProjectView *view, Report *report,
                                        Candidate *candidate);
