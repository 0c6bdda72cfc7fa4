-- +goose Up
-- The recipients that have an e-mail which others still lack, one on a line.
ALTER TABLE deliveries ADD COLUMN reached TEXT COLLATE "C" NOT NULL DEFAULT '';

-- The delivery that the channel tried last, which says whether it works.
ALTER TABLE destinations ADD COLUMN last_tried TEXT COLLATE "C" NOT NULL DEFAULT '';
UPDATE destinations SET last_tried = coalesce((
    SELECT d.id FROM deliveries d
    WHERE d.project = destinations.project AND d.channel = destinations.channel
        AND d.result <> '' AND d.state <> 'skipped'
    ORDER BY d.id DESC LIMIT 1
), '');

-- The incidents that have lately resolved or reopened by themselves. It is outside the log. See queue/notify/flaps.go.
CREATE TABLE flaps (
    project    TEXT COLLATE "C" NOT NULL,
    incident   TEXT COLLATE "C" NOT NULL,
    changes    BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    told       TEXT COLLATE "C" NOT NULL,
    told_at    BIGINT NOT NULL,
    held_seq   BIGINT NOT NULL,
    PRIMARY KEY (project, incident)
);
CREATE INDEX flaps_by_age ON flaps (project, changed_at);
