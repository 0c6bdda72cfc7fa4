-- +goose Up
-- These columns let a list of reviews be filtered. queue/review/criteria.go says what each holds.
ALTER TABLE reviews ADD COLUMN action_name TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE reviews ADD COLUMN voters TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE reviews ADD COLUMN at_risk BIGINT NOT NULL DEFAULT -1;

-- PostgreSQL cannot read JSON that holds an escaped NUL, so each is replaced. A backslash that is itself escaped
-- starts no escape, and the fields that are read may hold one, so those are first spelled another way.
UPDATE reviews SET (action_name, voters, at_risk) = (
    SELECT
        coalesce(r ->> 'action', ''),
        (SELECT coalesce(string_agg(' ' || (vote ->> 'by') || ' ', '' ORDER BY place), '')
            FROM jsonb_array_elements(r -> 'votes') WITH ORDINALITY AS votes (vote, place)),
        coalesce(CAST(r ->> 'budget_risk' AS numeric) * 1000000, -1)
    FROM CAST(replace(replace(record, '\\', '\u005c'), '\u0000', '\u0001') AS jsonb) AS r);

-- What each review, action, incident, budget and report is found by. seq is the event that made it.
CREATE TABLE search_entries (
    project       TEXT COLLATE "C" NOT NULL,
    kind          TEXT COLLATE "C" NOT NULL,
    seq           BIGINT NOT NULL,
    trace_id      TEXT COLLATE "C" NOT NULL,
    root_trace_id TEXT COLLATE "C" NOT NULL,
    words         TEXT COLLATE "C" NOT NULL,
    id            TEXT COLLATE "C" NOT NULL,
    may_change    BIGINT NOT NULL,
    PRIMARY KEY (project, kind, seq)
);
CREATE INDEX entries_that_may_change ON search_entries (id, project) WHERE may_change = 1;

INSERT INTO search_entries
    SELECT project, 'review', (SELECT min(seq) FROM events WHERE stream = project AND subject = id AND type = 'review.opened'),
        trace_id, root_trace_id, words, id, CASE WHEN kind = 'approval' THEN 0 ELSE 1 END
    FROM reviews;
INSERT INTO search_entries
    SELECT project, 'action', seq, trace_id, root_trace_id,
        lower(key || chr(10) || (r ->> 'name') || chr(10) || vendor || chr(10) || budget || chr(10) || run_id), id, 0
    FROM actions, CAST(replace(replace(record, '\\', '\u005c'), '\u0000', '\u0001') AS jsonb) AS r;
INSERT INTO search_entries
    SELECT project, 'incident', (
            SELECT min(seq) FROM events
            WHERE stream = project AND subject = id AND type IN ('incident.raised', 'incident.recorded')),
        '', coalesce(r ->> 'root_trace_id', ''),
        lower((r ->> 'title') || chr(10) || coalesce(r ->> 'vendor', '') || chr(10) || coalesce(r ->> 'group', '') COLLATE "C"),
        id, 1
    FROM incidents, CAST(replace(replace(record, '\\', '\u005c'), '\u0000', '\u0001') AS jsonb) AS r;
INSERT INTO search_entries
    SELECT project, 'budget', (SELECT min(seq) FROM ledger WHERE ledger.project = budgets.project AND budget = name),
        '', '', lower(name), name, 0
    FROM budgets;
INSERT INTO search_entries
    SELECT project, 'report', seq, '', '',
        lower((r ->> 'title') || chr(10) || plan_id || chr(10) || release_name || chr(10) || coalesce(r ->> 'run_id', '')), id, 0
    FROM reports, CAST(replace(replace(record, '\\', '\u005c'), '\u0000', '\u0001') AS jsonb) AS r;

-- seq is the last event at which one of the run's reviews changed state, or one of its actions began.
CREATE TABLE runs (
    project  TEXT COLLATE "C" NOT NULL,
    id       TEXT COLLATE "C" NOT NULL,
    seq      BIGINT NOT NULL,
    reviews  BIGINT NOT NULL,
    actions  BIGINT NOT NULL,
    waiting  BIGINT NOT NULL,
    in_doubt BIGINT NOT NULL,
    PRIMARY KEY (project, id)
);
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
