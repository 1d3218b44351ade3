-- Who is signed in to the dashboard. Signing out deletes the row.
CREATE TABLE sessions (
	digest TEXT PRIMARY KEY,            -- of the cookie, keyed with the token that signed in
	reader INTEGER NOT NULL,            -- that was the read token
	expiry INTEGER NOT NULL
) STRICT;
CREATE INDEX sessions_by_expiry ON sessions (reader, expiry);
