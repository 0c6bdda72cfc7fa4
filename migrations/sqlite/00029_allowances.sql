-- +goose Up
-- record is the allowance as it was given. in_force_until is when it expires, or 0 once something has ended it.
CREATE TABLE allowances (
    project        TEXT NOT NULL,
    id             TEXT NOT NULL,
    seq            INTEGER NOT NULL,
    run_id         TEXT NOT NULL,
    in_force_until INTEGER NOT NULL,
    used           INTEGER NOT NULL,
    spent          INTEGER NOT NULL,
    ended_at       INTEGER NOT NULL,
    ending         TEXT NOT NULL,
    revoked        INTEGER NOT NULL,
    record         TEXT NOT NULL,
    PRIMARY KEY (project, id)
) STRICT;
CREATE INDEX allowances_in_order ON allowances (project, seq);
CREATE INDEX allowances_by_run ON allowances (project, run_id, in_force_until);
CREATE INDEX allowances_in_force ON allowances (project, in_force_until) WHERE in_force_until > 0;
