-- +goose Up
-- Each cancelled run that still has budget questions to withdraw. See queue/budget/cancelled_run.go.
CREATE TABLE cancelled_runs (
    project TEXT NOT NULL,
    run_id  TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    PRIMARY KEY (project, run_id)
) STRICT, WITHOUT ROWID;
