-- How far the service has come in asking a project's CI for finished jobs.
CREATE TABLE polls (
	project TEXT PRIMARY KEY,
	first_look INTEGER NOT NULL,        -- jobs that ended before it are backfill
	last_look INTEGER NOT NULL,         -- when the last look that missed nothing began
	backfill_days INTEGER NOT NULL      -- how far back that look had come
) STRICT;

-- Runs that had ended, and all of whose jobs have been taken.
CREATE TABLE polled_runs (
	project TEXT NOT NULL,
	run INTEGER NOT NULL,
	mark TEXT NOT NULL,                 -- changes when the run is started again
	time INTEGER NOT NULL,
	PRIMARY KEY (project, run)
) STRICT, WITHOUT ROWID;

ALTER TABLE hook_jobs ADD COLUMN backfill INTEGER NOT NULL DEFAULT 0;
