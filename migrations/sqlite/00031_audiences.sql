-- +goose Up
-- Who may see the events of each subject that is not public. See store/audience.go.
CREATE TABLE audiences (
    stream  TEXT NOT NULL,
    subject TEXT NOT NULL,
    source  TEXT NOT NULL,
    members TEXT NOT NULL,
    PRIMARY KEY (stream, subject, source)
) STRICT, WITHOUT ROWID;
CREATE INDEX audiences_by_source ON audiences (stream, source);
