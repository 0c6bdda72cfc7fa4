-- +goose Up
-- Times are microseconds since 1970, and 0 means none.
CREATE TABLE events (
    stream  TEXT COLLATE "C" NOT NULL,
    seq     BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    type    TEXT COLLATE "C" NOT NULL,
    version BIGINT NOT NULL,
    actor   TEXT COLLATE "C" NOT NULL,
    subject TEXT COLLATE "C" NOT NULL,
    data    TEXT COLLATE "C" NOT NULL,
    hash    BYTEA NOT NULL,
    PRIMARY KEY (stream, seq)
);
CREATE INDEX events_by_subject ON events (stream, subject, seq);

-- The last event of each stream. Writers lock this row.
CREATE TABLE heads (
    stream TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    seq    BIGINT NOT NULL,
    at     BIGINT NOT NULL,
    hash   BYTEA NOT NULL
);

-- Content that events name by digest, kept outside the log so that it can be erased.
CREATE TABLE bodies (
    stream TEXT COLLATE "C" NOT NULL,
    owner  TEXT COLLATE "C" NOT NULL,
    digest TEXT COLLATE "C" NOT NULL,
    data   BYTEA NOT NULL,
    PRIMARY KEY (stream, owner, digest)
);

CREATE TABLE counters (
    stream TEXT COLLATE "C" NOT NULL,
    name   TEXT COLLATE "C" NOT NULL,
    value  BIGINT NOT NULL,
    PRIMARY KEY (stream, name)
);
