/* The reader of unified diffs. It skips what it does not understand. */
#pragma once

#include "base/base.h"

/* From one "@@" line to the next. */
typedef struct {
	guint64 old_line, new_line; /* where it says that it starts, before and after */
	GString *old, *new; /* whole lines, those of the context too, with their own line ends */
	bool is_whole;      /* it has the lines that its header counts */
} DiffHunk;

typedef enum {
	DIFF_EDITS,
	DIFF_CREATES,
	DIFF_DELETES,
	DIFF_RENAMES,
	DIFF_COPIES,
} DiffAction;

typedef struct {
	DiffAction action;
	char *path;               /* without its first folder, git's "b/" */
	char *spelled;            /* with it, for a diff that has no such folders */
	char *origin;             /* what is renamed or copied */
	const char *other_change; /* what it does that is no change of text: "changes a binary file" */
	bool has_crlf;            /* its header ends in CRLF, so the diff itself was saved that way */
	GPtrArray *hunks;         /* of DiffHunk */
} DiffFile;

/* One run of changed lines. */
typedef struct {
	char *file;
	unsigned old_line, new_line; /* of its first line, before and after */
	GString *removed, *added;    /* whole lines, with their own line ends */
	unsigned removed_count;
} DiffChange;

/* An array of DiffFile, for applying the patch. */
GPtrArray *diff_files(const char *patch);

/* An array of DiffChange, for showing it. */
GPtrArray *diff_changes(const char *patch);
