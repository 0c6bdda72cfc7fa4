-- +goose Up
-- Money is in millionths of the project's currency.
CREATE TABLE budgets (
    project     TEXT COLLATE "C" NOT NULL,
    name        TEXT COLLATE "C" NOT NULL,
    ceiling     BIGINT NOT NULL,
    run_ceiling BIGINT NOT NULL,
    period      TEXT COLLATE "C" NOT NULL,
    created_by  TEXT COLLATE "C" NOT NULL,
    created_at  BIGINT NOT NULL,
    PRIMARY KEY (project, name)
);

-- What stands against one ceiling: the budget's own (for good, or for a month) or a run's.
CREATE TABLE balances (
    project    TEXT COLLATE "C" NOT NULL,
    budget     TEXT COLLATE "C" NOT NULL,
    month      TEXT COLLATE "C" NOT NULL,
    run_id     TEXT COLLATE "C" NOT NULL,
    authorized BIGINT NOT NULL,
    spent      BIGINT NOT NULL,
    held       BIGINT NOT NULL,
    PRIMARY KEY (project, run_id, budget, month),
    CONSTRAINT no_negative_balance CHECK (authorized >= 0 AND held >= 0)
);

-- record is the whole entry as JSON. by_hand marks what owners wrote, as against the gate.
CREATE TABLE ledger (
    project TEXT COLLATE "C" NOT NULL,
    budget  TEXT COLLATE "C" NOT NULL,
    seq     BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    month   TEXT COLLATE "C" NOT NULL,
    run_id  TEXT COLLATE "C" NOT NULL,
    key     TEXT COLLATE "C" NOT NULL,
    by_hand BIGINT NOT NULL,
    record  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, budget, seq)
);
CREATE INDEX ledger_by_month ON ledger (project, budget, month, at, seq);
CREATE INDEX ledger_by_hand ON ledger (project, budget, at, seq) WHERE by_hand = 1;
CREATE INDEX ledger_by_run ON ledger (project, budget, run_id, seq) WHERE by_hand = 1;
CREATE UNIQUE INDEX one_entry_for_a_key ON ledger (project, budget, key) WHERE key <> '';

-- What each review of kind budget asks. An escalation stands from when a ceiling is hit until it is raised.
CREATE TABLE budget_questions (
    project   TEXT COLLATE "C" NOT NULL,
    review_id TEXT COLLATE "C" NOT NULL,
    budget    TEXT COLLATE "C" NOT NULL,
    month     TEXT COLLATE "C" NOT NULL,
    run_id    TEXT COLLATE "C" NOT NULL,
    key       TEXT COLLATE "C" NOT NULL,
    pending   BIGINT NOT NULL,
    stands    BIGINT NOT NULL,
    record    TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, review_id)
);
CREATE UNIQUE INDEX one_escalation_for_a_ceiling ON budget_questions (project, budget, month, run_id) WHERE stands = 1;
CREATE UNIQUE INDEX one_request_for_a_key ON budget_questions (project, budget, key) WHERE key <> '';
CREATE INDEX budget_questions_by_month ON budget_questions (project, month) WHERE pending = 1;
CREATE INDEX budget_questions_by_run ON budget_questions (project, run_id, review_id) WHERE pending = 1;
