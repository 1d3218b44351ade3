/* What `run` could not send, kept for its next time. Each service and project has a folder, which
 * only the user can read. An entry is one file: a line of JSON, and then the log. */
#pragma once

#include "cli/upload.h"

char *outbox_folder(const char *server, const char *project);

/* Replaces the entry with the same key. With `report`, which is JSON, the entry is that report of
 * the build, and has no log. Where there is no room for a whole log, its end is kept. */
bool outbox_keep(const char *folder, const Upload *upload, const char *report, GError **error);
/* Removes the entry of a build, if there is one. */
void outbox_remove(const char *folder, const char *key);

/* Sends the entries, oldest first, with one try each. Stops if the service is away. */
void outbox_send(const char *folder, const char *project, Uploader *uploader);

/* Times, in g_get_real_time()'s terms, that one `run` leaves for the next. 0 is none. */
int64_t outbox_get_time(const char *folder, const char *name);
void outbox_put_time(const char *folder, const char *name, int64_t time);
