-- What this door alone must remember over a restart, each value under a name of its own.
CREATE TABLE door_state (
    name TEXT PRIMARY KEY,
    sealed BLOB NOT NULL
) STRICT;
