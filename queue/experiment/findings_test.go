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
	each(t, func(t *testing.T, b *bench) {
		earlier, failed := b.passing(), b.failing()
		b.send(failed)
		b.send(b.failing())
		changed := func(change func(*report.Report)) []byte {
			r := b.passing()
			change(r)
			return r.Sign(b.key).JSON()
		}
		for name, file := range map[string][]byte{
			"an earlier run":  earlier.Sign(b.key).JSON(),
			"the same run":    changed(func(r *report.Report) { r.ID = "run-3" }),
			"unsigned":        b.passing().JSON(),
			"a fixture":       changed(func(r *report.Report) { r.Basis = report.Fixture }),
			"no fault":        changed(func(r *report.Report) { r.Runs[1].Injection = "" }),
			"inconclusive":    b.unmeasured().Sign(b.key).JSON(),
			"a looser check":  changed(func(r *report.Report) { r.Check(plan.Invariant, "one-charge").AtMost = "2" }),
			"a weakened plan": b.next(reporttest.Passing(reporttest.Plan(t, weakened...))).Sign(b.key).JSON(),
			"another plan":    b.next(reporttest.Passing(reporttest.Plan(t, "id: lost-reply", "id: other"))).Sign(b.key).JSON(),
		} {
			if b.sendAs(b.lab, file); len(b.findings(experiment.Open)) != 2 {
				t.Fatalf("%s fixed a finding", name)
			}
		}
		fix := b.send(b.passing())
		b.wantFindings(experiment.Fixed, oneCharge, duplicates)
		if f := b.findings(experiment.Fixed)[0]; f.FixedBy != fix.ID || f.Failures != 2 {
			t.Errorf("got %+v", f)
		}
		b.send(failed)
		b.wantFindings(experiment.Open)
		b.send(b.failing())
		b.wantFindings(experiment.Open, oneCharge, duplicates)
	})
}

func TestASampleOpensFindingsOnlyIfItNamesSomethingOfTheProjects(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		b.signOff(b.send(b.passing()))
		send := func(planID string, basis report.Basis, release string) (findings int) {
			r := b.next(reporttest.DuplicateCharge(reporttest.Plan(t, "id: lost-reply", "id: "+planID)))
			r.Basis, r.Release = basis, release
			return len(b.report(b.send(r).ID).Findings)
		}
		if send("twin", report.Sample, "") != 0 {
			t.Error("a sample opened findings")
		}
		b.wantRelease("")

		b.propose("id: lost-reply", "id: sent")
		b.Policy("experiments: {required_plans: [lost-reply, required]}")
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
	each(t, func(t *testing.T, b *bench) {
		r := b.passing()
		var points []string
		for i, c := range r.Checks {
			if c.Kind == plan.Expected {
				r.Checks[i].Readings, points = nil, append(points, "expected/"+c.ID)
			}
		}
		id, refusals := b.send(r).ID, make(chan error)
		for _, point := range points {
			go func() { refusals <- b.judge(id, point, report.Pass) }()
		}
		for range points {
			b.OK(<-refusals)
		}
		if got := b.report(id); len(got.Judgements) < 2 || got.Verdict != report.Pass {
			t.Errorf("the stored verdict is %s after %+v", got.Verdict, got.Judgements)
		}
	})
}

func TestAFailureThatIsSentLateIsAlreadyFixed(t *testing.T) {
	each(t, func(_ *testing.T, b *bench) {
		failed := b.failing()
		passed := b.send(b.passing())
		b.send(failed)
		b.wantFindings(experiment.Fixed, oneCharge, duplicates)
		b.signOff(passed)
		b.wantRelease("")
	})
}

func TestApprovingItsPlanLetsARunFixFindings(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		b.send(b.failing())
		edit := []string{"id: one-charge", "id: single-charge"}
		b.send(b.next(reporttest.Passing(reporttest.Plan(t, edit...))))
		proposal := b.propose(edit...)
		b.wantFindings(experiment.Fixed)
		b.Decide(b.dana, proposal.ReviewID, review.Approve)
		b.wantFindings(experiment.Fixed, oneCharge, duplicates)
	})
}

func TestAFailedPlanPassesOnlyUnderAnUnexpiredRisk(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		b.wantRelease("no report for this release")
		first := b.send(b.failing())
		b.accept(b.findings(experiment.Open)[0])
		b.wantRelease("(effects/duplicates), with no accepted risk")

		partly := b.passing()
		partly.Check(plan.Invariant, "one-charge").Readings[1].Value = "2"
		second := b.send(partly)
		b.wantFindings(experiment.Fixed, duplicates)
		b.wantFindings(experiment.Accepted, oneCharge)
		if got := b.Review(first.ReviewID).State; got != review.Cancelled {
			t.Errorf("the earlier run's review is %s", got)
		}
		b.wantRelease("not signed off")
		if b.signOff(second).Qualifies() {
			t.Error("a failed report qualifies")
		}
		if release := b.wantRelease(""); release.Plans[0].Result != experiment.RiskTaken || len(release.Risks) != 1 || release.Risks[0].Risk.Owner != "omar" {
			t.Errorf("got %+v", release)
		}

		b.Clock.Advance(time.Hour)
		for range 2 { // before the sweep and after it
			b.wantRelease("A finding is open")
			b.wantFindings(experiment.Open, oneCharge)
			b.wantFindings(experiment.Accepted)
			b.Advance(0)
		}
		counts, err := experiment.CountFindings(b.Read(), b.Project)
		if b.OK(err); counts[experiment.Open] != 1 || counts[experiment.Accepted] != 0 || len(b.Events("finding.reopened")) != 1 {
			t.Errorf("the counts are %v", counts)
		}

		b.accept(b.findings(experiment.Open)[0])
		next := b.passing()
		next.Release = "v2"
		b.send(next)
		b.wantFindings(experiment.Fixed, oneCharge, duplicates)
		b.wantRelease("")
		b.Advance(time.Hour)
		b.wantRelease("no accepted risk in force")
	})
}

func TestAnAcceptedRiskExcusesNothingElse(t *testing.T) {
	each(t, func(_ *testing.T, b *bench) {
		r := b.failing()
		r.Check(plan.Expected, "cause").Readings = nil
		b.signOff(b.send(r))
		for _, f := range b.findings(experiment.Open) {
			b.accept(f)
		}
		b.wantRelease("not measured")
		b.signOff(b.sendAs(b.lab, b.failing().JSON()))
		b.wantRelease("It is not signed.")
		b.signOff(b.send(b.failing()))
		b.wantRelease("")
	})
}

func TestARiskNeedsAPersonAnOwnerAReasonAndAnExpiry(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		b.send(b.failing())
		f, soon := b.findings(experiment.Open)[0], b.Clock.Now().Add(time.Hour)
		for _, bad := range []experiment.Acceptance{
			{Reason: "r", ExpiresAt: soon},
			{Owner: "ghost", Reason: "r", ExpiresAt: soon},
			{Owner: "omar", Reason: " ", ExpiresAt: soon},
			{Owner: "omar", Reason: "r"},
			{Owner: "omar", Reason: "r", ExpiresAt: b.Clock.Now()},
			{Owner: "omar", Reason: "r", ExpiresAt: soon.AddDate(0, 0, 90)},
		} {
			_, err := b.Experiments.AcceptRisk(t.Context(), b.dana, f.ID, bad)
			b.Refused(err, "invalid")
		}
		good := experiment.Acceptance{Owner: "omar", Reason: "r", ExpiresAt: soon}
		_, err := b.Experiments.AcceptRisk(t.Context(), b.lab, f.ID, good)
		b.Refused(err, "forbidden")
		b.accept(f)
		if b.accept(f); len(b.Events("finding.accepted")) != 1 {
			t.Error("a repeat was recorded")
		}
		b.send(b.passing())
		_, err = b.Experiments.AcceptRisk(t.Context(), b.dana, f.ID, good)
		b.Refused(err, "already_fixed")
	})
}

func TestAReleaseNeedsEveryRequiredPlanAndNoOpenFinding(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		b.signOff(b.send(b.passing()))
		b.Policy("experiments: {required_plans: [lost-reply, other]}")
		b.wantRelease("Plan other: There is no report")
		b.Policy("experiments: {required_plans: []}")
		b.wantRelease("requires no plan")
		b.Policy("experiments: {required_plans: [lost-reply]}")
		b.wantRelease("")

		elsewhere := b.next(reporttest.DuplicateCharge(reporttest.Plan(t, "id: lost-reply", "id: other")))
		elsewhere.Release = "v2"
		b.send(elsewhere)
		b.wantRelease("A finding is open in plan other")
		page, err := b.Experiments.Releases(t.Context(), b.lab, store.Paging{Limit: 1})
		b.OK(err)
		rest, err := b.Experiments.Releases(t.Context(), b.lab, store.Paging{Cursor: page.Next})
		if b.OK(err); page.Items[0].Plans[0].Result != experiment.Missing || len(rest.Items) != 1 || rest.Items[0].Plans[0].Result != experiment.Qualified {
			t.Errorf("got %+v, then %+v", page, rest)
		}
	})
}
