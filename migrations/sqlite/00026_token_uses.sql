-- +goose Up
-- A personal token's name belongs to its person. A machine's token has no person.
DROP INDEX one_live_token_for_a_name;
CREATE UNIQUE INDEX one_live_token_for_a_name ON tokens (project, name, person) WHERE revoked_at = 0;

-- This is outside the log: a rebuild leaves it alone.
CREATE TABLE token_uses (
    token   TEXT NOT NULL PRIMARY KEY,
    used_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
