-- +goose Up
-- amendments is JSON: how the ceilings have changed since the budget was created, and whether it is closed.
ALTER TABLE budgets ADD COLUMN amendments TEXT NOT NULL DEFAULT '{}';

-- A run's authorized counts from the budget's first ceiling for each run, so after a raise it can be below zero.
ALTER TABLE balances DROP CONSTRAINT no_negative_balance;
ALTER TABLE balances ADD CONSTRAINT no_negative_balance CHECK ((authorized >= 0 OR run_id <> '') AND held >= 0);

-- kind is the kind of entry that was asked for, and empty for an escalation. See Question for run_shift.
ALTER TABLE budget_questions ADD COLUMN kind TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE budget_questions ADD COLUMN run_shift BIGINT NOT NULL DEFAULT 0;
-- Quotes inside a JSON string are escaped, so nothing that a person wrote can match.
UPDATE budget_questions SET kind = coalesce(substring(record FROM '"request":[{]"kind":"([a-z_]+)"'), '');

CREATE INDEX cost_lines_by_run ON cost_lines (project, budget, run_id, month) WHERE run_id <> '';
CREATE INDEX cost_lines_by_spend ON cost_lines (project, budget, month, spent) WHERE run_id <> '' AND spent > 0;
