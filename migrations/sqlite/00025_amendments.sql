-- +goose Up
-- amendments is JSON: how the ceilings have changed since the budget was created, and whether it is closed.
ALTER TABLE budgets ADD COLUMN amendments TEXT NOT NULL DEFAULT '{}';

-- A run's authorized counts from the budget's first ceiling for each run, so after a raise it can be below zero.
CREATE TABLE new_balances (
    project    TEXT NOT NULL,
    budget     TEXT NOT NULL,
    month      TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    authorized INTEGER NOT NULL,
    spent      INTEGER NOT NULL,
    held       INTEGER NOT NULL,
    PRIMARY KEY (project, run_id, budget, month),
    CONSTRAINT no_negative_balance CHECK ((authorized >= 0 OR run_id <> '') AND held >= 0)
) STRICT, WITHOUT ROWID;
INSERT INTO new_balances SELECT * FROM balances;
DROP TABLE balances;
ALTER TABLE new_balances RENAME TO balances;

-- kind is the kind of entry that was asked for, and empty for an escalation. See Question for run_shift.
ALTER TABLE budget_questions ADD COLUMN kind TEXT NOT NULL DEFAULT '';
ALTER TABLE budget_questions ADD COLUMN run_shift INTEGER NOT NULL DEFAULT 0;
UPDATE budget_questions SET kind = coalesce(record ->> '$.request.kind', '');

-- Without the amounts in this index, SQLite would rather read all of a budget's lines by the primary key.
CREATE INDEX cost_lines_by_run ON cost_lines (project, budget, run_id, month, spent, held) WHERE run_id <> '';
CREATE INDEX cost_lines_by_spend ON cost_lines (project, budget, month, spent) WHERE run_id <> '' AND spent > 0;
