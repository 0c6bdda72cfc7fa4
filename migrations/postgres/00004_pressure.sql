-- +goose Up
CREATE TABLE pressure (
    project      TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    level        TEXT COLLATE "C" NOT NULL,
    congested    BIGINT NOT NULL,
    paused_by    TEXT COLLATE "C" NOT NULL,
    pause_reason TEXT COLLATE "C" NOT NULL
);

CREATE TABLE admissions (
    project    TEXT COLLATE "C" NOT NULL,
    key        TEXT COLLATE "C" NOT NULL,
    requested  BIGINT NOT NULL,
    granted    BIGINT NOT NULL,
    unused     BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (project, key),
    CONSTRAINT admission_within_its_grant CHECK (unused BETWEEN 0 AND granted)
);
CREATE INDEX admissions_unused ON admissions (project, expires_at) WHERE unused > 0;

-- Readings for the charts. They are outside the log, and expire.
CREATE TABLE pressure_samples (
    project TEXT COLLATE "C" NOT NULL,
    at      BIGINT NOT NULL,
    wait    BIGINT NOT NULL,
    level   TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, at)
);
