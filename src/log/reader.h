/* A log's clean lines, with their original numbers, in flat memory.
 *
 * The reader undoes compression (a zip of logs too), encodings, colours and the stamps that
 * CI services put in front of each line. The logs of a zip are numbered as one. */
#pragma once

#include "base/base.h"

/* A longer line comes in pieces, which share its number. */
#define LOG_MAX_LINE_BYTES (1 << 20)

typedef struct {
	const char *text;  /* UTF-8 with no control character but tabs; lasts until the next call */
	const char *whole; /* the same with its stamps and prefixes */
	size_t length;
	int64_t number;   /* from 1 */
	unsigned lane;    /* the N of MSBuild's "N>", or 0 */
	unsigned margin;  /* the columns which that prefix took */
	unsigned test;    /* the N of the "N:" of ctest -V, or 0 */
	unsigned stream;  /* which of GitLab's outputs it is from, or 0 */
	bool continues;   /* GitLab says that it is the rest of that output's last line */
	bool flagged;     /* the CI marked the line as an error */
	bool overwritten; /* a carriage return ended it: more text of the same number follows */
} LogLine;

typedef struct LogReader LogReader;

/* A NULL `encoding` is detected. The descriptor or the bytes must outlast the reader. */
LogReader *log_reader_open_descriptor(int descriptor, const char *encoding, GError **error);
LogReader *log_reader_open_bytes(const void *bytes, size_t length, const char *encoding,
                                 GError **error);
void log_reader_free(LogReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogReader, log_reader_free)

/* False at the end, and when reading fails, which sets `error`. */
bool log_reader_next(LogReader *reader, LogLine *line, GError **error);

/* Gives the offset of a byte of the first match in raw text, or -1. */
typedef ssize_t (*LogFinder)(const char *text, size_t length, void *data);

/* Moves on to `before` lines above the next match, or above the end. Never moves back. */
bool log_reader_skip_to_match(LogReader *reader, LogFinder find, void *data, unsigned before,
                              GError **error);

/* Why the compressed data ended early, if it did. What came before was read. */
const char *log_reader_damage(const LogReader *reader);
