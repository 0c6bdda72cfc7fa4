-- +goose Up
-- The latest review that the gateway has opened for each call. See queue/gate/relay_tables.go.
CREATE TABLE held_calls (
    project   TEXT NOT NULL,
    work      TEXT NOT NULL,
    variant   TEXT NOT NULL,
    run_id    TEXT NOT NULL,
    review_id TEXT NOT NULL,
    PRIMARY KEY (project, work, variant, run_id)
) STRICT, WITHOUT ROWID;

-- Each attempt that the gateway has made.
CREATE TABLE relayed_calls (
    project   TEXT NOT NULL,
    work      TEXT NOT NULL,
    seq       INTEGER NOT NULL,
    variant   TEXT NOT NULL,
    run_id    TEXT NOT NULL,
    call_key  TEXT NOT NULL,
    action_id TEXT NOT NULL,
    PRIMARY KEY (project, work, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX relayed_by_run ON relayed_calls (project, work, run_id, seq);
CREATE INDEX relayed_by_key ON relayed_calls (project, call_key, seq) WHERE call_key <> '';
