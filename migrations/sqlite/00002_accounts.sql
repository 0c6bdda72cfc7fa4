-- +goose Up
CREATE TABLE projects (
    name TEXT NOT NULL PRIMARY KEY
) STRICT, WITHOUT ROWID;

CREATE TABLE people (
    name     TEXT NOT NULL PRIMARY KEY,
    joined   INTEGER NOT NULL,
    disabled INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE memberships (
    project TEXT NOT NULL,
    person  TEXT NOT NULL,
    roles   TEXT NOT NULL,
    PRIMARY KEY (project, person)
) STRICT, WITHOUT ROWID;
CREATE INDEX memberships_by_person ON memberships (person);

CREATE TABLE tokens (
    id         TEXT NOT NULL PRIMARY KEY,
    project    TEXT NOT NULL,
    name       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    person     TEXT NOT NULL,
    allow      TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    revoked_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX one_live_token_for_a_name ON tokens (project, name) WHERE revoked_at = 0;

CREATE TABLE policies (
    project    TEXT NOT NULL,
    version    INTEGER NOT NULL,
    digest     TEXT NOT NULL,
    applied_by TEXT NOT NULL,
    applied_at INTEGER NOT NULL,
    source     TEXT NOT NULL,
    PRIMARY KEY (project, version)
) STRICT;

-- The rest is outside the log: a rebuild leaves it alone.
CREATE TABLE passwords (
    person TEXT NOT NULL PRIMARY KEY,
    hash   TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Tokens, sessions and links, by the digest of what their holder presents.
CREATE TABLE secrets (
    digest     TEXT NOT NULL PRIMARY KEY,
    purpose    TEXT NOT NULL,
    owner      TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX secrets_by_owner ON secrets (owner, purpose);
