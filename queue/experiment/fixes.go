package experiment

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/store"
)

// fixByLatestRun looks at a plan's latest run again, after something that may let it count as a fix.
func fixByLatestRun(tx *store.Tx, planID string) error {
	latest, err := recordsIn(tx).latestStanding(planID)
	if err != nil {
		return err
	}
	if latest == nil {
		return nil
	}
	return fixBy(tx, *latest)
}

// fixBy marks as fixed each finding of its plan that a run fixes.
func fixBy(tx *store.Tx, run Standing) error {
	r := recordsIn(tx)
	unfixed, err := r.unfixed(run.Plan.ID)
	if err != nil {
		return err
	}
	fixed, err := r.fixedAmong(unfixed, run)
	if err != nil {
		return err
	}
	for _, f := range fixed {
		if err := tx.AppendAs(store.SystemActor, f.ID, FindingFixed{ReportID: run.ID}); err != nil {
			return err
		}
	}
	return nil
}

// fixedAmong returns those of a plan's findings that one of its runs fixes.
func (r records) fixedAmong(findings []Finding, run Standing) (fixed []Finding, err error) {
	if len(findings) == 0 || run.againstFixing() != "" {
		return nil, nil
	}
	accepted, err := r.acceptedIn(run.Plan.ID)
	if err != nil {
		return nil, err
	}
	if !run.failsOnlyOn(accepted) {
		return nil, nil
	}
	approved, err := r.revisionIn(run.Plan.ID, PlanApproved)
	if err != nil {
		return nil, err
	}
	for _, f := range findings {
		if !run.comesAfter(f) || !run.followsPlanOf(f, approved != nil) {
			continue
		}
		strongEnough, err := r.isStrongEnough(run, f)
		if err != nil {
			return nil, err
		}
		if strongEnough {
			fixed = append(fixed, f)
		}
	}
	fixed, err = r.withoutDropped(fixed, run)
	if err != nil {
		return nil, err
	}
	return r.withoutSetAside(fixed, run)
}

// isStrongEnough reports whether the run clears the finding's point with evidence no weaker than any failure's.
func (r records) isStrongEnough(run Standing, f Finding) (bool, error) {
	if !run.clears(f) {
		return false, nil
	}
	if run.hasBestEvidence(f.Point) {
		return true, nil
	}
	failures, err := r.recentFailures(f.ID)
	if err != nil {
		return false, err
	}
	if len(failures) < f.Failures && !f.Imported && run.Basis == report.Imported {
		return false, nil // One of the older failures may be the lab's.
	}
	untimed, err := r.isUntimed(run, f.Point)
	if err != nil {
		return false, err
	}
	for _, failure := range failures {
		failed, err := r.report(failure.ReportID)
		if err != nil {
			return false, err
		}
		if !run.outweighs(failed, f.Point) || (untimed && !failed.judged(f.Point)) {
			return false, nil
		}
	}
	return true, nil
}

// isUntimed reports whether a journal passes the blast radius although it does not say how long it ran.
// Time is all that a journal measures of that point, so without it the pass is a judgement alone.
func (r records) isUntimed(run Standing, point string) (bool, error) {
	if point != "blast_radius" || run.Format != report.ChaosToolkit {
		return false, nil
	}
	evidence, err := r.evidence(run.Report)
	if err != nil {
		return false, err
	}
	return evidence.StartedAt.IsZero() || evidence.EndedAt.Before(evidence.StartedAt), nil
}

// fixByRecentRun looks among a plan's last runs for one that fixes a finding whose evidence has changed.
func fixByRecentRun(tx *store.Tx, findingID string) error {
	const mostRuns = 20
	r := recordsIn(tx)
	f, err := r.finding(findingID)
	if err != nil {
		return err
	}
	if f.State == Fixed {
		return nil
	}
	const since = "plan_id = ? AND withdrawn = 0 AND ran_at >= ?" + latestFirst + " LIMIT ?"
	runs, err := selectAll[Report](r, "reports", since, f.PlanID, f.RanAt, mostRuns)
	if err != nil {
		return err
	}
	for _, run := range runs {
		standing, err := r.standing(run)
		if err != nil {
			return err
		}
		fixed, err := r.fixedAmong([]Finding{f}, standing)
		if err != nil {
			return err
		}
		if len(fixed) > 0 {
			return tx.AppendAs(store.SystemActor, f.ID, FindingFixed{ReportID: run.ID})
		}
	}
	return nil
}

// recheckFixes reopens each finding that a report has fixed, if its evidence no longer counts.
func recheckFixes(tx *store.Tx, reportID string) error {
	fixed, err := recordsIn(tx).findings("fixed_by <> '' AND fixed_by = ?", reportID)
	if err != nil {
		return err
	}
	slices.SortFunc(fixed, byAge)
	for _, f := range fixed {
		if err := recheckFix(tx, f); err != nil {
			return err
		}
	}
	return nil
}

// recheckFix does not ask whether the run's revision is still the approved one. It was when the run fixed the finding.
func recheckFix(tx *store.Tx, f Finding) error {
	r := recordsIn(tx)
	run, err := r.standingByID(f.FixedBy)
	if err != nil {
		return err
	}
	reason := run.againstFixing()
	if reason == "" {
		strongEnough, err := r.isStrongEnough(run, f)
		if err != nil {
			return err
		}
		if strongEnough {
			return nil
		}
		reason = "the report that fixed it has weaker evidence than the failure"
	}
	if err := tx.AppendAs(store.SystemActor, f.ID, FixLapsed{ReportID: run.ID, Reason: reason}); err != nil {
		return err
	}
	return fixByRecentRun(tx, f.ID)
}

// fixedUnderRevokedKeys finds the findings that are still recorded as fixed by a report whose key is revoked.
// There are some only until reopenRevokedFixes has caught up with a revocation.
func (r records) fixedUnderRevokedKeys() ([]Finding, error) {
	const most = 50
	const revoked = "fix_key <> '' AND fix_key IN (SELECT id FROM signing_keys WHERE project = ? AND revoked = 1) LIMIT ?"
	found, err := r.findings(revoked, r.project, most)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, byAge)
	return found, nil
}

// reopenRevokedFixes works in pieces, since one key may have signed every fix in the project.
func (s *Service) reopenRevokedFixes(ctx context.Context, project string) error {
	for {
		waiting, err := s.recordsOf(ctx, project).fixedUnderRevokedKeys()
		if err != nil {
			return err
		}
		if len(waiting) == 0 {
			return nil
		}
		if err := s.guard.Store().DoAsSystem(ctx, project, reopenSomeRevokedFixes); err != nil {
			return err
		}
	}
}

func reopenSomeRevokedFixes(tx *store.Tx) error {
	waiting, err := recordsIn(tx).fixedUnderRevokedKeys()
	if err != nil {
		return err
	}
	_, err = store.Piece(waiting, func(f Finding) error { return recheckFix(tx, f) })
	return err
}
