-- Every column called `sealed` is encrypted and bound to its row. No other column holds an id, a name or a path.

CREATE TABLE secrets (
    sealed BLOB NOT NULL
) STRICT;

CREATE TABLE subjects (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    tag TEXT NOT NULL UNIQUE,
    sealed BLOB NOT NULL
) STRICT;

CREATE TABLE walks (
    uid TEXT PRIMARY KEY,
    subject TEXT NOT NULL REFERENCES subjects (uid) ON DELETE CASCADE,
    sealed BLOB NOT NULL
) STRICT;
CREATE INDEX walks_by_subject ON walks (subject);

CREATE TABLE tombstones (
    uid TEXT PRIMARY KEY,
    tag TEXT NOT NULL,
    time_ms INTEGER NOT NULL,
    lifted INTEGER NOT NULL
) STRICT;
CREATE INDEX tombstones_by_tag ON tombstones (tag);

CREATE TABLE audit (
    uid TEXT PRIMARY KEY,
    time_ms INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    tag TEXT
) STRICT;
CREATE INDEX audit_by_time ON audit (time_ms);
CREATE INDEX audit_by_tag ON audit (tag);

CREATE TABLE passages (
    id TEXT PRIMARY KEY,
    time_ms INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    subject INTEGER REFERENCES subjects (serial),
    sealed BLOB NOT NULL
) STRICT;
CREATE INDEX passages_by_time ON passages (time_ms);
CREATE INDEX passages_by_verdict ON passages (verdict, time_ms);
CREATE INDEX passages_by_subject ON passages (subject, time_ms) WHERE subject IS NOT NULL;

CREATE TABLE outbox (
    place INTEGER PRIMARY KEY AUTOINCREMENT,
    output TEXT NOT NULL,
    time_ms INTEGER NOT NULL,
    subject INTEGER REFERENCES subjects (serial),
    sealed BLOB NOT NULL
) STRICT;
CREATE INDEX outbox_by_output ON outbox (output);
