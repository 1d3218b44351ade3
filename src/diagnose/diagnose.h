/* From a build log's bytes to its root causes. Safe to call from several threads. */
#pragma once

#include "finding/report.h"

typedef struct UserRules UserRules;

/* A team's own rules: pattern, title and advice. The file's patterns for secrets are masked from
 * then on, in the whole process. */
UserRules *user_rules_load(const char *path, GError **error);
void user_rules_free(UserRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UserRules, user_rules_free)

typedef struct {
	const char *encoding; /* NULL: detect it */
	/* The CI's word, or STATUS_UNKNOWN. It overrides the log's, but a log that ends in the build
	 * tool's own word of failure has failed. */
	Status status;
	const UserRules *rules; /* or NULL */
} DiagnoseOptions;

/* Reads to the end, through any compression, in flat memory. */
Report *diagnose_descriptor(int descriptor, const DiagnoseOptions *options, GError **error);
Report *diagnose_bytes(const void *bytes, size_t length, const DiagnoseOptions *options,
                       GError **error);

/* A quick look at the end of a log that is said to have passed. If this is false, the log is not
 * worth reading for a lost exit status. It parses nothing, and sees only plain ASCII text. */
bool diagnose_may_end_in_failure(const GString *end);
