package experiment

import (
	"slices"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/store"
)

// updateFindings brings a plan's findings up to date with one of its reports. A repeat changes nothing.
// failed holds the points that fail, or at least those that have no finding yet.
func (s *Service) updateFindings(tx *store.Tx, r Report, failed []report.Point) error {
	if r.IsWithdrawn() {
		return nil
	}
	if err := retractFailures(tx, r); err != nil {
		return err
	}
	if err := recheckFixes(tx, r.ID); err != nil {
		return err
	}
	sampleOnly, err := s.isSampleOnly(recordsIn(tx), r)
	if err != nil {
		return err
	}
	if sampleOnly {
		return nil
	}
	standing, err := recordsIn(tx).standing(r)
	if err != nil {
		return err
	}
	if err := recordFailures(tx, standing, failed); err != nil {
		return err
	}
	if err := fixBy(tx, standing); err != nil {
		return err
	}
	latest, err := recordsIn(tx).latestRun(r.Plan.ID)
	if err != nil {
		return err
	}
	if latest.ID == r.ID {
		return nil
	}
	return fixByLatestRun(tx, r.Plan.ID) // This report was sent late, so its failures may be fixed already.
}

// isSampleOnly reports whether a report speaks only for a sample workflow, and so opens no finding.
// It is not enough that the report says so. One that names a release, or a plan that the project has sent
// or requires, is about the project.
func (s *Service) isSampleOnly(r records, of Report) (bool, error) {
	if of.Basis != report.Sample || of.Release != "" {
		return false, nil
	}
	sent, err := r.lastRevision(of.Plan.ID)
	if err != nil {
		return false, err
	}
	if sent != nil {
		return false, nil
	}
	rules, err := s.rules(r)
	if err != nil {
		return false, err
	}
	return !slices.Contains(rules.RequiredPlans, of.Plan.ID), nil
}

// recordFailures records each failed point that is not yet recorded for this report.
func recordFailures(tx *store.Tx, s Standing, failed []report.Point) error {
	recorded, err := recordsIn(tx).findingsOf(s.ID)
	if err != nil {
		return err
	}
	for _, point := range failed {
		if slices.ContainsFunc(recorded, func(f Finding) bool { return f.Point == point.ID }) {
			continue
		}
		if err := recordFailure(tx, s, point); err != nil {
			return err
		}
	}
	return nil
}

// recordFailure adds a failure to its point's unfixed finding, or opens one.
func recordFailure(tx *store.Tx, s Standing, point report.Point) error {
	const unfixed = "plan_id = ? AND point = ? AND state <> 'fixed' ORDER BY seq DESC"
	known, err := selectFirst[Finding](recordsIn(tx), findingsTable, unfixed, s.Plan.ID, point.ID)
	if err != nil {
		return err
	}
	failure := failureOf(s, point)
	if known != nil {
		return tx.AppendAs(store.SystemActor, known.ID, FindingRecurred{failure})
	}
	return tx.AppendAs(store.SystemActor, ids.New(), FindingOpened{
		PlanID:  s.Plan.ID,
		Digest:  s.Plan.Digest,
		Point:   point.ID,
		Title:   point.Title,
		Failure: failure,
	})
}
