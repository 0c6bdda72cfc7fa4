-- +goose Up
-- No review had a team before, so the defaults are what a replay gives.
ALTER TABLE reviews ADD COLUMN team TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE departures ADD COLUMN team TEXT COLLATE "C" NOT NULL DEFAULT '';

-- This is when a pending review is next escalated, or ends at its rule's deadline. Otherwise it is zero.
ALTER TABLE reviews ADD COLUMN routing_due BIGINT NOT NULL DEFAULT 0;
CREATE INDEX reviews_by_routing_due ON reviews (project, routing_due) WHERE routing_due > 0;
