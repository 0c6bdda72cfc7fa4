-- +goose Up
-- The events that wait for a team's working hours. It is outside the log. See queue/notify/hours.go.
CREATE TABLE waiting_notices (
    project  TEXT NOT NULL,
    topic    TEXT NOT NULL,
    channel  TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    is_call  INTEGER NOT NULL,
    opens_at INTEGER NOT NULL,
    PRIMARY KEY (project, topic, channel, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX waiting_notices_due ON waiting_notices (project, opens_at, seq);
