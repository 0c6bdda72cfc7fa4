-- +goose Up
-- These columns let the gate find what people said about an action. queue/review/asker.go says what each holds.
ALTER TABLE reviews
    ADD COLUMN submitted_by TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN approved_digest TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN refused BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN last_pending_at BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN unused_until BIGINT NOT NULL DEFAULT 0;

-- PostgreSQL cannot read JSON that holds an escaped NUL. None of the fields that are read here can hold one.
UPDATE reviews SET (submitted_by, approved_digest, refused, last_pending_at, unused_until) = (
    SELECT
        r ->> 'submitted_by',
        CASE
            WHEN kind = 'approval' AND state = 'approved' AND r ->> 'action' <> ''
                AND r -> 'decision' ->> 'automatic' IS NULL
            THEN r ->> 'digest'
            WHEN r -> 'asked' ->> 'digest' <> r ->> 'digest'
            THEN r ->> 'digest' ELSE '' END,
        CASE
            WHEN state IN ('rejected', 'answered') OR r -> 'asked' ->> 'digest' <> r ->> 'digest'
            THEN 1 ELSE 0 END,
        CASE
            WHEN state = 'pending' THEN 9223372036854775807
            ELSE CAST(extract(epoch FROM CAST(r ->> 'closed_at' AS timestamptz)) * 1000000 AS BIGINT) END,
        CASE
            WHEN kind = 'approval' AND state = 'approved' AND r ->> 'used_by' IS NULL
            THEN CAST(extract(epoch FROM CAST(r ->> 'valid_until' AS timestamptz)) * 1000000 AS BIGINT)
            ELSE 0 END
    FROM CAST(replace(record, '\u0000', '\u0001') AS jsonb) AS r
);

CREATE INDEX reviews_objecting ON reviews (project, action_digest, last_pending_at, run_id) WHERE action_digest <> '';
CREATE INDEX reviews_approving ON reviews (project, approved_digest, last_pending_at, run_id) WHERE approved_digest <> '';

-- Each approval that a rule's up_to has counted.
CREATE TABLE limit_counts (
    project TEXT COLLATE "C" NOT NULL,
    rule    TEXT COLLATE "C" NOT NULL,
    per     TEXT COLLATE "C" NOT NULL,
    at      BIGINT NOT NULL,
    seq     BIGINT NOT NULL,
    amount  BIGINT NOT NULL,
    PRIMARY KEY (project, rule, per, at, seq)
);

-- The key with which a project hashes per. It is outside the log, and a rebuild leaves it alone.
CREATE TABLE hash_keys (
    project TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    secret  TEXT COLLATE "C" NOT NULL
);
