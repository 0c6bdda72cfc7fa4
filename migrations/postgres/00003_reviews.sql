-- +goose Up
-- record is the whole review as JSON. The other columns repeat the parts that queries need.
CREATE TABLE reviews (
    project       TEXT COLLATE "C" NOT NULL,
    id            TEXT COLLATE "C" NOT NULL,
    kind          TEXT COLLATE "C" NOT NULL,
    key           TEXT COLLATE "C" NOT NULL,
    state         TEXT COLLATE "C" NOT NULL,
    position      TEXT COLLATE "C" NOT NULL,
    fold          TEXT COLLATE "C" NOT NULL,
    category      TEXT COLLATE "C" NOT NULL,
    action_digest TEXT COLLATE "C" NOT NULL,
    run_id        TEXT COLLATE "C" NOT NULL,
    trace_id      TEXT COLLATE "C" NOT NULL,
    root_trace_id TEXT COLLATE "C" NOT NULL,
    deadline      BIGINT NOT NULL,
    overdue       BIGINT NOT NULL,
    opened_at     BIGINT NOT NULL,
    moved_seq     BIGINT NOT NULL,
    claimed_by    TEXT COLLATE "C" NOT NULL,
    claimed_until BIGINT NOT NULL,
    words         TEXT COLLATE "C" NOT NULL,
    record        TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, id)
);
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
    project   TEXT COLLATE "C" NOT NULL,
    at        BIGINT NOT NULL,
    seq       BIGINT NOT NULL,
    opened_at BIGINT NOT NULL,
    state     TEXT COLLATE "C" NOT NULL,
    category  TEXT COLLATE "C" NOT NULL,
    run_id    TEXT COLLATE "C" NOT NULL,
    voters    TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, at, seq)
);

CREATE TABLE inputs (
    project    TEXT COLLATE "C" NOT NULL,
    name       TEXT COLLATE "C" NOT NULL,
    version    TEXT COLLATE "C" NOT NULL,
    is_current BIGINT NOT NULL,
    PRIMARY KEY (project, name, version)
);
CREATE UNIQUE INDEX one_current_version ON inputs (project, name) WHERE is_current = 1;

-- The inputs of pending reviews and unused approvals.
CREATE TABLE review_inputs (
    project   TEXT COLLATE "C" NOT NULL,
    name      TEXT COLLATE "C" NOT NULL,
    review_id TEXT COLLATE "C" NOT NULL,
    version   TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, name, review_id)
);

CREATE TABLE files (
    project    TEXT COLLATE "C" NOT NULL,
    id         TEXT COLLATE "C" NOT NULL,
    name       TEXT COLLATE "C" NOT NULL,
    media_type TEXT COLLATE "C" NOT NULL,
    size       BIGINT NOT NULL,
    PRIMARY KEY (project, id)
);
