-- +goose Up
-- No token had an owner before, so the empty text is what a replay gives.
ALTER TABLE tokens ADD COLUMN owned_by TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE reviews ADD COLUMN owned_by TEXT COLLATE "C" NOT NULL DEFAULT '';
CREATE INDEX owned_in_order ON reviews (project, owned_by, position) WHERE state = 'pending' AND owned_by <> '';
