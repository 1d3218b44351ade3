-- The machine that ran a build's job. src/store/runners.h says what it is for.
CREATE TABLE runners (
	build INTEGER PRIMARY KEY REFERENCES builds ON DELETE CASCADE,
	name TEXT NOT NULL,
	started INTEGER,                    -- these two come from the job's hook
	ended INTEGER
) STRICT;
