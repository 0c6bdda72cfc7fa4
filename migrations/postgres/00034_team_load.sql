-- +goose Up
-- Nothing had a team before, so the empty text is what a replay gives for every team and lane.

-- A lane is a review's team with the teams that it was escalated to. See queue/review/lane.go.
ALTER TABLE reviews ADD COLUMN lane TEXT COLLATE "C" NOT NULL DEFAULT '';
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

ALTER TABLE departures DROP CONSTRAINT departures_pkey, ADD PRIMARY KEY (project, team, at, seq);
DROP INDEX departures_by_arrival;
CREATE INDEX departures_by_arrival ON departures (project, team, opened_at);

-- held_limit is the limit that the team had when its hours closed at closed_at.
ALTER TABLE pressure
    ADD COLUMN team TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN held_limit BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN closed_at BIGINT NOT NULL DEFAULT 0,
    DROP CONSTRAINT pressure_pkey,
    ADD PRIMARY KEY (project, team);

ALTER TABLE admissions ADD COLUMN team TEXT COLLATE "C" NOT NULL DEFAULT '';

ALTER TABLE pressure_samples
    ADD COLUMN team TEXT COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT pressure_samples_pkey,
    ADD PRIMARY KEY (project, at, team);
