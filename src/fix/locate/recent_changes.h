/* The uncommitted change and the recent commits, from the newest to the oldest. */
#pragma once

#include "git/changes.h"
#include "git/tree.h"
#include "symbols/source_outline.h"

#define RENAMES_MAX_COMMITS 30

typedef struct {
	const SourceTree *tree;
	ChangeWalk *walk;
	guint steps;
	int64_t bytes_left;
} RecentChanges;

/* A tree without a repository has none. */
RecentChanges recent_changes_open(const SourceTree *tree);
void recent_changes_clear(RecentChanges *changes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecentChanges, recent_changes_clear)

/* Steps to the next older change, and gives its paths; NULL at the end. */
const GPtrArray *recent_changes_next(RecentChanges *changes);
/* NULL for a file that was not there before this change. */
GBytes *recent_changes_read_before(RecentChanges *changes, const char *path);
/* For a sentence, as new text: "the uncommitted change" or "commit 9f3c2ab". */
char *recent_changes_name(const RecentChanges *changes);

/* A C or C++ file as it was before one change. It is empty if that change added it. */
typedef struct {
	Outline *outline;
	char *change;
} EarlierText;

/* A new array of EarlierText for the last few changes of the file, newest first. */
GPtrArray *earlier_texts(const SourceTree *tree, const char *path);
bool earlier_text_has_word(const EarlierText *text, const char *word);
