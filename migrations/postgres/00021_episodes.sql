-- +goose Up
-- No earlier event fills these three columns. queue/incident/alert.go says what each holds.
ALTER TABLE alerts ADD COLUMN ended_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE alerts ADD COLUMN sender_group TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE alerts ADD COLUMN traces TEXT COLLATE "C" NOT NULL DEFAULT '';
CREATE INDEX unresolved_alerts ON alerts (project, generation, severity, key) WHERE status IN ('firing', 'silent');
CREATE INDEX unresolved_alerts_by_group ON alerts (project, sender_group, key)
    WHERE status IN ('firing', 'silent') AND sender_group <> '';

-- closed_at is when a person last ended an incident's alerts.
ALTER TABLE alert_tallies ADD COLUMN closed_at BIGINT NOT NULL DEFAULT 0;
UPDATE alert_tallies SET closed_at = coalesce((
    SELECT at FROM events
    WHERE stream = project AND subject = 'alerts' AND type = 'alerts.closed'
        AND data = '{"incident":"' || rtrim(key, '/') || '"}'
    ORDER BY seq DESC LIMIT 1), 0)
WHERE generation > 0 AND key LIKE '%/';

-- The traces of an alert that has named several. key is the alert's key, a slash and the trace.
CREATE TABLE alert_traces (
    project    TEXT COLLATE "C" NOT NULL,
    key        TEXT COLLATE "C" NOT NULL,
    status     TEXT COLLATE "C" NOT NULL,
    severity   TEXT COLLATE "C" NOT NULL,
    episode    BIGINT NOT NULL,
    dated      BIGINT NOT NULL,
    heard_at   BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL,
    generation BIGINT NOT NULL,
    PRIMARY KEY (project, key)
);

-- seq is the event that began the episode. safe_state is JSON, or empty.
CREATE TABLE incident_episodes (
    project     TEXT COLLATE "C" NOT NULL,
    incident    TEXT COLLATE "C" NOT NULL,
    number      BIGINT NOT NULL,
    seq         BIGINT NOT NULL,
    title       TEXT COLLATE "C" NOT NULL,
    severity    TEXT COLLATE "C" NOT NULL,
    opened_at   BIGINT NOT NULL,
    ended_at    BIGINT NOT NULL,
    resolved_by TEXT COLLATE "C" NOT NULL,
    safe_state  TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (project, incident, number)
);

-- An episode begins with the event after an end. Its headline is the last of its worst, a resolve's apart.
-- PostgreSQL cannot read JSON that holds an escaped NUL, so each is replaced, as in 00018_search.sql.
INSERT INTO incident_episodes
    WITH steps AS (
        SELECT project, id, seq, at, actor, type, d ->> 'title' AS title, d ->> 'severity' AS severity,
            CASE WHEN type IN ('incident.resolved', 'incident.recorded') THEN 1 ELSE 0 END AS ends
        FROM incidents CROSS JOIN events,
            CAST(replace(replace(data, '\\', '\u005c'), '\u0000', '\u0001') AS jsonb) AS d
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
