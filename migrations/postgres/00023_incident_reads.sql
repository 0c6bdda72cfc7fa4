-- +goose Up
-- A trace of any size is drawn from its failed spans, and from their parents.
ALTER TABLE spans ADD COLUMN failed BIGINT NOT NULL DEFAULT 0;
-- A quote inside a JSON string is escaped, so only the record's own field can match.
UPDATE spans SET failed = 1 WHERE record LIKE '%"failed":true%';
CREATE INDEX failed_spans ON spans (project, trace_id, failed, starts_at, span_id) WHERE failed = 1;
CREATE INDEX spans_by_id ON spans (project, trace_id, span_id);

CREATE INDEX lifted_halts ON halts (project, scope, id) WHERE active = 0;
CREATE INDEX incidents_by_service ON incident_ties (project, name, incident) WHERE kind = 'service';
