-- +goose Up
-- Each change to many reviews at once whose rows have not all caught up. See queue/review/bulk_change.go.
CREATE TABLE bulk_changes (
    project TEXT COLLATE "C" NOT NULL,
    seq     BIGINT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, seq)
);
