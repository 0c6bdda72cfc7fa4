-- +goose Up
-- These columns let the gate find what people said about an action. queue/review/asker.go says what each holds.
ALTER TABLE reviews ADD COLUMN submitted_by TEXT NOT NULL DEFAULT '';
ALTER TABLE reviews ADD COLUMN approved_digest TEXT NOT NULL DEFAULT '';
ALTER TABLE reviews ADD COLUMN refused INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reviews ADD COLUMN last_pending_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reviews ADD COLUMN unused_until INTEGER NOT NULL DEFAULT 0;

-- A time in a record is UTC, with up to six decimals. SQLite's own reader keeps only three, so they are read apart.
UPDATE reviews SET
    submitted_by = record ->> 'submitted_by',
    approved_digest = CASE
        WHEN kind = 'approval' AND state = 'approved' AND record ->> 'action' <> ''
            AND record ->> '$.decision.automatic' IS NULL
        THEN record ->> 'digest'
        WHEN record ->> '$.asked.digest' <> record ->> 'digest'
        THEN record ->> 'digest' ELSE '' END,
    refused = CASE
        WHEN state IN ('rejected', 'answered') OR record ->> '$.asked.digest' <> record ->> 'digest'
        THEN 1 ELSE 0 END,
    last_pending_at = CASE
        WHEN state = 'pending' THEN 9223372036854775807
        ELSE unixepoch(substr(record ->> 'closed_at', 1, 19)) * 1000000
            + CAST(substr(rtrim(substr(record ->> 'closed_at', 21), 'Z') || '000000', 1, 6) AS INTEGER) END,
    unused_until = CASE
        WHEN kind = 'approval' AND state = 'approved' AND record ->> 'used_by' IS NULL
        THEN unixepoch(substr(record ->> 'valid_until', 1, 19)) * 1000000
            + CAST(substr(rtrim(substr(record ->> 'valid_until', 21), 'Z') || '000000', 1, 6) AS INTEGER)
        ELSE 0 END;

CREATE INDEX reviews_objecting ON reviews (project, action_digest, last_pending_at, run_id) WHERE action_digest <> '';
CREATE INDEX reviews_approving ON reviews (project, approved_digest, last_pending_at, run_id) WHERE approved_digest <> '';

-- Each approval that a rule's up_to has counted.
CREATE TABLE limit_counts (
    project TEXT NOT NULL,
    rule    TEXT NOT NULL,
    per     TEXT NOT NULL,
    at      INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    amount  INTEGER NOT NULL,
    PRIMARY KEY (project, rule, per, at, seq)
) STRICT, WITHOUT ROWID;

-- The key with which a project hashes per. It is outside the log, and a rebuild leaves it alone.
CREATE TABLE hash_keys (
    project TEXT NOT NULL PRIMARY KEY,
    secret  TEXT NOT NULL
) STRICT, WITHOUT ROWID;
