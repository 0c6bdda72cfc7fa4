-- +goose Up
-- record is the whole action as JSON. The other columns repeat the parts that queries need.
CREATE TABLE actions (
    project       TEXT NOT NULL,
    id            TEXT NOT NULL,
    seq           INTEGER NOT NULL,
    key           TEXT NOT NULL,
    digest        TEXT NOT NULL,
    run_id        TEXT NOT NULL,
    trace_id      TEXT NOT NULL,
    root_trace_id TEXT NOT NULL,
    vendor        TEXT NOT NULL,
    budget        TEXT NOT NULL,
    stands_for    TEXT NOT NULL,
    compensates   TEXT NOT NULL,
    state         TEXT NOT NULL,
    irreversible  INTEGER NOT NULL,
    unsettled     INTEGER NOT NULL,
    in_doubt      INTEGER NOT NULL,
    lease_until   INTEGER NOT NULL,
    held          INTEGER NOT NULL,
    spent         INTEGER NOT NULL,
    record        TEXT NOT NULL,
    PRIMARY KEY (project, id)
) STRICT;
CREATE UNIQUE INDEX one_action_for_a_key ON actions (project, key);
CREATE INDEX actions_in_order ON actions (project, seq);
CREATE INDEX actions_by_state ON actions (project, state, seq);
CREATE INDEX actions_by_run ON actions (project, run_id, seq) WHERE run_id <> '';
CREATE INDEX actions_by_trace ON actions (project, trace_id, seq) WHERE trace_id <> '';
CREATE INDEX actions_by_root ON actions (project, root_trace_id, seq) WHERE root_trace_id <> '';
CREATE INDEX actions_by_vendor ON actions (project, vendor, seq) WHERE vendor <> '';
CREATE INDEX actions_by_budget ON actions (project, budget, seq) WHERE budget <> '';
CREATE INDEX actions_standing_in ON actions (project, stands_for) WHERE stands_for <> '';
CREATE INDEX actions_compensating ON actions (project, compensates, seq) WHERE compensates <> '';
CREATE INDEX actions_by_lease ON actions (project, lease_until) WHERE lease_until > 0;
CREATE INDEX actions_in_doubt ON actions (project, seq) WHERE in_doubt = 1;
CREATE INDEX actions_holding ON actions (project, budget, seq) WHERE held > 0;
CREATE INDEX unsettled_by_digest ON actions (project, digest, run_id, in_doubt, lease_until) WHERE unsettled = 1;
CREATE INDEX unsettled_by_vendor ON actions (project, vendor, seq) WHERE unsettled = 1;

-- Unknown outcomes that may still recover by themselves. review_at moves back while the vendor's breaker is open.
CREATE TABLE recoveries (
    project    TEXT NOT NULL,
    action_id  TEXT NOT NULL,
    vendor     TEXT NOT NULL,
    since      INTEGER NOT NULL,
    review_at  INTEGER NOT NULL,
    give_up_at INTEGER NOT NULL,
    PRIMARY KEY (project, action_id)
) STRICT, WITHOUT ROWID;

-- How each attempt at a vendor first ended.
CREATE TABLE vendor_calls (
    project TEXT NOT NULL,
    vendor  TEXT NOT NULL,
    at      INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    bad     INTEGER NOT NULL,
    PRIMARY KEY (project, vendor, at, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX bad_vendor_calls ON vendor_calls (project, vendor, bad, at) WHERE bad = 1;

CREATE TABLE breakers (
    project TEXT NOT NULL,
    vendor  TEXT NOT NULL,
    is_open INTEGER NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, vendor)
) STRICT;

CREATE TABLE halts (
    project TEXT NOT NULL,
    id      TEXT NOT NULL,
    scope   TEXT NOT NULL,
    active  INTEGER NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, id)
) STRICT;
CREATE INDEX halts_in_force ON halts (project, active, id) WHERE active = 1;
CREATE UNIQUE INDEX one_halt_for_a_scope ON halts (project, scope) WHERE active = 1;
