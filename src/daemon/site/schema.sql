-- Every column of bytes is sealed with the site's key and bound to its row. No other holds an id or a name.
-- Doors check the sizes again as they read, and trust nothing here that is not sealed.

CREATE TABLE IF NOT EXISTS gaitd_site (
    is_the_row boolean PRIMARY KEY DEFAULT true CHECK (is_the_row),
    format integer NOT NULL,
    id text NOT NULL,
    proof bytea NOT NULL,
    -- The last number given to a row. Writers hold this row's lock, so numbers rise in the order of commits.
    latest bigint NOT NULL DEFAULT 0,
    -- Raised to make every door compare all its records with these.
    recounts bigint NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS gaitd_doors (
    tag text PRIMARY KEY CHECK (length(tag) <= 64),
    seen timestamptz NOT NULL DEFAULT now(),
    sealed bytea NOT NULL CHECK (length(sealed) <= 4096)
);

-- An enrolment, or its tombstone.
CREATE TABLE IF NOT EXISTS gaitd_records (
    uid text PRIMARY KEY CHECK (length(uid) <= 64),
    number bigint NOT NULL,
    erased boolean NOT NULL,
    sealed bytea NOT NULL CHECK (length(sealed) <= 524288)
);
CREATE INDEX IF NOT EXISTS gaitd_records_by_number ON gaitd_records (number);

CREATE TABLE IF NOT EXISTS gaitd_walks (
    subject text REFERENCES gaitd_records ON DELETE CASCADE,
    uid text CHECK (length(uid) <= 64),
    sealed bytea NOT NULL CHECK (length(sealed) <= 16777216),
    PRIMARY KEY (subject, uid)
);
ALTER TABLE gaitd_walks ALTER sealed SET STORAGE EXTERNAL;

CREATE TABLE IF NOT EXISTS gaitd_passages (
    id text PRIMARY KEY CHECK (length(id) <= 64),
    number bigint NOT NULL,
    door text NOT NULL CHECK (length(door) <= 64),
    time_ms bigint NOT NULL,
    expires_ms bigint NOT NULL,
    -- How many it has, and other things that can be added later. A copy with more replaces one with fewer.
    alerts integer NOT NULL,
    sealed bytea NOT NULL CHECK (length(sealed) <= 16384),
    -- Who it was and what was measured are apart, so that an erasure can clear them without the key.
    subject text CHECK (length(subject) <= 64),
    walker bytea CHECK (length(walker) <= 16384)
);
CREATE INDEX IF NOT EXISTS gaitd_passages_by_number ON gaitd_passages (number);
CREATE INDEX IF NOT EXISTS gaitd_passages_by_door ON gaitd_passages (door, time_ms);
CREATE INDEX IF NOT EXISTS gaitd_passages_by_expiry ON gaitd_passages (expires_ms);
CREATE INDEX IF NOT EXISTS gaitd_passages_by_subject ON gaitd_passages (subject) WHERE subject IS NOT NULL;
