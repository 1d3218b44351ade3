/* Restores the line breaks that the tools printed: joins what MSBuild wrapped at the console's
 * width, and parts what a paste ran together. */
#pragma once

#include "log/reader.h"

typedef struct LogMender LogMender;
typedef void (*LogLineTaker)(const LogLine *line, void *data);

LogMender *log_mender_new(LogLineTaker take, void *data);
void log_mender_free(LogMender *mender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogMender, log_mender_free)

/* A line may be held back until the next ones show whether they continue it. */
void log_mender_add(LogMender *mender, const LogLine *line);
void log_mender_flush(LogMender *mender);
