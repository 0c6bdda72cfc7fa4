-- +goose Up
-- These columns let a list of reviews be filtered. queue/review/criteria.go says what each holds.
ALTER TABLE reviews ADD COLUMN action_name TEXT NOT NULL DEFAULT '';
ALTER TABLE reviews ADD COLUMN voters TEXT NOT NULL DEFAULT '';
ALTER TABLE reviews ADD COLUMN at_risk INTEGER NOT NULL DEFAULT -1;

-- An amount in a record is text with two to six decimals. Padded to six, and without its point, it is exact.
UPDATE reviews SET
    action_name = coalesce(record ->> 'action', ''),
    voters = (
        SELECT coalesce(group_concat(' ' || (vote.value ->> 'by') || ' ', '' ORDER BY vote.key), '')
        FROM json_each(record, '$.votes') vote),
    at_risk = coalesce((
        SELECT CAST(replace(amount, '.', '') || substr('000000', length(amount) - instr(amount, '.') + 1) AS INTEGER)
        FROM (SELECT record ->> 'budget_risk' AS amount)), -1);

-- What each review, action, incident, budget and report is found by. seq is the event that made it.
CREATE TABLE search_entries (
    project       TEXT NOT NULL,
    kind          TEXT NOT NULL,
    seq           INTEGER NOT NULL,
    trace_id      TEXT NOT NULL,
    root_trace_id TEXT NOT NULL,
    words         TEXT NOT NULL,
    id            TEXT NOT NULL,
    may_change    INTEGER NOT NULL,
    PRIMARY KEY (project, kind, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX entries_that_may_change ON search_entries (id, project) WHERE may_change = 1;

INSERT INTO search_entries
    SELECT project, 'review', (SELECT min(seq) FROM events WHERE stream = project AND subject = id AND type = 'review.opened'),
        trace_id, root_trace_id, words, id, CASE WHEN kind = 'approval' THEN 0 ELSE 1 END
    FROM reviews;
INSERT INTO search_entries
    SELECT project, 'action', seq, trace_id, root_trace_id,
        lower(key || char(10) || (record ->> 'name') || char(10) || vendor || char(10) || budget || char(10) || run_id), id, 0
    FROM actions;
INSERT INTO search_entries
    SELECT project, 'incident', (
            SELECT min(seq) FROM events
            WHERE stream = project AND subject = id AND type IN ('incident.raised', 'incident.recorded')),
        '', coalesce(record ->> 'root_trace_id', ''),
        lower((record ->> 'title') || char(10) || coalesce(record ->> 'vendor', '') || char(10) || coalesce(record ->> 'group', '')),
        id, 1
    FROM incidents;
INSERT INTO search_entries
    SELECT project, 'budget', (SELECT min(seq) FROM ledger WHERE ledger.project = budgets.project AND budget = name),
        '', '', lower(name), name, 0
    FROM budgets;
INSERT INTO search_entries
    SELECT project, 'report', seq, '', '',
        lower((record ->> 'title') || char(10) || plan_id || char(10) || release_name || char(10) || coalesce(record ->> 'run_id', '')), id, 0
    FROM reports;

-- seq is the last event at which one of the run's reviews changed state, or one of its actions began.
CREATE TABLE runs (
    project  TEXT NOT NULL,
    id       TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    reviews  INTEGER NOT NULL,
    actions  INTEGER NOT NULL,
    waiting  INTEGER NOT NULL,
    in_doubt INTEGER NOT NULL,
    PRIMARY KEY (project, id)
) STRICT, WITHOUT ROWID;
-- Each run is in just one of these.
CREATE INDEX runs_in_doubt ON runs (project, seq) WHERE in_doubt > 0;
CREATE INDEX runs_waiting ON runs (project, seq) WHERE in_doubt = 0 AND waiting > 0;
CREATE INDEX runs_at_rest ON runs (project, seq) WHERE in_doubt = 0 AND waiting = 0;

INSERT INTO runs
    SELECT project, run_id, max(seq), sum(is_review), sum(1 - is_review), sum(waiting), sum(in_doubt)
    FROM (
        SELECT project, run_id, moved_seq AS seq, 1 AS is_review,
            CASE WHEN state = 'pending' THEN 1 ELSE 0 END AS waiting, 0 AS in_doubt
        FROM reviews
        UNION ALL SELECT project, run_id, seq, 0, 0, in_doubt FROM actions) work
    WHERE run_id <> ''
    GROUP BY project, run_id;

CREATE INDEX budget_questions_waiting ON budget_questions (project, budget) WHERE pending = 1;
