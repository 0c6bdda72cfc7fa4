-- +goose Up
-- How to read each vendor's statements. record is the mapping as JSON.
CREATE TABLE statement_mappings (
    project TEXT COLLATE "C" NOT NULL,
    vendor  TEXT COLLATE "C" NOT NULL,
    record  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, vendor)
);
