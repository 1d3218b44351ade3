#pragma once

#include "base/process.h"
#include "finding/report.h"
#include "prove/build/steps.h"

/* Runs a buildlens command that prints a report as JSON, perhaps behind a sandbox or a launcher. If
 * it prints none, its last complaint is the error. */
Report *report_from_child(const char *const *argv, const ProcessOptions *options, GError **error);

/* Likewise, for a command that announces its steps. `on_step` gets `options->data`, and may move
 * `options->deadline`. */
Report *report_from_steps(const char *const *argv, ProcessOptions *options,
                          void (*on_step)(ProofStep step, void *data), GError **error);

/* The last line of what a program printed, cut to fit a message. */
char *child_last_words(GString *output);
