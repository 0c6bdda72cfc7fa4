-- +goose Up
-- What the ledgers' spend adds up to. See queue/spend. An owner's refunds and charges have no agent.
CREATE TABLE spend_lines (
    project TEXT NOT NULL,
    month   TEXT NOT NULL,
    budget  TEXT NOT NULL,
    agent   TEXT NOT NULL,
    vendor  TEXT NOT NULL,
    run_id  TEXT NOT NULL,
    spent   INTEGER NOT NULL,
    PRIMARY KEY (project, month, budget, agent, vendor, run_id)
) STRICT, WITHOUT ROWID;

-- The same with all runs together, so that it does not grow with them.
CREATE TABLE spend_totals (
    project TEXT NOT NULL,
    month   TEXT NOT NULL,
    budget  TEXT NOT NULL,
    agent   TEXT NOT NULL,
    vendor  TEXT NOT NULL,
    spent   INTEGER NOT NULL,
    PRIMARY KEY (project, month, budget, agent, vendor)
) STRICT, WITHOUT ROWID;

-- An amount in a record is text with two to six decimals. Padded to six, and without its point, it is exact.
INSERT INTO spend_lines
    SELECT project, month, budget, substr(actor, instr(actor, ':') + 1) AS agent, vendor, run_id,
        sum(CAST(replace(spent, '.', '') || substr('000000', length(spent) - instr(spent, '.') + 1) AS INTEGER))
    FROM (
        SELECT l.project, l.budget, l.run_id,
            CASE WHEN l.month <> '' THEN l.month ELSE strftime('%Y-%m', l.at / 1000000, 'unixepoch') END AS month,
            coalesce(a.record ->> '$.attempts[0].by', '') AS actor,
            coalesce(l.record ->> 'vendor', '') AS vendor, l.record ->> '$.change.spent' AS spent
        FROM ledger l LEFT JOIN actions a ON a.project = l.project AND a.id = l.record ->> 'action_id')
    WHERE spent <> '0.00'
    GROUP BY project, month, budget, agent, vendor, run_id;

INSERT INTO spend_totals
    SELECT project, month, budget, agent, vendor, sum(spent) FROM spend_lines
    GROUP BY project, month, budget, agent, vendor;
