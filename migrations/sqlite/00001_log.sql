-- +goose Up
-- Times are microseconds since 1970, and 0 means none.
CREATE TABLE events (
    stream  TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    type    TEXT NOT NULL,
    version INTEGER NOT NULL,
    actor   TEXT NOT NULL,
    subject TEXT NOT NULL,
    data    TEXT NOT NULL,
    hash    BLOB NOT NULL,
    PRIMARY KEY (stream, seq)
) STRICT;
CREATE INDEX events_by_subject ON events (stream, subject, seq);

-- The last event of each stream. Writers lock this row.
CREATE TABLE heads (
    stream TEXT NOT NULL PRIMARY KEY,
    seq    INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    hash   BLOB NOT NULL
) STRICT, WITHOUT ROWID;

-- Content that events name by digest, kept outside the log so that it can be erased.
CREATE TABLE bodies (
    stream TEXT NOT NULL,
    owner  TEXT NOT NULL,
    digest TEXT NOT NULL,
    data   BLOB NOT NULL,
    PRIMARY KEY (stream, owner, digest)
) STRICT;

CREATE TABLE counters (
    stream TEXT NOT NULL,
    name   TEXT NOT NULL,
    value  INTEGER NOT NULL,
    PRIMARY KEY (stream, name)
) STRICT, WITHOUT ROWID;
