-- +goose Up
-- Each change to many reviews at once whose rows have not all caught up. See queue/review/bulk_change.go.
CREATE TABLE bulk_changes (
    project TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, seq)
) STRICT, WITHOUT ROWID;
