-- The patterns for secrets that every stored report has been masked with. src/store/remask.c applies
-- those that are missing, at the end of a migration and when the service starts.
CREATE TABLE masked_patterns (
	digest TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;
