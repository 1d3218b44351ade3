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

CREATE INDEX builds_by_pull_branch ON builds (project, branch) WHERE pull IS NOT NULL;

-- Where no repository tells the order of commits, it is that of their first jobs' own times, so
-- that a build which comes late takes its old place. A turn is that time, then the order of arrival.
ALTER TABLE arrivals ADD COLUMN turn INTEGER NOT NULL DEFAULT 0;
UPDATE arrivals SET turn = id % 1048576 + 1048576 * coalesce(
	(SELECT min(time) FROM build_lanes JOIN builds ON builds.id = build
	 WHERE build_lanes.node = arrivals.node AND build_lanes.lane = arrivals.lane), 0);
CREATE INDEX arrivals_by_turn ON arrivals (project, lane, turn);

CREATE TRIGGER arrival_takes_turn AFTER INSERT ON arrivals BEGIN
	UPDATE arrivals SET turn = id % 1048576 + 1048576 *
		(SELECT min(coalesce(job_time, time)) FROM build_lanes JOIN builds ON builds.id = build
		 WHERE build_lanes.node = new.node AND build_lanes.lane = new.lane)
	WHERE id = new.id;
END;

CREATE TRIGGER build_tells_its_time AFTER UPDATE OF job_time ON builds
WHEN new.job_time IS NOT NULL BEGIN
	UPDATE arrivals SET turn = min(turn, id % 1048576 + 1048576 * new.job_time)
	WHERE (node, lane) = (SELECT node, lane FROM build_lanes WHERE build = new.id);
END;

-- In these three, `last_build` is the newest build that there was at the time.

-- Where a repository or a forge last said that a lane is.
CREATE TABLE branch_tips (
	project TEXT NOT NULL,
	lane TEXT NOT NULL,
	hash TEXT NOT NULL,
	last_build INTEGER NOT NULL,
	time INTEGER NOT NULL,
	PRIMARY KEY (project, lane)
) STRICT, WITHOUT ROWID;

CREATE TABLE retired_jobs (
	project TEXT NOT NULL,
	job TEXT NOT NULL,                  -- as it is shown, with its leg and variant
	last_build INTEGER NOT NULL,
	PRIMARY KEY (project, job)
) STRICT, WITHOUT ROWID;

ALTER TABLE muted_causes ADD COLUMN last_build INTEGER NOT NULL DEFAULT 0;
UPDATE muted_causes SET last_build = coalesce((SELECT max(id) FROM builds), 0);
