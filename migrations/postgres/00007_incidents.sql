-- +goose Up
-- record is the whole incident as JSON. The other columns repeat the parts that queries need.
CREATE TABLE incidents (
    project     TEXT COLLATE "C" NOT NULL,
    id          TEXT COLLATE "C" NOT NULL,
    scope       TEXT COLLATE "C" NOT NULL,
    state       TEXT COLLATE "C" NOT NULL,
    level       TEXT COLLATE "C" NOT NULL,
    position    TEXT COLLATE "C" NOT NULL,
    assignee    TEXT COLLATE "C" NOT NULL,
    merged_into TEXT COLLATE "C" NOT NULL,
    due_at      BIGINT NOT NULL,
    record      TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE UNIQUE INDEX one_incident_for_a_scope ON incidents (project, scope) WHERE state <> 'merged';
CREATE INDEX incidents_in_order ON incidents (project, position);
CREATE INDEX incidents_by_assignee ON incidents (project, assignee, position) WHERE assignee <> '';
CREATE INDEX incidents_merged ON incidents (project, merged_into) WHERE merged_into <> '';
CREATE INDEX incidents_due ON incidents (project, due_at) WHERE due_at > 0;

-- key is the incident's ID, a slash and the alert's ID, which starts with its kind's.
CREATE TABLE alerts (
    project     TEXT COLLATE "C" NOT NULL,
    key         TEXT COLLATE "C" NOT NULL,
    status      TEXT COLLATE "C" NOT NULL,
    severity    TEXT COLLATE "C" NOT NULL,
    episode     BIGINT NOT NULL,
    dated       BIGINT NOT NULL,
    since       BIGINT NOT NULL,
    heard_at    BIGINT NOT NULL,
    occurrences BIGINT NOT NULL,
    own         BIGINT NOT NULL,
    about       TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, key)
);
CREATE INDEX alerts_awaited ON alerts (project, heard_at) WHERE status = 'firing' AND own = 0;

-- key is the incident's ID, a slash and a kind's ID. With no kind, the row counts the whole incident.
CREATE TABLE alert_tallies (
    project     TEXT COLLATE "C" NOT NULL,
    key         TEXT COLLATE "C" NOT NULL,
    alerts      BIGINT NOT NULL,
    info        BIGINT NOT NULL,
    warning     BIGINT NOT NULL,
    critical    BIGINT NOT NULL,
    silent      BIGINT NOT NULL,
    occurrences BIGINT NOT NULL,
    peak        TEXT COLLATE "C" NOT NULL,
    heard_at    BIGINT NOT NULL,
    pulse       BYTEA NOT NULL,
    PRIMARY KEY (project, key)
);

-- The services, runs and other traces that an incident's alerts have named.
CREATE TABLE incident_ties (
    project  TEXT COLLATE "C" NOT NULL,
    incident TEXT COLLATE "C" NOT NULL,
    kind     TEXT COLLATE "C" NOT NULL,
    name     TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, incident, kind, name)
);
CREATE INDEX incidents_by_touched_trace ON incident_ties (project, name, incident) WHERE kind = 'trace';
CREATE INDEX incidents_by_named_run ON incident_ties (project, name, incident) WHERE kind = 'run';

-- Every trace that has been linked to another. The first of a family by place and ID is its root.
CREATE TABLE trace_roots (
    project  TEXT COLLATE "C" NOT NULL,
    trace_id TEXT COLLATE "C" NOT NULL,
    root_id  TEXT COLLATE "C" NOT NULL,
    place    BIGINT NOT NULL,
    parent   TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, trace_id)
);
CREATE INDEX traces_by_root ON trace_roots (project, root_id, place, trace_id);

-- Outside the log: a rebuild leaves spans alone, and they expire.
CREATE TABLE spans (
    project     TEXT COLLATE "C" NOT NULL,
    trace_id    TEXT COLLATE "C" NOT NULL,
    starts_at   BIGINT NOT NULL,
    span_id     TEXT COLLATE "C" NOT NULL,
    received_at BIGINT NOT NULL,
    record      TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, trace_id, starts_at, span_id)
);
CREATE INDEX spans_by_age ON spans (project, received_at);
