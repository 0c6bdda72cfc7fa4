-- +goose Up
-- No earlier event fills these three columns. queue/incident/alert.go says what each holds.
ALTER TABLE alerts ADD COLUMN ended_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE alerts ADD COLUMN sender_group TEXT NOT NULL DEFAULT '';
ALTER TABLE alerts ADD COLUMN traces TEXT NOT NULL DEFAULT '';
CREATE INDEX unresolved_alerts ON alerts (project, generation, severity, key) WHERE status IN ('firing', 'silent');
CREATE INDEX unresolved_alerts_by_group ON alerts (project, sender_group, key)
    WHERE status IN ('firing', 'silent') AND sender_group <> '';

-- closed_at is when a person last ended an incident's alerts.
ALTER TABLE alert_tallies ADD COLUMN closed_at INTEGER NOT NULL DEFAULT 0;
UPDATE alert_tallies SET closed_at = coalesce((
    SELECT at FROM events
    WHERE stream = project AND subject = 'alerts' AND type = 'alerts.closed'
        AND data = '{"incident":"' || rtrim(key, '/') || '"}'
    ORDER BY seq DESC LIMIT 1), 0)
WHERE generation > 0 AND key LIKE '%/';

-- The traces of an alert that has named several. key is the alert's key, a slash and the trace.
CREATE TABLE alert_traces (
    project    TEXT NOT NULL,
    key        TEXT NOT NULL,
    status     TEXT NOT NULL,
    severity   TEXT NOT NULL,
    episode    INTEGER NOT NULL,
    dated      INTEGER NOT NULL,
    heard_at   INTEGER NOT NULL,
    ended_at   INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    PRIMARY KEY (project, key)
) STRICT, WITHOUT ROWID;

-- seq is the event that began the episode. safe_state is JSON, or empty.
CREATE TABLE incident_episodes (
    project     TEXT NOT NULL,
    incident    TEXT NOT NULL,
    number      INTEGER NOT NULL,
    seq         INTEGER NOT NULL,
    title       TEXT NOT NULL,
    severity    TEXT NOT NULL,
    opened_at   INTEGER NOT NULL,
    ended_at    INTEGER NOT NULL,
    resolved_by TEXT NOT NULL,
    safe_state  TEXT NOT NULL,
    PRIMARY KEY (project, incident, number)
) STRICT, WITHOUT ROWID;

-- An episode begins with the event after an end. Its headline is the last of its worst, a resolve's apart.
INSERT INTO incident_episodes
    WITH steps AS (
        SELECT project, id, seq, at, actor, type, data ->> 'title' AS title, data ->> 'severity' AS severity,
            CASE WHEN type IN ('incident.resolved', 'incident.recorded') THEN 1 ELSE 0 END AS ends
        FROM incidents CROSS JOIN events
        WHERE stream = project AND subject = id AND type IN (
            'incident.raised', 'incident.recorded', 'incident.reopened_quietly', 'incident.regraded', 'incident.resolved')
    ), numbered AS (
        SELECT *, 1 + sum(ends) OVER (PARTITION BY project, id ORDER BY seq) - ends AS number FROM steps
    ), ranked AS (
        SELECT *,
            row_number() OVER (PARTITION BY project, id, number ORDER BY seq) AS by_time,
            row_number() OVER (PARTITION BY project, id, number ORDER BY
                type = 'incident.resolved', severity <> 'critical', severity <> 'warning', seq DESC) AS by_severity
        FROM numbered)
    SELECT project, id, number, min(seq),
        max(CASE WHEN by_severity = 1 THEN title END), max(CASE WHEN by_severity = 1 THEN severity END),
        max(CASE WHEN by_time = 1 THEN at END), max(CASE WHEN ends = 1 THEN at ELSE 0 END),
        max(CASE WHEN ends = 1 THEN actor ELSE '' END), ''
    FROM ranked GROUP BY project, id, number;
