-- +goose Up
-- What lies directly above a trace: each of its parents, and the root that took its place if it was a root.
CREATE TABLE trace_links (
    project  TEXT COLLATE "C" NOT NULL,
    trace_id TEXT COLLATE "C" NOT NULL,
    above    TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, trace_id, above)
);

-- These are the rows that a replay of the stored events gives.
WITH links AS (
    SELECT e.stream AS project, l.value AS link
    FROM heads h CROSS JOIN events e CROSS JOIN json_array_elements(CAST(e.data AS json) -> 'links') l
    WHERE e.stream = h.stream AND e.subject = 'traces' AND e.type = 'traces.linked'
)
INSERT INTO trace_links
SELECT project, link ->> 'trace', link ->> 'parent' FROM links
UNION
SELECT project, former.value, link ->> 'root' FROM links CROSS JOIN json_array_elements_text(link -> 'former') former;
