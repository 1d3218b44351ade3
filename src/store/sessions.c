#include "store/sessions.h"

#include "store/sql.h"
#include "store/times.h"

/* For each token, so that readers cannot sign the service's owner out. */
#define MOST_SESSIONS 10000

void sessions_add(Db *db, const char *digest, bool reader, int64_t expiry)
{
	db_run(db, "INSERT INTO sessions (digest, reader, expiry) VALUES (?, ?, ?)", sql_text(digest),
	       sql_int(reader), sql_int(expiry));

	db_run(db, "DELETE FROM sessions WHERE reader = ? AND expiry <= ?", sql_int(reader),
	       sql_int(time_now()));
	db_run(db,
	       "DELETE FROM sessions WHERE rowid IN (SELECT rowid FROM sessions WHERE reader = ?"
	       " ORDER BY expiry DESC, rowid DESC LIMIT -1 OFFSET ?)",
	       sql_int(reader), sql_int(MOST_SESSIONS));
}

bool sessions_have(Db *db, const char *digest)
{
	return db_integer(db, "SELECT 1 FROM sessions WHERE digest = ? AND expiry > ?",
	                  sql_text(digest), sql_int(time_now()));
}

void sessions_remove(Db *db, const char *digest)
{
	db_run(db, "DELETE FROM sessions WHERE digest = ?", sql_text(digest));
}
