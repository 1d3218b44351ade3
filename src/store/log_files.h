/* The files below logs/ as the disk has them, whatever the database says. */
#pragma once

#include "store/logs.h"

/* In the data folder: logs that the database does not know, and has never known. */
#define UNCLAIMED_FOLDER "unclaimed"

/* The paths of the folders in logs/. */
GPtrArray *log_files_folders(const Store *store);
/* A StoredLog for each log in one of those. Its `bytes` are LOG_BYTES_UNKNOWN. */
GArray *log_files_list(const char *folder);
bool log_files_exist(const Store *store);

#define LOG_BYTES_UNKNOWN G_MAXINT64

/* Reads all of the file, and compares its checksum and length. ERROR_NOT_FOUND if it is missing. */
bool log_file_check(const Store *store, const StoredLog *log, GError **error);

/* Moves the file to UNCLAIMED_FOLDER. */
bool log_file_move_aside(const Store *store, const char *path, GError **error);

/* Deletes the folder's logs whose builds were deleted, and moves aside the others that no build
 * names. Returns how many it moved, or -1. */
int log_files_sweep(Store *store, const char *folder, GError **error);
