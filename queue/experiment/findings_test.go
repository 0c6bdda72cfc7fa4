package experiment_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

const (
	duplicates = "effects/duplicates"
	oneCharge  = "invariants/one-charge"
)

func TestOnlyALaterRunWithEvidenceAsStrongFixesAFinding(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		earlier, failed := f.passing(), f.failing()
		f.send(failed)
		f.send(f.failing())
		changed := func(change func(*report.Report)) []byte {
			r := f.passing()
			change(r)
			return r.Sign(f.key).JSON()
		}
		for name, file := range map[string][]byte{
			"an earlier run":  earlier.Sign(f.key).JSON(),
			"the same run":    changed(func(r *report.Report) { r.ID = "run-3" }),
			"unsigned":        f.passing().JSON(),
			"a fixture":       changed(func(r *report.Report) { r.Basis = report.Fixture }),
			"no fault":        changed(func(r *report.Report) { r.Runs[1].Injection = "" }),
			"inconclusive":    f.unmeasured().Sign(f.key).JSON(),
			"a looser check":  changed(func(r *report.Report) { r.Check(plan.Invariant, "one-charge").AtMost = "2" }),
			"a weakened plan": f.signedUnder(weakened...),
			"another plan":    f.signedUnder("id: lost-reply", "id: other"),
		} {
			f.sendAs(f.lab, file)
			if len(f.findings(experiment.Open)) != 2 {
				t.Fatalf("%s fixed a finding", name)
			}
		}
		fix := f.send(f.passing())
		f.wantFindings(experiment.Fixed, oneCharge, duplicates)
		if finding := f.findings(experiment.Fixed)[0]; finding.FixedBy != fix.ID || finding.Failures != 2 {
			t.Errorf("got %+v", finding)
		}
		f.send(failed)
		f.wantFindings(experiment.Open)
		f.send(f.failing())
		f.wantFindings(experiment.Open, oneCharge, duplicates)
	})
}

func TestASampleOpensFindingsOnlyIfItNamesSomethingOfTheProjects(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		f.signOff(f.send(f.passing()))
		send := func(planID string, basis report.Basis, release string) (findings int) {
			r := f.next(reporttest.DuplicateCharge(reporttest.Plan(t, "id: lost-reply", "id: "+planID)))
			r.Basis = basis
			r.Release = release
			return len(f.report(f.send(r).ID).Findings)
		}
		if send("twin", report.Sample, "") != 0 {
			t.Error("a sample opened findings")
		}
		f.wantRelease("")

		f.propose("id: lost-reply", "id: sent")
		f.Policy("experiments: {required_plans: [lost-reply, required]}")
		for name, findings := range map[string]int{
			"a sample of a release":         send("named", report.Sample, "v2"),
			"a sample of a plan once sent":  send("sent", report.Sample, ""),
			"a sample of a required plan":   send("required", report.Sample, ""),
			"a fixture":                     send("fixture", report.Fixture, ""),
			"a real run of a sample's plan": send("twin", report.Runtime, ""),
		} {
			if findings != 2 {
				t.Errorf("%s opened %d findings", name, findings)
			}
		}
	})
}

func TestJudgementsMadeAtOnceAllCount(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		r := f.passing()
		var points []string
		for i, c := range r.Checks {
			if c.Kind == plan.Expected {
				r.Checks[i].Readings = nil
				points = append(points, "expected/"+c.ID)
			}
		}
		id := f.send(r).ID
		refusals := make(chan error)
		for _, point := range points {
			go func() { refusals <- f.judge(id, point, report.Pass) }()
		}
		for range points {
			f.OK(<-refusals)
		}
		if got := f.report(id); len(got.Judgements) < 2 || got.Verdict != report.Pass {
			t.Errorf("the stored verdict is %s after %+v", got.Verdict, got.Judgements)
		}
	})
}

func TestAFailureThatIsSentLateIsAlreadyFixed(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f *fixture) {
		failed := f.failing()
		passed := f.send(f.passing())
		f.send(failed)
		f.wantFindings(experiment.Fixed, oneCharge, duplicates)
		f.signOff(passed)
		f.wantRelease("")
	})
}

func TestApprovingItsPlanLetsARunFixFindings(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		f.send(f.failing())
		edit := []string{"id: one-charge", "id: single-charge"}
		f.send(f.next(reporttest.Passing(reporttest.Plan(t, edit...))))
		proposal := f.propose(edit...)
		f.wantFindings(experiment.Fixed)
		f.Decide(f.dana, proposal.ReviewID, review.Approve)
		f.wantFindings(experiment.Fixed, oneCharge, duplicates)
	})
}

func TestAFailedPlanPassesOnlyUnderAnUnexpiredRisk(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		f.wantRelease("no report for this release")
		first := f.send(f.failing())
		f.accept(f.findings(experiment.Open)[0])
		f.wantRelease("took effect 2 times in fault-1. There is no accepted risk")

		partly := f.passing()
		partly.Check(plan.Invariant, "one-charge").Readings[1].Value = "2"
		second := f.send(partly)
		f.wantFindings(experiment.Fixed, duplicates)
		f.wantFindings(experiment.Accepted, oneCharge)
		if got := f.Review(first.ReviewID).State; got != review.Cancelled {
			t.Errorf("the earlier run's review is %s", got)
		}
		f.wantRelease("not signed off")
		if f.signOff(second).Qualifies() {
			t.Error("a failed report qualifies")
		}
		release := f.wantRelease("")
		ownedByOmar := len(release.Risks) == 1 && release.Risks[0].Risk.Owner == "omar"
		if release.Plans[0].Result != experiment.RiskTaken || !ownedByOmar {
			t.Errorf("got %+v", release)
		}

		f.Clock.Advance(time.Hour)
		for range 2 { // before the sweep and after it
			f.wantRelease("A finding is open")
			f.wantFindings(experiment.Open, oneCharge)
			f.wantFindings(experiment.Accepted)
			f.Advance(0)
		}
		counts, err := experiment.CountFindings(f.Read(), f.Project)
		f.OK(err)
		if counts[experiment.Open] != 1 || counts[experiment.Accepted] != 0 || len(f.Events("finding.reopened")) != 1 {
			t.Errorf("the counts are %v", counts)
		}

		f.accept(f.findings(experiment.Open)[0])
		next := f.passing()
		next.Release = "v2"
		f.send(next)
		f.wantFindings(experiment.Fixed, oneCharge, duplicates)
		f.wantRelease("")
		f.Advance(time.Hour)
		f.wantRelease("There is no accepted risk")
	})
}

func TestAnAcceptedRiskExcusesNothingElse(t *testing.T) {
	eachFixture(t, func(_ *testing.T, f *fixture) {
		r := f.failing()
		r.Check(plan.Expected, "cause").Readings = nil
		f.signOff(f.send(r))
		for _, finding := range f.findings(experiment.Open) {
			f.accept(finding)
		}
		f.wantRelease("not measured")
		f.signOff(f.sendAs(f.lab, f.failing().JSON()))
		f.wantRelease("It is not signed.")
		f.signOff(f.send(f.failing()))
		f.wantRelease("")
	})
}

func TestARiskNeedsAPersonAnOwnerAReasonAndAnExpiry(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		f.send(f.failing())
		finding := f.findings(experiment.Open)[0]
		soon := f.Clock.Now().Add(time.Hour)
		for _, bad := range []experiment.Acceptance{
			{Reason: "r", ExpiresAt: soon},
			{Owner: "ghost", Reason: "r", ExpiresAt: soon},
			{Owner: "omar", Reason: " ", ExpiresAt: soon},
			{Owner: "omar", Reason: "r"},
			{Owner: "omar", Reason: "r", ExpiresAt: f.Clock.Now()},
			{Owner: "omar", Reason: "r", ExpiresAt: soon.AddDate(0, 0, 90)},
		} {
			_, err := f.Experiments.AcceptRisk(t.Context(), f.dana, finding.ID, bad)
			f.Refused(err, "invalid")
		}
		good := experiment.Acceptance{Owner: "omar", Reason: "r", ExpiresAt: soon}
		_, err := f.Experiments.AcceptRisk(t.Context(), f.lab, finding.ID, good)
		f.Refused(err, "forbidden")
		f.accept(finding)
		f.accept(finding)
		if len(f.Events("finding.accepted")) != 1 {
			t.Error("a repeat was recorded")
		}
		f.send(f.passing())
		_, err = f.Experiments.AcceptRisk(t.Context(), f.dana, finding.ID, good)
		f.Refused(err, "already_fixed")
	})
}

func TestAReleaseNeedsEveryRequiredPlanAndNoOpenFinding(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		f.signOff(f.send(f.passing()))
		f.Policy("experiments: {required_plans: [lost-reply, other]}")
		f.wantRelease("Plan other: There is no report")
		f.Policy("experiments: {required_plans: []}")
		f.wantRelease("requires no plan")
		f.Policy("experiments: {required_plans: [lost-reply]}")
		f.wantRelease("")

		elsewhere := f.next(reporttest.DuplicateCharge(reporttest.Plan(t, "id: lost-reply", "id: other")))
		elsewhere.Release = "v2"
		f.send(elsewhere)
		f.wantRelease("A finding is open in plan other")
		page, err := f.Experiments.Releases(t.Context(), f.lab, store.Paging{Limit: 1})
		f.OK(err)
		rest, err := f.Experiments.Releases(t.Context(), f.lab, store.Paging{Cursor: page.Next})
		f.OK(err)
		restQualified := len(rest.Items) == 1 && rest.Items[0].Plans[0].Result == experiment.Qualified
		if page.Items[0].Plans[0].Result != experiment.Missing || !restQualified {
			t.Errorf("got %+v, then %+v", page, rest)
		}
	})
}
