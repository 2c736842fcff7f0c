-- What recognition makes of each walk. It only saves time: any row can be worked out again from its walk.
CREATE TABLE samples (
    walk TEXT PRIMARY KEY REFERENCES walks (uid) ON DELETE CASCADE,
    recipe TEXT NOT NULL,
    sealed BLOB NOT NULL
) STRICT;
