-- +goose Up
-- Who may see the events of each subject that is not public. See store/audience.go.
CREATE TABLE audiences (
    stream  TEXT COLLATE "C" NOT NULL,
    subject TEXT COLLATE "C" NOT NULL,
    source  TEXT COLLATE "C" NOT NULL,
    members TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (stream, subject, source)
);
CREATE INDEX audiences_by_source ON audiences (stream, source);
