package experiment

import (
	"slices"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/store"
)

// followFindings brings a plan's findings up to date with one of its reports. A repeat changes nothing.
// failed holds the points that fail, or at least those that have no finding yet.
func (s *Service) followFindings(tx *store.Tx, r Report, failed []report.Point) error {
	if apart, err := s.standsApart(recordsIn(tx), r); apart || err != nil {
		return err
	}
	standing, err := recordsIn(tx).standing(r)
	if err != nil {
		return err
	}
	if err := recordFailures(tx, standing, failed); err != nil {
		return err
	}
	if err := fixBy(tx, run{Standing: standing}); err != nil {
		return err
	}
	if latest, err := recordsIn(tx).latestRun(r.Plan.ID); err != nil || latest.ID == r.ID {
		return err
	}
	return fixByLatestRun(tx, r.Plan.ID) // a failure that is sent late may be fixed already
}

// standsApart reports whether a report speaks only for a sample workflow, and so opens no finding. Its own word is not enough:
// one that names a release, or a plan that the project has sent or requires, is about the project whatever it calls itself.
func (s *Service) standsApart(r records, of Report) (bool, error) {
	if of.Basis != report.Sample || of.Release != "" {
		return false, nil
	}
	sent, err := r.lastRevision(of.Plan.ID)
	if sent != nil || err != nil {
		return false, err
	}
	rules, err := s.rules(r)
	return !slices.Contains(rules.RequiredPlans, of.Plan.ID), err
}

func recordFailures(tx *store.Tx, s Standing, failed []report.Point) error {
	recorded, err := recordsIn(tx).findingsOf(s.ID)
	for i := 0; i < len(failed) && err == nil; i++ {
		if !slices.ContainsFunc(recorded, func(f Finding) bool { return f.Point == failed[i].ID }) {
			err = recordFailure(tx, s, failed[i])
		}
	}
	return err
}

func recordFailure(tx *store.Tx, s Standing, point report.Point) error {
	known, err := selectFirst[Finding](recordsIn(tx), findingsTable, "plan_id = ? AND point = ? AND state <> 'fixed'", s.Plan.ID, point.ID)
	switch failure := failureOf(s, point); {
	case err != nil:
		return err
	case known != nil:
		return tx.AppendAs(store.SystemActor, known.ID, FindingRecurred{failure})
	default:
		return tx.AppendAs(store.SystemActor, ids.New(), FindingOpened{PlanID: s.Plan.ID, Digest: s.Plan.Digest, Point: point.ID, Title: point.Title, Failure: failure})
	}
}

// fixByLatestRun looks at a plan's latest run again, after something that may let it count as a fix.
func fixByLatestRun(tx *store.Tx, planID string) error {
	r := recordsIn(tx)
	latest, err := r.standingOf(r.latestRun(planID))
	if err != nil || latest == nil {
		return err
	}
	return fixBy(tx, run{Standing: *latest})
}

func fixBy(tx *store.Tx, candidate run) error {
	r := recordsIn(tx)
	unfixed, err := r.unfixed(candidate.Plan.ID)
	accepted := map[string]bool{}
	for _, f := range unfixed {
		accepted[f.Point] = f.State == Accepted
	}
	if err != nil || candidate.SignOff == SignOffRejected || !candidate.passesApartFrom(accepted) {
		return err
	}
	approved, err := r.revisionIn(candidate.Plan.ID, PlanApproved)
	candidate.planApproved = approved != nil
	for _, f := range unfixed {
		if err == nil && candidate.fixes(f) {
			err = tx.AppendAs(store.SystemActor, f.ID, FindingFixed{ReportID: candidate.ID})
		}
	}
	return err
}
