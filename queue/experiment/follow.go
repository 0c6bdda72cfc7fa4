package experiment

import (
	"slices"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/store"
)

// followFindings brings a plan's findings up to date with one of its reports. A repeat changes nothing.
func followFindings(tx *store.Tx, r Report, assessment report.Assessment) error {
	standing, err := recordsIn(tx).standing(r)
	if err != nil {
		return err
	}
	if err := recordFailures(tx, standing, assessment.With(report.Fail)); err != nil {
		return err
	}
	if err := fixBy(tx, run{Standing: standing, assessment: assessment}); err != nil {
		return err
	}
	if latest, err := recordsIn(tx).latestRun(r.Plan.ID); err != nil || latest.ID == r.ID {
		return err
	}
	return fixByLatestRun(tx, r.Plan.ID) // a failure that is sent late may be fixed already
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
	if unfixed, err := r.unfixed(planID); err != nil || len(unfixed) == 0 {
		return err // and no evidence need be read
	}
	latest, err := r.standingOf(r.latestRun(planID))
	if err != nil || latest == nil || len(latest.Doubts) > 0 {
		return err
	}
	assessment, err := r.assess(latest.Report)
	if err != nil {
		return err
	}
	return fixBy(tx, run{Standing: *latest, assessment: assessment})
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
