-- +goose Up
-- record is the whole incident as JSON. The other columns repeat the parts that queries need.
CREATE TABLE incidents (
    project     TEXT NOT NULL,
    id          TEXT NOT NULL,
    scope       TEXT NOT NULL,
    state       TEXT NOT NULL,
    level       TEXT NOT NULL,
    position    TEXT NOT NULL,
    assignee    TEXT NOT NULL,
    merged_into TEXT NOT NULL,
    due_at      INTEGER NOT NULL,
    record      TEXT NOT NULL,
    PRIMARY KEY (project, id)
) STRICT;
CREATE UNIQUE INDEX one_incident_for_a_scope ON incidents (project, scope) WHERE state <> 'merged';
CREATE INDEX incidents_in_order ON incidents (project, position);
CREATE INDEX incidents_by_assignee ON incidents (project, assignee, position) WHERE assignee <> '';
CREATE INDEX incidents_merged ON incidents (project, merged_into) WHERE merged_into <> '';
CREATE INDEX incidents_due ON incidents (project, due_at) WHERE due_at > 0;

-- key is the incident's ID, a slash and the alert's ID, which starts with its kind's.
CREATE TABLE alerts (
    project     TEXT NOT NULL,
    key         TEXT NOT NULL,
    status      TEXT NOT NULL,
    severity    TEXT NOT NULL,
    episode     INTEGER NOT NULL,
    dated       INTEGER NOT NULL,
    since       INTEGER NOT NULL,
    heard_at    INTEGER NOT NULL,
    occurrences INTEGER NOT NULL,
    own         INTEGER NOT NULL,
    about       TEXT NOT NULL,
    PRIMARY KEY (project, key)
) STRICT;
CREATE INDEX alerts_awaited ON alerts (project, heard_at) WHERE status = 'firing' AND own = 0;

-- key is the incident's ID, a slash and a kind's ID. With no kind, the row counts the whole incident.
CREATE TABLE alert_tallies (
    project     TEXT NOT NULL,
    key         TEXT NOT NULL,
    alerts      INTEGER NOT NULL,
    info        INTEGER NOT NULL,
    warning     INTEGER NOT NULL,
    critical    INTEGER NOT NULL,
    silent      INTEGER NOT NULL,
    occurrences INTEGER NOT NULL,
    peak        TEXT NOT NULL,
    heard_at    INTEGER NOT NULL,
    pulse       BLOB NOT NULL,
    PRIMARY KEY (project, key)
) STRICT, WITHOUT ROWID;

-- The services, runs and other traces that an incident's alerts have named.
CREATE TABLE incident_ties (
    project  TEXT NOT NULL,
    incident TEXT NOT NULL,
    kind     TEXT NOT NULL,
    name     TEXT NOT NULL,
    PRIMARY KEY (project, incident, kind, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX incidents_by_touched_trace ON incident_ties (project, name, incident) WHERE kind = 'trace';
CREATE INDEX incidents_by_named_run ON incident_ties (project, name, incident) WHERE kind = 'run';

-- Every trace that has been linked to another. The first of a family by place and ID is its root.
CREATE TABLE trace_roots (
    project  TEXT NOT NULL,
    trace_id TEXT NOT NULL,
    root_id  TEXT NOT NULL,
    place    INTEGER NOT NULL,
    parent   TEXT NOT NULL,
    PRIMARY KEY (project, trace_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX traces_by_root ON trace_roots (project, root_id, place, trace_id);

-- Outside the log: a rebuild leaves spans alone, and they expire.
CREATE TABLE spans (
    project     TEXT NOT NULL,
    trace_id    TEXT NOT NULL,
    starts_at   INTEGER NOT NULL,
    span_id     TEXT NOT NULL,
    received_at INTEGER NOT NULL,
    record      TEXT NOT NULL,
    PRIMARY KEY (project, trace_id, starts_at, span_id)
) STRICT;
CREATE INDEX spans_by_age ON spans (project, received_at);
