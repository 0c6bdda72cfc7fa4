-- +goose Up
-- These serve what a review shows around it. See queue/review/precedents.go.
ALTER TABLE reviews ADD COLUMN under_allowance INTEGER NOT NULL DEFAULT 0;
UPDATE reviews SET under_allowance = 1
    WHERE project IN (SELECT project FROM allowances) AND record LIKE '%,"allowance":{"allowance_id":"%';
CREATE INDEX reviews_in_run_order ON reviews (project, run_id, id) WHERE run_id <> '';
CREATE INDEX voted_by_action ON reviews (project, action_name, moved_seq)
    WHERE state <> 'pending' AND voters <> '' AND under_allowance = 0;

-- An allowance looks here for what people have turned down in its run.
CREATE INDEX refused_in_run ON reviews (project, run_id, action_name) WHERE refused = 1;
