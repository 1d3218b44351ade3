/* The log of a job that a hook told of. */
#pragma once

#include "daemon/routes/hooks.h"

typedef struct {
	LogWriter *writer;    /* NULL if the build gets no log */
	GString *start, *end; /* what was read of its two ends, whether or not it is kept */
	char *why_missing;    /* for a failed job */
} HookLog;

HookLog hook_log_new(void);
void hook_log_clear(HookLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HookLog, hook_log_clear)

/* From each of these, false means "try again later". */

/* For a failed job. When another try is of no use, the build is recorded without its log. */
bool hook_log_obtain(TaskRun *run, const Hook *hook, HookLog *log, GError **error);

/* For a job that the CI does not call failed. The log is kept only if its end says otherwise. */
bool hook_log_check(TaskRun *run, Hook *hook, HookLog *log, GError **error);

/* Call after an API call for a detail has ended in `failure`, which this takes. True means that
 * the task goes on without that detail. */
bool hook_do_without(TaskRun *run, const Api *api, GError *failure, GError **error);
