-- +goose Up
CREATE TABLE pressure (
    project      TEXT NOT NULL PRIMARY KEY,
    level        TEXT NOT NULL,
    congested    INTEGER NOT NULL,
    paused_by    TEXT NOT NULL,
    pause_reason TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE admissions (
    project    TEXT NOT NULL,
    key        TEXT NOT NULL,
    requested  INTEGER NOT NULL,
    granted    INTEGER NOT NULL,
    unused     INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    PRIMARY KEY (project, key),
    CONSTRAINT admission_within_its_grant CHECK (unused BETWEEN 0 AND granted)
) STRICT, WITHOUT ROWID;
CREATE INDEX admissions_unused ON admissions (project, expires_at) WHERE unused > 0;

-- Readings for the charts. They are outside the log, and expire.
CREATE TABLE pressure_samples (
    project TEXT NOT NULL,
    at      INTEGER NOT NULL,
    wait    INTEGER NOT NULL,
    level   TEXT NOT NULL,
    PRIMARY KEY (project, at)
) STRICT, WITHOUT ROWID;
