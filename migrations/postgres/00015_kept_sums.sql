-- +goose Up
-- Each of these serves one list or search, which would otherwise walk past reviews that it does not want.
CREATE INDEX pending_by_run ON reviews (project, run_id, position) WHERE state = 'pending' AND run_id <> '';
CREATE INDEX closed_by_state ON reviews (project, state, moved_seq) WHERE state <> 'pending';
CREATE INDEX unused_approvals ON reviews (project, unused_until) WHERE unused_until > 0;
CREATE INDEX departures_by_arrival ON departures (project, opened_at);

-- What the entries of one vendor and run add up to.
CREATE TABLE cost_lines (
    project TEXT COLLATE "C" NOT NULL,
    budget  TEXT COLLATE "C" NOT NULL,
    month   TEXT COLLATE "C" NOT NULL,
    vendor  TEXT COLLATE "C" NOT NULL,
    run_id  TEXT COLLATE "C" NOT NULL,
    by_hand BIGINT NOT NULL,
    spent   BIGINT NOT NULL,
    held    BIGINT NOT NULL,
    PRIMARY KEY (project, budget, month, vendor, run_id, by_hand)
);

-- PostgreSQL cannot read JSON that holds an escaped NUL, so each is replaced. A backslash that is itself escaped
-- starts no escape, and a vendor's name may hold one, so those are first spelled another way.
INSERT INTO cost_lines
    SELECT project, budget, month, vendor, run_id, by_hand, sum(spent) * 1000000, sum(held) * 1000000
    FROM (
        SELECT project, budget, month, run_id, by_hand, coalesce(r ->> 'vendor', '') AS vendor,
            CAST(r -> 'change' ->> 'spent' AS numeric) AS spent, CAST(r -> 'change' ->> 'held' AS numeric) AS held
        FROM ledger, CAST(replace(replace(record, '\\', '\u005c'), '\u0000', '\u0001') AS jsonb) AS r) entries
    WHERE spent <> 0 OR held <> 0
    GROUP BY project, budget, month, vendor, run_id, by_hand;

-- freed is the amount of a top-up or a refund, and zero for any other entry.
ALTER TABLE ledger ADD COLUMN freed BIGINT NOT NULL DEFAULT 0;
UPDATE ledger SET freed = (
    SELECT CASE WHEN r ->> 'kind' IN ('top_up', 'refund') THEN CAST(r ->> 'amount' AS numeric) * 1000000 ELSE 0 END
    FROM CAST(replace(record, '\u0000', '\u0001') AS jsonb) AS r)
WHERE by_hand = 1;
CREATE INDEX ledger_freeing ON ledger (project, budget, at, freed) WHERE freed > 0;

-- These counters sum up the actions in doubt at each vendor. See queue/gate/in_doubt.go.
INSERT INTO counters (stream, name, value)
    SELECT project, 'doubts/actions/' || vendor, count(*) FROM actions WHERE in_doubt = 1
    GROUP BY project, vendor;
INSERT INTO counters (stream, name, value)
    SELECT project, 'doubts/irreversible/' || vendor, sum(irreversible) FROM actions WHERE in_doubt = 1
    GROUP BY project, vendor HAVING sum(irreversible) > 0;
INSERT INTO counters (stream, name, value)
    SELECT project, 'doubts/units/' || vendor, sum(held / 1000000) FROM actions WHERE in_doubt = 1
    GROUP BY project, vendor HAVING sum(held / 1000000) > 0;
INSERT INTO counters (stream, name, value)
    SELECT project, 'doubts/millionths/' || vendor, sum(held % 1000000) FROM actions WHERE in_doubt = 1
    GROUP BY project, vendor HAVING sum(held % 1000000) > 0;
