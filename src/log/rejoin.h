/* Restores the line breaks that the tools printed: joins what a console, an editor or GitLab
 * broke, and parts what a paste ran together. */
#pragma once

#include "log/reader.h"

typedef struct LogRejoiner LogRejoiner;
typedef void (*LogLineTaker)(const LogLine *line, void *data);

LogRejoiner *log_rejoiner_new(LogLineTaker take, void *data);
void log_rejoiner_free(LogRejoiner *rejoiner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogRejoiner, log_rejoiner_free)

/* A line may be held back until the next ones show whether they continue it. */
void log_rejoiner_add(LogRejoiner *rejoiner, const LogLine *line);
void log_rejoiner_flush(LogRejoiner *rejoiner);
