-- Each project has its own share of the lanes in which tasks wait for other machines.
ALTER TABLE tasks ADD COLUMN project TEXT NOT NULL DEFAULT '';

UPDATE tasks SET project = coalesce(
	(SELECT project FROM builds WHERE id = tasks.build),
	CASE kind
		WHEN 'hook' THEN substr(key, 1, instr(key, ' ') - 1)    -- "PROJECT JOB"
		WHEN 'comment' THEN substr(key, instr(key, ' ') + 1)    -- "PULL PROJECT"
	END,
	'');
