-- +goose Up
-- Each of these serves one list or search, which would otherwise walk past reviews that it does not want.
CREATE INDEX pending_by_run ON reviews (project, run_id, position) WHERE state = 'pending' AND run_id <> '';
CREATE INDEX closed_by_state ON reviews (project, state, moved_seq) WHERE state <> 'pending';
CREATE INDEX unused_approvals ON reviews (project, unused_until) WHERE unused_until > 0;
CREATE INDEX departures_by_arrival ON departures (project, opened_at);

-- What the entries of one vendor and run add up to.
CREATE TABLE cost_lines (
    project TEXT NOT NULL,
    budget  TEXT NOT NULL,
    month   TEXT NOT NULL,
    vendor  TEXT NOT NULL,
    run_id  TEXT NOT NULL,
    by_hand INTEGER NOT NULL,
    spent   INTEGER NOT NULL,
    held    INTEGER NOT NULL,
    PRIMARY KEY (project, budget, month, vendor, run_id, by_hand)
) STRICT, WITHOUT ROWID;

-- An amount in a record is text with two to six decimals. Padded to six, and without its point, it is exact.
INSERT INTO cost_lines
    SELECT project, budget, month, vendor, run_id, by_hand,
        sum(CAST(replace(spent, '.', '') || substr('000000', length(spent) - instr(spent, '.') + 1) AS INTEGER)),
        sum(CAST(replace(held, '.', '') || substr('000000', length(held) - instr(held, '.') + 1) AS INTEGER))
    FROM (
        SELECT project, budget, month, run_id, by_hand, coalesce(record ->> 'vendor', '') AS vendor,
            record ->> '$.change.spent' AS spent, record ->> '$.change.held' AS held
        FROM ledger)
    WHERE spent <> '0.00' OR held <> '0.00'
    GROUP BY project, budget, month, vendor, run_id, by_hand;

-- freed is the amount of a top-up or a refund, and zero for any other entry.
ALTER TABLE ledger ADD COLUMN freed INTEGER NOT NULL DEFAULT 0;
UPDATE ledger SET freed = (
    SELECT CAST(replace(amount, '.', '') || substr('000000', length(amount) - instr(amount, '.') + 1) AS INTEGER)
    FROM (SELECT record ->> 'amount' AS amount))
WHERE by_hand = 1 AND record ->> 'kind' IN ('top_up', 'refund');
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
