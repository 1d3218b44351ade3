/* The lines around the diagnostics, kept for the excerpts. Others are forgotten as they age. */
#pragma once

#include "base/base.h"

typedef struct {
	int64_t number;
	bool routine; /* progress, a command line or the like */
	bool known;   /* a rule has said what it means */
	char text[];
} TranscriptLine;

typedef struct {
	GPtrArray *lines; /* of TranscriptLine */
	guint kept;       /* the lines before this index stay */
} Transcript;

void transcript_init(Transcript *transcript);
void transcript_add(Transcript *transcript, int64_t number, const char *text);
TranscriptLine *transcript_last(const Transcript *transcript);

/* Keeps the last line with its surroundings, and gives its index: -1 once too many are kept. */
int transcript_keep(Transcript *transcript);

/* Lines `first` to `last`, as far as they exist, without their common indentation. */
char *transcript_quote(const Transcript *transcript, int first, int last);
