package experiment_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
)

func (f *fixture) coverage(release string) experiment.Coverage {
	f.T.Helper()
	got, err := f.Experiments.Release(f.T.Context(), f.lab, release)
	f.OK(err)
	return *got.Coverage
}

// wantCoverage takes the cells that have a plan, as "boundary class state" with commas between.
func (f *fixture) wantCoverage(release, want string) experiment.Coverage {
	f.T.Helper()
	coverage := f.coverage(release)
	var got []string
	for _, boundary := range coverage.Boundaries {
		for _, cell := range boundary.Cells {
			if cell.State != experiment.CoverageNoPlan {
				got = append(got, fmt.Sprint(boundary.Name, " ", cell.Class, " ", cell.State))
			}
		}
	}
	if strings.Join(got, ", ") != want {
		f.T.Fatalf("the coverage of %s is %q, want %q", release, got, want)
	}
	return coverage
}

func TestCoverageCountsOnlyWhatTheReleaseCheckCounts(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f *fixture) {
		const release = reporttest.Release
		f.wantCoverage(release, "payments lost_reply unproven")
		f.signOff(f.send(f.failing()))
		f.wantCoverage(release, "payments lost_reply failed")
		for _, finding := range f.findings(experiment.Open) {
			f.accept(finding)
		}
		f.wantCoverage(release, "payments lost_reply accepted_risk")

		passed := f.send(f.passing())
		f.wantCoverage(release, "payments lost_reply unproven")
		f.signOff(passed)
		f.wantCoverage(release, "payments lost_reply covered")
		f.wantCoverage("v2", "payments lost_reply unproven")

		f.Policy("experiments: {required_plans: [another]}")
		f.wantCoverage(release, "payments lost_reply not_required")
		f.Policy("experiments: {required_plans: [lost-reply]}")

		// The evidence is of one fault. It does not move to another with the plan.
		changed := f.propose("drop_reply", "throttle")
		f.wantCoverage(release, "payments lost_reply covered")
		f.Decide(f.dana, changed.ReviewID, review.Approve)
		f.wantCoverage(release, "payments throttling unproven")
		f.signOff(f.sendAs(f.lab, f.signedUnder("drop_reply", "throttle")))
		f.wantCoverage(release, "payments throttling covered")

		f.revoke("ci")
		f.wantCoverage(release, "payments throttling unproven")
	})
}

func TestAWithdrawnReportHasNoPartInCoverage(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f *fixture) {
		f.signOff(f.send(f.passing()))
		wrong := f.sendAs(f.lab, f.failing().JSON())
		f.wantCoverage(reporttest.Release, "payments lost_reply failed")
		f.withdraw(wrong.ID)
		f.wantCoverage(reporttest.Release, "payments lost_reply covered")
	})
}

func TestTheGapsSayWhichExperimentToWriteNext(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		f.signOff(f.send(f.passing()))
		f.propose("id: lost-reply", "id: unplugged", "drop_reply", "the cable is pulled",
			"boundaries:", "boundaries:\n  - {name: model, dependency: acme-llm, retry_owner: worker}")
		f.propose("id: lost-reply", "id: lost-again")
		coverage := f.wantCoverage(reporttest.Release, "payments lost_reply covered, payments other unproven")
		if covered, all := coverage.Count(); covered != 1 || all != 15 || coverage.Truncated {
			t.Errorf("%d of %d are covered, truncated %t", covered, all, coverage.Truncated)
		}
		for i, want := range map[int]string{
			0:  "Write a plan for payments with the fault “redeliver”: its side effect could happen twice.",
			1:  "Write a plan for payments with the fault “kill”: its side effect could happen twice.",
			2:  "Write a plan for model with the fault “unavailable”: no plan tests it yet.",
			3:  "Write a plan for payments with the fault “unavailable”.",
			13: "Get a report of plan unplugged that qualifies for this release.",
		} {
			if got := coverage.Gaps[i].Next; got != want {
				t.Errorf("gap %d is %q, want %q", i, got, want)
			}
		}
		f.wantRelease("") // A gap holds no release back.
	})
}

func TestCoverageIsBounded(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		for _, id := range []string{"a", "b"} {
			boundaries := "boundaries:"
			for i := range 60 {
				boundaries += fmt.Sprintf("\n  - {dependency: %s%d, retry_owner: none}", id, i)
			}
			f.propose("id: lost-reply", "id: "+id, "boundaries:", boundaries)
		}
		coverage := f.wantCoverage(reporttest.Release, "payments lost_reply unproven")
		if len(coverage.Boundaries) != 100 || !coverage.Truncated {
			t.Errorf("it has %d boundaries, truncated %t", len(coverage.Boundaries), coverage.Truncated)
		}
	})
}
