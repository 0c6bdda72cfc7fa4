package experiment_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/store"
)

// storeAsPassing records a report as an earlier version could have: signed, signed off, and passing on every point.
func (f *fixture) storeAsPassing(r *report.Report) (id string) {
	f.T.Helper()
	id = ids.New()
	received := experiment.Received{
		Heading: experiment.Heading{
			Digest: r.Digest(), RunID: r.ID, Title: r.Title, Format: r.Format, Basis: r.Basis,
			Plan: r.Plan, Release: r.Release, RanAt: r.EndedAt,
		},
		Outcome: experiment.Outcome{Verdict: report.Pass, Activation: report.ActivationProven},
	}
	for _, point := range report.Assess(r).Points {
		received.Passed = append(received.Passed, point.ID)
	}
	run := func(tx *store.Tx) (err error) {
		received.Body, err = tx.PutBody(id, r.JSON())
		if err != nil {
			return err
		}
		return tx.Append(id, received)
	}
	f.OK(f.Store.Do(f.T.Context(), store.Command{Stream: f.Project, Actor: "lab:ci", Run: run}))
	f.record(id, experiment.Signature{KeyID: f.key.Public().ID()})
	f.record(id, experiment.Comparison{})
	f.record(id, experiment.SignedOff{Reproduced: "ran it"})
	return id
}

func TestAPassThatAnEarlierVersionStoredWronglyIsCorrected(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		right := f.storeAsPassing(forRelease("v0", f.passing()))
		tooLong := f.passing()
		tooLong.Runs[1].EndedAt = tooLong.EndedAt.Add(2 * time.Hour)
		wrong := f.storeAsPassing(tooLong)
		f.wantRelease("assessing its report again")

		for range 2 {
			f.Advance(0)
			f.wantRelease("The blast radius was exceeded")
		}
		f.wantFindings(experiment.Open, "blast_radius")
		corrections := f.Events("report.reassessed")
		if len(corrections) != 1 || corrections[0].Subject != wrong || !f.report(right).Qualifies() {
			t.Errorf("the corrections are %+v", corrections)
		}
		if got := len(f.Events("experiments.rules_applied")); got != 1 {
			t.Errorf("it went through the reports %d times", got)
		}
	})
}

func TestFindingsThatAnEarlierVersionLeftWrongAreCorrected(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		open := func(reportID, point string) (findingID string) {
			of := f.report(reportID)
			findingID = ids.New()
			sighting := experiment.Sighting{ReportID: of.ID, RunID: of.RunID, RanAt: of.RanAt, Arrival: of.Seq}
			f.record(findingID, experiment.FindingOpened{
				PlanID: of.Plan.ID, Digest: of.Plan.Digest, Point: point,
				Failure: experiment.Failure{Sighting: sighting},
			})
			return findingID
		}
		measured := open(f.storeAsPassing(f.next(reporttest.Passing(f.plan))), oneCharge)
		unread := f.passing()
		unread.Check(plan.Invariant, "one-charge").Readings = nil
		unread.Check(plan.Expected, "cause").Readings = nil
		judged := f.storeAsPassing(unread)
		open(judged, "expected/cause")
		for _, point := range []string{oneCharge, "expected/cause"} {
			outcome := f.report(judged).Outcome
			f.record(judged, experiment.Judged{Point: point, Verdict: report.Pass, Reason: "I saw it", Outcome: outcome})
		}
		f.record(measured, experiment.FindingFixed{ReportID: judged})

		f.Advance(0)
		f.wantFindings(experiment.Open, oneCharge)
		f.wantFindings(experiment.Fixed, "expected/cause")
		if got := len(f.Events("report.reassessed")); got != 0 {
			t.Errorf("%d verdicts were changed", got)
		}
	})
}
