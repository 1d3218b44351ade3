/* Tells the line breaks that a tool printed from those that someone put in later. */
#pragma once

#include "log/reader.h"

/* How many lines on each side of a break are looked at, and the most pieces of one line. */
#define WRAP_CONTEXT_LINES 10
#define WRAP_MAX_PIECES 64

typedef struct {
	LogLine line; /* its text lives in `copy` */
	GString *copy;
	long columns, indent, first_word, last_word;
	unsigned tested, matched; /* a bit for each pattern of wraps.c */
} Piece;

/* Copies `line`, or appends it to a piece that it is known to continue. */
Piece *piece_new(const LogLine *line);
void piece_append(Piece *piece, const LogLine *line);
void piece_free(Piece *piece);

/* How many of `pieces`, from `first` on, were one line. If several, sets `joined` to that line.
 * 0 if the answer needs more lines, which it never does when `is_all` is true. */
guint wraps_join(const GPtrArray *pieces, guint first, bool is_all, GString *joined);
