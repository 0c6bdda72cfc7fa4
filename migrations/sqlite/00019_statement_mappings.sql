-- +goose Up
-- How to read each vendor's statements. record is the mapping as JSON.
CREATE TABLE statement_mappings (
    project TEXT NOT NULL,
    vendor  TEXT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, vendor)
) STRICT;
