-- +goose Up
-- No earlier event fills these columns and tables, so a replay of the stored events leaves them as they are here.

-- An alert or a kind's tally is over if its generation is lower than that of its incident's whole tally.
ALTER TABLE alerts ADD COLUMN generation BIGINT NOT NULL DEFAULT 0;
ALTER TABLE alert_tallies ADD COLUMN generation BIGINT NOT NULL DEFAULT 0;

-- The members of a large family have a group's ID as their root_id in trace_roots, and the group names the root.
CREATE TABLE trace_groups (
    project TEXT COLLATE "C" NOT NULL,
    id      TEXT COLLATE "C" NOT NULL,
    root_id TEXT COLLATE "C" NOT NULL,
    weight  BIGINT NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE INDEX groups_by_root ON trace_groups (project, root_id, weight);

-- The merged incidents whose rows have not all reached the incident that carries on.
CREATE TABLE incident_moves (
    project TEXT COLLATE "C" NOT NULL,
    source  TEXT COLLATE "C" NOT NULL,
    target  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, source)
);

-- The runs that had an outcome settled, and whose incidents after last_checked have yet to take note of it.
CREATE TABLE incident_rechecks (
    project      TEXT COLLATE "C" NOT NULL,
    run_id       TEXT COLLATE "C" NOT NULL,
    last_checked TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, run_id)
);
