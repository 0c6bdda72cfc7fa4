-- +goose Up
-- Money is in millionths of the project's currency.
CREATE TABLE budgets (
    project     TEXT NOT NULL,
    name        TEXT NOT NULL,
    ceiling     INTEGER NOT NULL,
    run_ceiling INTEGER NOT NULL,
    period      TEXT NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    PRIMARY KEY (project, name)
) STRICT, WITHOUT ROWID;

-- What stands against one ceiling: the budget's own (for good, or for a month) or a run's.
CREATE TABLE balances (
    project    TEXT NOT NULL,
    budget     TEXT NOT NULL,
    month      TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    authorized INTEGER NOT NULL,
    spent      INTEGER NOT NULL,
    held       INTEGER NOT NULL,
    PRIMARY KEY (project, run_id, budget, month),
    CONSTRAINT no_negative_balance CHECK (authorized >= 0 AND held >= 0)
) STRICT, WITHOUT ROWID;

-- record is the whole entry as JSON. by_hand marks what owners wrote, as against the gate.
CREATE TABLE ledger (
    project TEXT NOT NULL,
    budget  TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    month   TEXT NOT NULL,
    run_id  TEXT NOT NULL,
    key     TEXT NOT NULL,
    by_hand INTEGER NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, budget, seq)
) STRICT;
CREATE INDEX ledger_by_month ON ledger (project, budget, month, at, seq);
CREATE INDEX ledger_by_hand ON ledger (project, budget, at, seq) WHERE by_hand = 1;
CREATE INDEX ledger_by_run ON ledger (project, budget, run_id, seq) WHERE by_hand = 1;
CREATE UNIQUE INDEX one_entry_for_a_key ON ledger (project, budget, key) WHERE key <> '';

-- What each review of kind budget asks. An escalation stands from when a ceiling is hit until it is raised.
CREATE TABLE budget_questions (
    project   TEXT NOT NULL,
    review_id TEXT NOT NULL,
    budget    TEXT NOT NULL,
    month     TEXT NOT NULL,
    run_id    TEXT NOT NULL,
    key       TEXT NOT NULL,
    pending   INTEGER NOT NULL,
    stands    INTEGER NOT NULL,
    record    TEXT NOT NULL,
    PRIMARY KEY (project, review_id)
) STRICT;
CREATE UNIQUE INDEX one_escalation_for_a_ceiling ON budget_questions (project, budget, month, run_id) WHERE stands = 1;
CREATE UNIQUE INDEX one_request_for_a_key ON budget_questions (project, budget, key) WHERE key <> '';
CREATE INDEX budget_questions_by_month ON budget_questions (project, month) WHERE pending = 1;
CREATE INDEX budget_questions_by_run ON budget_questions (project, run_id, review_id) WHERE pending = 1;
