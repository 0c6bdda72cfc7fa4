-- +goose Up
-- record is the whole review as JSON. The other columns repeat the parts that queries need.
CREATE TABLE reviews (
    project       TEXT NOT NULL,
    id            TEXT NOT NULL,
    kind          TEXT NOT NULL,
    key           TEXT NOT NULL,
    state         TEXT NOT NULL,
    position      TEXT NOT NULL,
    fold          TEXT NOT NULL,
    category      TEXT NOT NULL,
    action_digest TEXT NOT NULL,
    run_id        TEXT NOT NULL,
    trace_id      TEXT NOT NULL,
    root_trace_id TEXT NOT NULL,
    deadline      INTEGER NOT NULL,
    overdue       INTEGER NOT NULL,
    opened_at     INTEGER NOT NULL,
    moved_seq     INTEGER NOT NULL,
    claimed_by    TEXT NOT NULL,
    claimed_until INTEGER NOT NULL,
    words         TEXT NOT NULL,
    record        TEXT NOT NULL,
    PRIMARY KEY (project, id)
) STRICT;
CREATE UNIQUE INDEX one_review_for_a_key ON reviews (project, kind, key);
-- An insert in queue order lands on a page of its own, so the order is kept in two halves, and a review in no fold pays once.
CREATE INDEX unfolded_in_order ON reviews (project, position) WHERE state = 'pending' AND fold = '';
CREATE INDEX folded_in_order ON reviews (project, position) WHERE state = 'pending' AND fold <> '';
CREATE INDEX reviews_by_fold ON reviews (project, fold, position) WHERE state = 'pending' AND fold <> '';
CREATE INDEX reviews_by_age ON reviews (project, opened_at, moved_seq, kind) WHERE state = 'pending';
CREATE INDEX reviews_by_kind ON reviews (project, kind, position) WHERE state = 'pending' AND kind <> 'approval';
CREATE INDEX reviews_by_deadline ON reviews (project, deadline, moved_seq) WHERE state = 'pending' AND deadline > 0;
CREATE INDEX reviews_by_claim ON reviews (project, claimed_by, position) WHERE state = 'pending' AND claimed_by <> '';
CREATE INDEX reviews_closed ON reviews (project, moved_seq) WHERE state <> 'pending';
CREATE INDEX reviews_by_run ON reviews (project, run_id, action_digest);
CREATE INDEX reviews_by_trace ON reviews (project, trace_id) WHERE state = 'pending' AND trace_id <> '';
CREATE INDEX reviews_by_root ON reviews (project, root_trace_id) WHERE state = 'pending' AND root_trace_id <> '';

-- Each time that an approval left the queue, other than by a rule.
CREATE TABLE departures (
    project   TEXT NOT NULL,
    at        INTEGER NOT NULL,
    seq       INTEGER NOT NULL,
    opened_at INTEGER NOT NULL,
    state     TEXT NOT NULL,
    category  TEXT NOT NULL,
    run_id    TEXT NOT NULL,
    voters    TEXT NOT NULL,
    PRIMARY KEY (project, at, seq)
) STRICT, WITHOUT ROWID;

CREATE TABLE inputs (
    project    TEXT NOT NULL,
    name       TEXT NOT NULL,
    version    TEXT NOT NULL,
    is_current INTEGER NOT NULL,
    PRIMARY KEY (project, name, version)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX one_current_version ON inputs (project, name) WHERE is_current = 1;

-- The inputs of pending reviews and unused approvals.
CREATE TABLE review_inputs (
    project   TEXT NOT NULL,
    name      TEXT NOT NULL,
    review_id TEXT NOT NULL,
    version   TEXT NOT NULL,
    PRIMARY KEY (project, name, review_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE files (
    project    TEXT NOT NULL,
    id         TEXT NOT NULL,
    name       TEXT NOT NULL,
    media_type TEXT NOT NULL,
    size       INTEGER NOT NULL,
    PRIMARY KEY (project, id)
) STRICT, WITHOUT ROWID;
