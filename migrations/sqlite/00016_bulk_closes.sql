-- +goose Up
-- Each closing of many reviews at once whose rows have not all caught up. See queue/review/bulk_close.go.
CREATE TABLE bulk_closes (
    project TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, seq)
) STRICT, WITHOUT ROWID;
