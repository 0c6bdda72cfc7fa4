-- +goose Up
-- The events that wait for a team's working hours. It is outside the log. See queue/notify/hours.go.
CREATE TABLE waiting_notices (
    project  TEXT COLLATE "C" NOT NULL,
    topic    TEXT COLLATE "C" NOT NULL,
    channel  TEXT COLLATE "C" NOT NULL,
    seq      BIGINT NOT NULL,
    is_call  BIGINT NOT NULL,
    opens_at BIGINT NOT NULL,
    PRIMARY KEY (project, topic, channel, seq)
);
CREATE INDEX waiting_notices_due ON waiting_notices (project, opens_at, seq);
