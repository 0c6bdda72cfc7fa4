-- +goose Up
-- In each table, record is the whole thing as JSON. The other columns repeat what queries need.

-- Every plan that a revision or a report has named.
CREATE TABLE plans (
    project TEXT NOT NULL,
    id      TEXT NOT NULL,
    PRIMARY KEY (project, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE plan_revisions (
    project TEXT NOT NULL,
    plan_id TEXT NOT NULL,
    number  INTEGER NOT NULL,
    digest  TEXT NOT NULL,
    state   TEXT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, plan_id, number)
) STRICT;
CREATE INDEX plan_revisions_by_digest ON plan_revisions (project, plan_id, digest, number);
CREATE UNIQUE INDEX one_approved_revision ON plan_revisions (project, plan_id) WHERE state = 'approved';
CREATE UNIQUE INDEX one_pending_revision ON plan_revisions (project, plan_id) WHERE state = 'pending';

CREATE TABLE reports (
    project      TEXT NOT NULL,
    id           TEXT NOT NULL,
    seq          INTEGER NOT NULL,
    digest       TEXT NOT NULL,
    plan_id      TEXT NOT NULL,
    plan_digest  TEXT NOT NULL,
    release_name TEXT NOT NULL,
    ran_at       INTEGER NOT NULL,
    record       TEXT NOT NULL,
    PRIMARY KEY (project, id)
) STRICT;
CREATE UNIQUE INDEX one_report_for_a_digest ON reports (project, digest);
CREATE INDEX reports_by_arrival ON reports (project, seq);
CREATE INDEX reports_by_plan ON reports (project, plan_id, ran_at, seq);
CREATE INDEX reports_by_revision ON reports (project, plan_digest, seq);
CREATE INDEX reports_by_release ON reports (project, release_name, seq);
CREATE INDEX reports_by_release_and_plan ON reports (project, release_name, plan_id, ran_at, seq);

-- seq is the event that brought the release's last report.
CREATE TABLE releases (
    project TEXT NOT NULL,
    name    TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    PRIMARY KEY (project, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX releases_by_activity ON releases (project, seq);

CREATE TABLE experiment_findings (
    project    TEXT NOT NULL,
    id         TEXT NOT NULL,
    seq        INTEGER NOT NULL,
    plan_id    TEXT NOT NULL,
    point      TEXT NOT NULL,
    state      TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    record     TEXT NOT NULL,
    PRIMARY KEY (project, id)
) STRICT;
CREATE UNIQUE INDEX one_unfixed_finding_for_a_point ON experiment_findings (project, plan_id, point) WHERE state <> 'fixed';
CREATE INDEX findings_by_age ON experiment_findings (project, seq);
CREATE INDEX findings_by_state ON experiment_findings (project, state, seq);
CREATE INDEX findings_by_plan ON experiment_findings (project, plan_id, seq);
CREATE INDEX findings_by_expiry ON experiment_findings (project, expires_at) WHERE state = 'accepted';

-- The findings that each report's failed points belong to.
CREATE TABLE report_findings (
    project    TEXT NOT NULL,
    report_id  TEXT NOT NULL,
    finding_id TEXT NOT NULL,
    PRIMARY KEY (project, report_id, finding_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE signing_keys (
    project TEXT NOT NULL,
    id      TEXT NOT NULL,
    name    TEXT NOT NULL,
    revoked INTEGER NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (project, id)
) STRICT;
CREATE UNIQUE INDEX one_signing_key_for_a_name ON signing_keys (project, name) WHERE revoked = 0;
