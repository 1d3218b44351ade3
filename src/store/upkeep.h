/* Looking after a data folder: deleting what is old, and copying it. */
#pragma once

#include "store/store.h"

/* The size of all logs and reports. */
int64_t retention_builds_bytes(Db *db);
/* The id up to which builds must go, so that the logs and reports of the rest fit into `bytes`. A
 * limit of 0 is none. The newest build always fits. */
int64_t retention_last_past_size(Db *db, int64_t bytes);
/* Deletes a batch of the builds up to that id or from before a time, but none that still waits for
 * analysis or is being worked on. Returns how many. */
int64_t retention_delete_some(Db *db, int64_t before, int64_t last_id);
/* Deletes what only builds that are gone had use for. Returns the names of the projects that went
 * with their last build. */
GPtrArray *retention_tidy(Db *db);

/* The database's size in bytes. */
int64_t store_database_bytes(Db *db);

/* Makes `destination`, which must be new or empty, a data folder with the builds of one moment.
 * A service may go on working meanwhile. What is damaged is left out, with a new string in
 * `problems` for each. Fails only if the copy cannot be made. */
bool store_backup(Store *store, const char *destination, int64_t *builds, GPtrArray *problems,
                  GError **error);
