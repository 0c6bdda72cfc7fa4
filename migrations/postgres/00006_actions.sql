-- +goose Up
-- record is the whole action as JSON. The other columns repeat the parts that queries need.
CREATE TABLE actions (
    project       TEXT COLLATE "C" NOT NULL,
    id            TEXT COLLATE "C" NOT NULL,
    seq           BIGINT NOT NULL,
    key           TEXT COLLATE "C" NOT NULL,
    digest        TEXT COLLATE "C" NOT NULL,
    run_id        TEXT COLLATE "C" NOT NULL,
    trace_id      TEXT COLLATE "C" NOT NULL,
    root_trace_id TEXT COLLATE "C" NOT NULL,
    vendor        TEXT COLLATE "C" NOT NULL,
    budget        TEXT COLLATE "C" NOT NULL,
    stands_for    TEXT COLLATE "C" NOT NULL,
    compensates   TEXT COLLATE "C" NOT NULL,
    state         TEXT COLLATE "C" NOT NULL,
    irreversible  BIGINT NOT NULL,
    unsettled     BIGINT NOT NULL,
    in_doubt      BIGINT NOT NULL,
    lease_until   BIGINT NOT NULL,
    held          BIGINT NOT NULL,
    spent         BIGINT NOT NULL,
    record        TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, id)
);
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
    project    TEXT COLLATE "C" NOT NULL,
    action_id  TEXT COLLATE "C" NOT NULL,
    vendor     TEXT COLLATE "C" NOT NULL,
    since      BIGINT NOT NULL,
    review_at  BIGINT NOT NULL,
    give_up_at BIGINT NOT NULL,
    PRIMARY KEY (project, action_id)
);

-- How each attempt at a vendor first ended.
CREATE TABLE vendor_calls (
    project TEXT COLLATE "C" NOT NULL,
    vendor  TEXT COLLATE "C" NOT NULL,
    at      BIGINT NOT NULL,
    seq     BIGINT NOT NULL,
    bad     BIGINT NOT NULL,
    PRIMARY KEY (project, vendor, at, seq)
);
CREATE INDEX bad_vendor_calls ON vendor_calls (project, vendor, bad, at) WHERE bad = 1;

CREATE TABLE breakers (
    project TEXT COLLATE "C" NOT NULL,
    vendor  TEXT COLLATE "C" NOT NULL,
    is_open BIGINT NOT NULL,
    record  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, vendor)
);

CREATE TABLE halts (
    project TEXT COLLATE "C" NOT NULL,
    id      TEXT COLLATE "C" NOT NULL,
    scope   TEXT COLLATE "C" NOT NULL,
    active  BIGINT NOT NULL,
    record  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE INDEX halts_in_force ON halts (project, active, id) WHERE active = 1;
CREATE UNIQUE INDEX one_halt_for_a_scope ON halts (project, scope) WHERE active = 1;
