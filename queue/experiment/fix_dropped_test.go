package experiment_test

import (
	"slices"
	"testing"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
)

func TestRemovingWhatFailedFromAPlanFixesNothing(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		f.send(f.failing())
		replaced := []string{
			"id: one-charge, description: The invoice is charged at most once", "id: other",
			"is paid, at_least: 1", "is paid, at_least: 1, answers: spread_stopped",
		}
		proposal := f.propose(replaced...)
		shown, err := f.Experiments.ProposalUnder(t.Context(), f.dana, f.Review(proposal.ReviewID).Review)
		f.OK(err)
		if len(shown.Unfixed) != 2 {
			t.Errorf("the approver is shown the findings %+v", shown.Unfixed)
		}
		f.Decide(f.dana, proposal.ReviewID, review.Approve)

		blind := f.next(reporttest.Passing(reporttest.Plan(t, replaced...)))
		blind.Effects = nil
		for i := range blind.Runs {
			blind.Runs[i].EffectsRead = false
		}
		if got := f.signOff(f.send(blind)); !got.Qualifies() {
			t.Fatalf("the run does not qualify: %q", got.Reasons())
		}
		f.wantFindings(experiment.Open, oneCharge, duplicates)
		f.wantRelease("A finding is open")

		f.Decide(f.dana, f.propose().ReviewID, review.Approve)
		f.signOff(f.send(f.passing()))
		f.wantRelease("")
	})
}

func TestTheFirstReleasesWordsAreKeptForExportsAndNotShown(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		opened := experiment.FindingOpened{PlanID: "lost-reply", Point: "abort_if/storm", Title: "No abort: A storm"}
		opened.ReportID = f.send(f.passing()).ID
		opened.Reasons = []string{
			"expected not at least 100, observed 120 in fault-1",
			"expected not down, observed down in fault-2",
		}
		if got := opened.Describe(); got != "opened a finding in plan lost-reply: “No abort: A storm”" {
			t.Errorf("the description has changed to %q, so a released export would not verify", got)
		}
		f.record(ids.New(), opened)
		want := []string{
			"observed 120 in fault-1, and the plan says to stop at 100 or more",
			"observed down in fault-2, and the plan says to stop if it is down",
		}
		if got := f.findings(experiment.Open)[0].Reasons; !slices.Equal(got, want) {
			t.Errorf("the reasons are %q", got)
		}
	})
}
