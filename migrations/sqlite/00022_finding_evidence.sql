-- +goose Up
-- A withdrawn report is no longer the latest run of its plan.
ALTER TABLE reports ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;

-- These columns find the findings whose risk has lost its owner, or whose fix has lost its evidence.
-- fix_key is the key that signs the report in fixed_by.
ALTER TABLE experiment_findings ADD COLUMN risk_owner TEXT NOT NULL DEFAULT '';
ALTER TABLE experiment_findings ADD COLUMN fixed_by TEXT NOT NULL DEFAULT '';
ALTER TABLE experiment_findings ADD COLUMN fix_key TEXT NOT NULL DEFAULT '';
UPDATE experiment_findings SET
    risk_owner = coalesce(record ->> '$.risk.owner', ''),
    fixed_by = coalesce(record ->> 'fixed_by', '');
UPDATE experiment_findings SET fix_key = coalesce((
    SELECT reports.record ->> '$.signature.key_id' FROM reports
    WHERE reports.project = experiment_findings.project AND reports.id = experiment_findings.fixed_by
), '') WHERE fixed_by <> '';
CREATE INDEX findings_by_owner ON experiment_findings (project, risk_owner) WHERE state = 'accepted';
CREATE INDEX findings_by_fix ON experiment_findings (project, fixed_by) WHERE fixed_by <> '';
CREATE INDEX findings_by_fix_key ON experiment_findings (project, fix_key) WHERE fix_key <> '';

-- A finding whose fix has lapsed is open again, even if its point has a later finding.
DROP INDEX one_unfixed_finding_for_a_point;
CREATE INDEX unfixed_findings ON experiment_findings (project, plan_id, point, seq) WHERE state <> 'fixed';
