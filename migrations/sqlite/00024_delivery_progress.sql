-- +goose Up
-- The recipients that have an e-mail which others still lack, one on a line.
ALTER TABLE deliveries ADD COLUMN reached TEXT NOT NULL DEFAULT '';

-- The delivery that the channel tried last, which says whether it works.
ALTER TABLE destinations ADD COLUMN last_tried TEXT NOT NULL DEFAULT '';
UPDATE destinations SET last_tried = coalesce((
    SELECT d.id FROM deliveries d
    WHERE d.project = destinations.project AND d.channel = destinations.channel
        AND d.result <> '' AND d.state <> 'skipped'
    ORDER BY d.id DESC LIMIT 1
), '');

-- The incidents that have lately resolved or reopened by themselves. It is outside the log. See queue/notify/flaps.go.
CREATE TABLE flaps (
    project    TEXT NOT NULL,
    incident   TEXT NOT NULL,
    changes    INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    told       TEXT NOT NULL,
    told_at    INTEGER NOT NULL,
    held_seq   INTEGER NOT NULL,
    PRIMARY KEY (project, incident)
) STRICT, WITHOUT ROWID;
CREATE INDEX flaps_by_age ON flaps (project, changed_at);
