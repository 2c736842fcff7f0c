-- What recognition makes of each walk. It only saves time: any row can be worked out again from its walk.
CREATE TABLE samples (
    walk TEXT PRIMARY KEY REFERENCES walks (uid) ON DELETE CASCADE,
    recipe TEXT NOT NULL,
    sealed BLOB NOT NULL
) STRICT;

-- Each subject's record as it travels, with the history by which two copies of it merge.
CREATE TABLE histories (
    uid TEXT PRIMARY KEY REFERENCES subjects (uid) ON DELETE CASCADE,
    sealed BLOB NOT NULL
) STRICT;

-- One row at a door that belongs to a site, and none at any other.
CREATE TABLE membership (
    sealed BLOB NOT NULL
) STRICT;

-- The records and passages that the site has yet to get, by uid or event id.
CREATE TABLE unsent (
    turn INTEGER PRIMARY KEY AUTOINCREMENT,
    urgency INTEGER NOT NULL,
    name TEXT NOT NULL UNIQUE
) STRICT;
CREATE INDEX unsent_by_urgency ON unsent (urgency);

-- The keyed hash of another door's name, or NULL for a passage at this one.
ALTER TABLE passages ADD COLUMN door TEXT;
CREATE INDEX passages_by_door ON passages (door, time_ms);
