/* The dashboard's sessions, each known by a digest of its cookie. */
#pragma once

#include "store/store.h"

/* Also forgets the sessions that have expired, and the oldest if there are very many. */
void sessions_add(Db *db, const char *digest, bool reader, int64_t expiry);
bool sessions_have(Db *db, const char *digest);
void sessions_remove(Db *db, const char *digest);
