/* Proves a commit that someone else wrote: checks it out in a workspace that stays warm, and
 * configures it and runs `buildlens fix --in-place` on it, both in a sandbox. */
#pragma once

#include "finding/report.h"
#include "prove/build/steps.h"

/* The lists end with NULL, and may be NULL. */
typedef struct {
	const char *program;    /* buildlens itself */
	const char *repository; /* an address or an absolute path */
	const char *mirror;     /* is read in its place if it has the commit; or NULL */
	const char *commit;
	int pull;
	const char *source_dir; /* or NULL */
	bool submodules;
	const char *workspace;
	char **configure, **targets, **reference, **also, **wrappers;
	const char *first_patch;
	char **environment; /* NAME=VALUE, or NAME for our own value */
	char **read_paths, **hidden;
	bool network;
	bool unsandboxed;                 /* run even where no sandbox is to be had */
	int seconds;                      /* for all of it */
	int64_t memory_bytes, disk_bytes; /* 0 for the default limit */
	GCancellable *cancellable;
	void (*on_step)(ProofStep step, void *data);
	void *data;
} CommitProof;

Report *prove_commit(const CommitProof *proof, GError **error);

/* How each message about a limit on time begins. */
#define TIME_LIMIT_WORDS "the time limit"

/* Where `prove --steps` finds this on its standard input, it stops when that input ends. A launcher
 * that passes no input on gives it an end at once, which must stop nothing. */
#define STOP_WITH_INPUT "buildlens: stop when this input ends\n"
