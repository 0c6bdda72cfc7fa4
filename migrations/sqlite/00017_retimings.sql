-- +goose Up
-- Each step of the clock that the actions have not all caught up with. See queue/gate/retiming.go.
CREATE TABLE retimings (
    project TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, seq)
) STRICT, WITHOUT ROWID;
