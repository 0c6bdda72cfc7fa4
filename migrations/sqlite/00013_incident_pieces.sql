-- +goose Up
-- No earlier event fills these columns and tables, so a replay of the stored events leaves them as they are here.

-- An alert or a kind's tally is over if its generation is lower than that of its incident's whole tally.
ALTER TABLE alerts ADD COLUMN generation INTEGER NOT NULL DEFAULT 0;
ALTER TABLE alert_tallies ADD COLUMN generation INTEGER NOT NULL DEFAULT 0;

-- The members of a large family have a group's ID as their root_id in trace_roots, and the group names the root.
CREATE TABLE trace_groups (
    project TEXT NOT NULL,
    id      TEXT NOT NULL,
    root_id TEXT NOT NULL,
    weight  INTEGER NOT NULL,
    PRIMARY KEY (project, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX groups_by_root ON trace_groups (project, root_id, weight);

-- The merged incidents whose rows have not all reached the incident that carries on.
CREATE TABLE incident_moves (
    project TEXT NOT NULL,
    source  TEXT NOT NULL,
    target  TEXT NOT NULL,
    PRIMARY KEY (project, source)
) STRICT, WITHOUT ROWID;

-- The runs that had an outcome settled, and whose incidents after last_checked have yet to take note of it.
CREATE TABLE incident_rechecks (
    project      TEXT NOT NULL,
    run_id       TEXT NOT NULL,
    last_checked TEXT NOT NULL,
    PRIMARY KEY (project, run_id)
) STRICT, WITHOUT ROWID;
