-- +goose Up
-- Nothing had a team before, so the empty text is what a replay gives for every team and lane.

-- A lane is a review's team with the teams that it was escalated to. See queue/review/lane.go.
ALTER TABLE reviews ADD COLUMN lane TEXT NOT NULL DEFAULT '';
DROP INDEX unfolded_in_order;
DROP INDEX folded_in_order;
DROP INDEX reviews_by_fold;
DROP INDEX reviews_by_kind;
DROP INDEX reviews_by_age;
CREATE INDEX unfolded_in_order ON reviews (project, lane, position) WHERE state = 'pending' AND fold = '';
CREATE INDEX folded_in_order ON reviews (project, lane, position) WHERE state = 'pending' AND fold <> '';
CREATE INDEX reviews_by_fold ON reviews (project, lane, fold, position) WHERE state = 'pending' AND fold <> '';
CREATE INDEX reviews_by_kind ON reviews (project, lane, kind, position) WHERE state = 'pending' AND kind <> 'approval';
CREATE INDEX reviews_by_age ON reviews (project, lane, opened_at, moved_seq, kind) WHERE state = 'pending';
CREATE INDEX lanes_by_deadline ON reviews (project, lane, deadline, moved_seq) WHERE state = 'pending' AND deadline > 0;
-- This one is for what spans all lanes, such as a step of the clock.
CREATE INDEX pending_by_age ON reviews (project, opened_at, moved_seq, kind) WHERE state = 'pending';

ALTER TABLE departures RENAME TO old_departures;
CREATE TABLE departures (
    project   TEXT NOT NULL,
    at        INTEGER NOT NULL,
    seq       INTEGER NOT NULL,
    opened_at INTEGER NOT NULL,
    state     TEXT NOT NULL,
    category  TEXT NOT NULL,
    run_id    TEXT NOT NULL,
    voters    TEXT NOT NULL,
    team      TEXT NOT NULL,
    PRIMARY KEY (project, team, at, seq)
) STRICT, WITHOUT ROWID;
INSERT INTO departures SELECT project, at, seq, opened_at, state, category, run_id, voters, team FROM old_departures;
DROP TABLE old_departures;
CREATE INDEX departures_by_arrival ON departures (project, team, opened_at);

-- held_limit is the limit that the team had when its hours closed at closed_at.
ALTER TABLE pressure RENAME TO old_pressure;
CREATE TABLE pressure (
    project      TEXT NOT NULL,
    level        TEXT NOT NULL,
    congested    INTEGER NOT NULL,
    paused_by    TEXT NOT NULL,
    pause_reason TEXT NOT NULL,
    team         TEXT NOT NULL,
    held_limit   INTEGER NOT NULL,
    closed_at    INTEGER NOT NULL,
    PRIMARY KEY (project, team)
) STRICT, WITHOUT ROWID;
INSERT INTO pressure SELECT project, level, congested, paused_by, pause_reason, '', 0, 0 FROM old_pressure;
DROP TABLE old_pressure;

ALTER TABLE admissions ADD COLUMN team TEXT NOT NULL DEFAULT '';

ALTER TABLE pressure_samples RENAME TO old_samples;
CREATE TABLE pressure_samples (
    project TEXT NOT NULL,
    at      INTEGER NOT NULL,
    wait    INTEGER NOT NULL,
    level   TEXT NOT NULL,
    team    TEXT NOT NULL,
    PRIMARY KEY (project, at, team)
) STRICT, WITHOUT ROWID;
INSERT INTO pressure_samples SELECT project, at, wait, level, '' FROM old_samples;
DROP TABLE old_samples;
