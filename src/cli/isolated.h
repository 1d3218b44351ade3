/* For the commands that work in a build tree: their shared options, isolation and signals. */
#pragma once

#include "cli/cli.h"
#include "prove/isolate/isolation.h"

/* -C, --config, --isolation, --in-place, --timeout, --jobs and --wrapper. Start from { 0 }. */
typedef struct {
	char *folder, *configuration, *isolation;
	char **wrappers;
	gboolean in_place;
	double timeout;
	int jobs;
	GOptionEntry entries[8];
} BuildFlags;

/* The entries for cli_parse, which fill `flags`. */
const GOptionEntry *build_flags_entries(BuildFlags *flags);
/* Refuses values that make no sense, and gives the isolation that is asked for. */
bool build_flags_check(const BuildFlags *flags, Isolation *isolation, GError **error);
void build_flags_clear(BuildFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BuildFlags, build_flags_clear)

/* A command's work. It prints its result and returns the exit status. To have edits written to the
 * user's sources afterwards, it sets `*to_apply` to a new reference to the edited tree. */
typedef int (*IsolatedWork)(Builder *builder, void *data, SourceTree **to_apply, GError **error);

/* Runs `work` where it cannot change the user's trees, and returns the exit status. For that the
 * program may start again inside a sandbox, with the same `argv` (as Command.run got it): print
 * nothing, and leave standard input alone, before this call. */
int cli_run_isolated(const BuildFlags *flags, char **argv, IsolatedWork work, void *data,
                     GError **error);
