-- +goose Up
-- Each closing of many reviews at once whose rows have not all caught up. See queue/review/bulk_close.go.
CREATE TABLE bulk_closes (
    project TEXT COLLATE "C" NOT NULL,
    seq     BIGINT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, seq)
);
