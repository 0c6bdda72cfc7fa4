-- +goose Up
-- Each step of the clock that the actions have not all caught up with. See queue/gate/retiming.go.
CREATE TABLE retimings (
    project TEXT COLLATE "C" NOT NULL,
    seq     BIGINT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, seq)
);
