-- +goose Up
CREATE TABLE projects (
    name TEXT COLLATE "C" NOT NULL PRIMARY KEY
);

CREATE TABLE people (
    name     TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    joined   BIGINT NOT NULL,
    disabled BIGINT NOT NULL
);

CREATE TABLE memberships (
    project TEXT COLLATE "C" NOT NULL,
    person  TEXT COLLATE "C" NOT NULL,
    roles   TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, person)
);
CREATE INDEX memberships_by_person ON memberships (person);

CREATE TABLE tokens (
    id         TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    project    TEXT COLLATE "C" NOT NULL,
    name       TEXT COLLATE "C" NOT NULL,
    kind       TEXT COLLATE "C" NOT NULL,
    person     TEXT COLLATE "C" NOT NULL,
    allow      TEXT COLLATE "C" NOT NULL,
    created_by TEXT COLLATE "C" NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX one_live_token_for_a_name ON tokens (project, name) WHERE revoked_at = 0;

CREATE TABLE policies (
    project    TEXT COLLATE "C" NOT NULL,
    version    BIGINT NOT NULL,
    digest     TEXT COLLATE "C" NOT NULL,
    applied_by TEXT COLLATE "C" NOT NULL,
    applied_at BIGINT NOT NULL,
    source     TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, version)
);

-- The rest is outside the log: a rebuild leaves it alone.
CREATE TABLE passwords (
    person TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    hash   TEXT COLLATE "C" NOT NULL
);

-- Tokens, sessions and links, by the digest of what their holder presents.
CREATE TABLE secrets (
    digest     TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    purpose    TEXT COLLATE "C" NOT NULL,
    owner      TEXT COLLATE "C" NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX secrets_by_owner ON secrets (owner, purpose);
