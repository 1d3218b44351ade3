-- What tells builds of the same thing from others, and which of a job's steps have ended.
-- src/store/builds.h says what each of these means.
ALTER TABLE builds ADD COLUMN leg TEXT;
ALTER TABLE builds ADD COLUMN event TEXT;           -- push, pull, queue or schedule
ALTER TABLE builds ADD COLUMN round TEXT;
ALTER TABLE builds ADD COLUMN step TEXT;            -- the one whose log the build has
ALTER TABLE builds ADD COLUMN allowed_failure INTEGER NOT NULL DEFAULT 0;
ALTER TABLE builds ADD COLUMN job_time INTEGER;     -- NULL: that of arrival
ALTER TABLE builds ADD COLUMN in_steps INTEGER NOT NULL DEFAULT 0; -- nobody spoke for the whole job

-- Each upload that was one step of a job, or one leg of a matrix whose legs share an attempt.
CREATE TABLE steps (
	id INTEGER PRIMARY KEY,
	build INTEGER NOT NULL REFERENCES builds ON DELETE CASCADE,
	key TEXT,                           -- the same at the step's start and at its end
	name TEXT,
	status TEXT                         -- passed, failed or unknown; NULL until it ends
) STRICT;
CREATE INDEX steps_by_build ON steps (build);
CREATE INDEX steps_by_key ON steps (key) WHERE key IS NOT NULL;
