-- +goose Up
-- What the ledgers' spend adds up to. See queue/spend. An owner's refunds and charges have no agent.
CREATE TABLE spend_lines (
    project TEXT COLLATE "C" NOT NULL,
    month   TEXT COLLATE "C" NOT NULL,
    budget  TEXT COLLATE "C" NOT NULL,
    agent   TEXT COLLATE "C" NOT NULL,
    vendor  TEXT COLLATE "C" NOT NULL,
    run_id  TEXT COLLATE "C" NOT NULL,
    spent   BIGINT NOT NULL,
    PRIMARY KEY (project, month, budget, agent, vendor, run_id)
);

-- The same with all runs together, so that it does not grow with them.
CREATE TABLE spend_totals (
    project TEXT COLLATE "C" NOT NULL,
    month   TEXT COLLATE "C" NOT NULL,
    budget  TEXT COLLATE "C" NOT NULL,
    agent   TEXT COLLATE "C" NOT NULL,
    vendor  TEXT COLLATE "C" NOT NULL,
    spent   BIGINT NOT NULL,
    PRIMARY KEY (project, month, budget, agent, vendor)
);

-- PostgreSQL cannot read JSON that holds an escaped NUL, so each is replaced. A backslash that is itself escaped
-- starts no escape, and a vendor's name may hold one, so those are first spelled another way.
INSERT INTO spend_lines
    SELECT project, month, budget, substr(actor, strpos(actor, ':') + 1) AS agent, vendor, run_id, sum(spent) * 1000000
    FROM (
        SELECT l.project, l.budget, l.run_id,
            CASE WHEN l.month <> '' THEN l.month
                ELSE to_char(to_timestamp(l.at / 1000000) AT TIME ZONE 'UTC', 'YYYY-MM') END AS month,
            coalesce(CAST(replace(a.record, '\u0000', '\u0001') AS json) -> 'attempts' -> 0 ->> 'by', '') AS actor,
            coalesce(r ->> 'vendor', '') AS vendor, CAST(r -> 'change' ->> 'spent' AS numeric) AS spent
        FROM ledger l
            CROSS JOIN CAST(replace(replace(l.record, '\\', '\u005c'), '\u0000', '\u0001') AS jsonb) AS r
            LEFT JOIN actions a ON a.project = l.project AND a.id = r ->> 'action_id') entries
    WHERE spent <> 0
    GROUP BY project, month, budget, agent, vendor, run_id;

INSERT INTO spend_totals
    SELECT project, month, budget, agent, vendor, sum(spent) FROM spend_lines
    GROUP BY project, month, budget, agent, vendor;
