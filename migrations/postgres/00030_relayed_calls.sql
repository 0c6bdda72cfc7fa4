-- +goose Up
-- The latest review that the gateway has opened for each call. See queue/gate/relay_tables.go.
CREATE TABLE held_calls (
    project   TEXT COLLATE "C" NOT NULL,
    work      TEXT COLLATE "C" NOT NULL,
    variant   TEXT COLLATE "C" NOT NULL,
    run_id    TEXT COLLATE "C" NOT NULL,
    review_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, work, variant, run_id)
);

-- Each attempt that the gateway has made.
CREATE TABLE relayed_calls (
    project   TEXT COLLATE "C" NOT NULL,
    work      TEXT COLLATE "C" NOT NULL,
    seq       BIGINT NOT NULL,
    variant   TEXT COLLATE "C" NOT NULL,
    run_id    TEXT COLLATE "C" NOT NULL,
    call_key  TEXT COLLATE "C" NOT NULL,
    action_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, work, seq)
);
CREATE INDEX relayed_by_run ON relayed_calls (project, work, run_id, seq);
CREATE INDEX relayed_by_key ON relayed_calls (project, call_key, seq) WHERE call_key <> '';
