-- +goose Up
-- What lies directly above a trace: each of its parents, and the root that took its place if it was a root.
CREATE TABLE trace_links (
    project  TEXT NOT NULL,
    trace_id TEXT NOT NULL,
    above    TEXT NOT NULL,
    PRIMARY KEY (project, trace_id, above)
) STRICT, WITHOUT ROWID;

-- These are the rows that a replay of the stored events gives.
WITH links AS (
    SELECT e.stream AS project, l.value AS link
    FROM heads h CROSS JOIN events e CROSS JOIN json_each(e.data, '$.links') l
    WHERE e.stream = h.stream AND e.subject = 'traces' AND e.type = 'traces.linked'
)
INSERT INTO trace_links
SELECT project, link ->> 'trace', link ->> 'parent' FROM links
UNION
SELECT project, former.value, link ->> 'root' FROM links CROSS JOIN json_each(link, '$.former') former;
