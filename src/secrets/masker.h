/* Masks the secrets in a log's lines, those that run over several lines too. Each line that goes
 * in comes out, in order and with its number. */
#pragma once

#include "log/rejoin.h"

typedef struct LogMasker LogMasker;

LogMasker *log_masker_new(LogLineTaker take, void *data);
void log_masker_free(LogMasker *masker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogMasker, log_masker_free)

/* A LogLineTaker, with a LogMasker as its data. A line is held until the next one has come. */
void log_masker_add(const LogLine *line, void *masker);
/* At the end, and where lines are left out. */
void log_masker_flush(LogMasker *masker);

/* Whether it has changed any line that it has passed on. */
bool log_masker_has_masked(const LogMasker *masker);
