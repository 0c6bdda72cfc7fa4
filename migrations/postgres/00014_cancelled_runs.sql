-- +goose Up
-- Each cancelled run that still has budget questions to withdraw. See queue/budget/cancelled_run.go.
CREATE TABLE cancelled_runs (
    project TEXT COLLATE "C" NOT NULL,
    run_id  TEXT COLLATE "C" NOT NULL,
    seq     BIGINT NOT NULL,
    PRIMARY KEY (project, run_id)
);
