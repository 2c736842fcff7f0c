-- What this door alone must remember over a restart, each value under a name of its own.
CREATE TABLE door_state (
    name TEXT PRIMARY KEY,
    sealed BLOB NOT NULL
) STRICT;

-- The serial number of the subject whose badge was presented, unless the passage is theirs.
ALTER TABLE passages ADD COLUMN claimed INTEGER;
CREATE INDEX passages_by_claimed ON passages (claimed, time_ms) WHERE claimed IS NOT NULL;
