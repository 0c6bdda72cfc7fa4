-- +goose Up
-- In each table, record is the whole thing as JSON. The other columns repeat what queries need.

-- Every plan that a revision or a report has named.
CREATE TABLE plans (
    project TEXT COLLATE "C" NOT NULL,
    id      TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, id)
);

CREATE TABLE plan_revisions (
    project TEXT COLLATE "C" NOT NULL,
    plan_id TEXT COLLATE "C" NOT NULL,
    number  BIGINT NOT NULL,
    digest  TEXT COLLATE "C" NOT NULL,
    state   TEXT COLLATE "C" NOT NULL,
    record  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, plan_id, number)
);
CREATE INDEX plan_revisions_by_digest ON plan_revisions (project, plan_id, digest, number);
CREATE UNIQUE INDEX one_approved_revision ON plan_revisions (project, plan_id) WHERE state = 'approved';
CREATE UNIQUE INDEX one_pending_revision ON plan_revisions (project, plan_id) WHERE state = 'pending';

CREATE TABLE reports (
    project      TEXT COLLATE "C" NOT NULL,
    id           TEXT COLLATE "C" NOT NULL,
    seq          BIGINT NOT NULL,
    digest       TEXT COLLATE "C" NOT NULL,
    plan_id      TEXT COLLATE "C" NOT NULL,
    plan_digest  TEXT COLLATE "C" NOT NULL,
    release_name TEXT COLLATE "C" NOT NULL,
    ran_at       BIGINT NOT NULL,
    record       TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE UNIQUE INDEX one_report_for_a_digest ON reports (project, digest);
CREATE INDEX reports_by_arrival ON reports (project, seq);
CREATE INDEX reports_by_plan ON reports (project, plan_id, ran_at, seq);
CREATE INDEX reports_by_revision ON reports (project, plan_digest, seq);
CREATE INDEX reports_by_release ON reports (project, release_name, seq);
CREATE INDEX reports_by_release_and_plan ON reports (project, release_name, plan_id, ran_at, seq);

-- seq is the event that brought the release's last report.
CREATE TABLE releases (
    project TEXT COLLATE "C" NOT NULL,
    name    TEXT COLLATE "C" NOT NULL,
    seq     BIGINT NOT NULL,
    PRIMARY KEY (project, name)
);
CREATE INDEX releases_by_activity ON releases (project, seq);

CREATE TABLE experiment_findings (
    project    TEXT COLLATE "C" NOT NULL,
    id         TEXT COLLATE "C" NOT NULL,
    seq        BIGINT NOT NULL,
    plan_id    TEXT COLLATE "C" NOT NULL,
    point      TEXT COLLATE "C" NOT NULL,
    state      TEXT COLLATE "C" NOT NULL,
    expires_at BIGINT NOT NULL,
    record     TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE UNIQUE INDEX one_unfixed_finding_for_a_point ON experiment_findings (project, plan_id, point) WHERE state <> 'fixed';
CREATE INDEX findings_by_age ON experiment_findings (project, seq);
CREATE INDEX findings_by_state ON experiment_findings (project, state, seq);
CREATE INDEX findings_by_plan ON experiment_findings (project, plan_id, seq);
CREATE INDEX findings_by_expiry ON experiment_findings (project, expires_at) WHERE state = 'accepted';

-- The findings that each report's failed points belong to.
CREATE TABLE report_findings (
    project    TEXT COLLATE "C" NOT NULL,
    report_id  TEXT COLLATE "C" NOT NULL,
    finding_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, report_id, finding_id)
);

CREATE TABLE signing_keys (
    project TEXT COLLATE "C" NOT NULL,
    id      TEXT COLLATE "C" NOT NULL,
    name    TEXT COLLATE "C" NOT NULL,
    revoked BIGINT NOT NULL,
    record  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE UNIQUE INDEX one_signing_key_for_a_name ON signing_keys (project, name) WHERE revoked = 0;
