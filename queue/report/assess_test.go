package report_test

import (
	"slices"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

func pointIDs(points []report.Point) []string {
	var ids []string
	for _, point := range points {
		ids = append(ids, point.ID)
	}
	return ids
}

// vouchForAll is a person who calls every point a pass.
func vouchForAll(r *report.Report) report.Assessment {
	judgements := []report.Judgement{{Point: "runtime", Verdict: report.Pass, Reason: "I saw it", By: "reviewer"}}
	for _, id := range pointIDs(report.Assess(r).Points) {
		judgements = append(judgements, report.Judgement{Point: id, Verdict: report.Pass, Reason: "I saw it", By: "reviewer"})
	}
	return report.Assess(r, judgements...)
}

func TestGoodEvidencePassesEverywhere(t *testing.T) {
	p := reporttest.Plan(t)
	r := reporttest.Passing(p)
	a := report.Assess(r)
	all := []report.Verdict{a.Verdict, a.Containment, a.Recovery, a.Cleanup, a.Runtime.Verdict}
	for _, answer := range a.Answers {
		all = append(all, answer.Verdict)
	}
	if report.Combine(all...) != report.Pass || len(a.Answers) != 7 ||
		a.Activation != report.ActivationProven || len(r.Departures(p)) > 0 {
		t.Errorf("verdicts %v, reasons %v, departures %v", all, a.Reasons(), r.Departures(p))
	}
}

func TestAStatedPassDoesNotHideADuplicateCharge(t *testing.T) {
	a := report.Assess(reporttest.DuplicateCharge(reporttest.Plan(t)))
	failed := pointIDs(a.With(report.Fail))
	if a.Verdict != report.Fail || a.Containment != report.Fail || a.Recovery != report.Pass ||
		a.Answers[2].Verdict != report.Fail ||
		!slices.Equal(failed, []string{"effects/duplicates", "invariants/one-charge"}) {
		t.Errorf("got %+v", a)
	}
}

func TestEachFlawInTheEvidenceShowsOnItsPoint(t *testing.T) {
	type R = report.Report
	const fail, open, untested = "fail", "open to judgement", "untested"
	read := func(kind plan.Kind, id string, phase report.Phase, run string, value plan.Value) func(*R) {
		return func(r *R) {
			c := r.Check(kind, id)
			c.Readings = append(c.Readings, report.Reading{Phase: phase, Run: run, Value: value})
		}
	}
	faulted := reporttest.FaultedRun
	for _, c := range []struct {
		point, want string
		spoil       func(*R)
	}{
		{"activation", untested, func(r *R) { r.Runs[1].Injection = "" }},
		{"activation", untested, func(r *R) { r.Runs[1].Injection = report.InjectionFailed }},
		{"activation", open, func(r *R) { r.Runs[1].Proofs[0].Count = 0 }},
		{"control", untested, func(r *R) { r.Runs[0].Outcome = report.Failed }},
		{"control", untested, read(plan.Invariant, "one-charge", report.After, reporttest.ControlRun, "2")},
		{"baseline", untested, read(plan.SteadyState, "vendor-up", report.Baseline, "", "503")},
		{"completion", untested, func(r *R) { r.Completion = report.Dry }},
		{"completion", untested, func(r *R) { r.Completion = report.Partial }},
		{"invariants/one-charge", fail, read(plan.Invariant, "one-charge", report.During, faulted, "2")},
		{"invariants/one-charge", open, func(r *R) { r.Check(plan.Invariant, "one-charge").Readings[1].Value = "" }},
		{"service_targets/paid", fail, read(plan.ServiceTarget, "paid", report.After, faulted, "0")},
		{"steady_state/vendor-up", fail, read(plan.SteadyState, "vendor-up", report.After, faulted, "503")},
		{"expected/pages", fail, read(plan.Expected, "pages", report.After, faulted, "40")},
		{"abort_if/foreign-write", fail, read(plan.Abort, "foreign-write", report.During, faulted, "1")},
		{"cleanup/no-charges-left", fail, read(plan.Cleanup, "no-charges-left", report.Final, "", "1")},
		{"effects/scope", fail, func(r *R) { r.Effects[0].Tenant = "customer" }},
		{"effects/duplicates", open, func(r *R) { r.Runs[1].EffectsRead = false }},
		{"blast_radius", fail, func(r *R) { r.Runs[1].Calls = 20 }},
		{"blast_radius", fail, func(r *R) { r.Runs[1].EndedAt = r.EndedAt.Add(time.Hour) }},
		{"blast_radius", open, func(r *R) { r.Runs[0].Calls, r.Runs[1].Calls = 0, 0 }},
		{"blast_radius", open, func(r *R) { r.Runs[1].EndedAt, r.EndedAt = time.Time{}, time.Time{} }},
		{"blast_radius", open, func(r *R) { r.Runs[1].EndedAt, r.EndedAt = time.Time{}, r.EndedAt.Add(time.Hour) }},
		{"abort_if/foreign-write", open, func(r *R) { r.Check(plan.Abort, "foreign-write").Readings = nil }},
		{"abort_if/foreign-write", open, func(r *R) { r.Check(plan.Abort, "foreign-write").Readings[0].Value = "" }},
		{"receipt", open, func(r *R) { r.Receipt = &report.Receipt{} }},
		{"detection/time", fail, func(r *R) { r.Timeline[1].At = r.EndedAt.Add(time.Minute) }},
		{"detection/time", open, func(r *R) { r.Timeline[1].At = r.StartedAt }},
		{"question/detected_promptly", open, func(r *R) { r.Timeline = slices.Delete(r.Timeline, 1, 2) }},
		{"recovery/time", fail, func(r *R) { r.Timeline[3].At = r.EndedAt.Add(time.Hour) }},
		{"recovery/time", fail, func(r *R) { r.Timeline[3].Kind = report.NotRecovered }},
		{
			"recovery/manual_steps",
			fail,
			func(r *R) { r.ManualSteps = []plan.ManualStep{{Description: "Edit rows", NeedsSpecialist: true}} },
		},
		{"recovery/point", fail, func(r *R) { r.Drill = &report.Drill{DataLoss: new(duration.Duration(time.Second))} }},
		{"recovery/point", open, func(r *R) { r.Drill = &report.Drill{} }},
		{"rollback", fail, func(r *R) { r.Journal = r.Journal[:5] }},
		{"rollback", fail, func(r *R) { r.Journal = append(r.Journal, r.Journal[2]) }},
		{"receipt", fail, func(r *R) { r.Receipt.Remaining = []string{"toxic"} }},
		{"receipt", open, func(r *R) { r.Receipt = nil }},
	} {
		r := reporttest.Passing(reporttest.Plan(t))
		c.spoil(r)
		a := report.Assess(r)
		point, _ := a.Point(c.point)
		computed := map[string]report.Verdict{
			fail:     report.Fail,
			open:     report.Inconclusive,
			untested: report.Inconclusive,
		}[c.want]
		judged := map[string]report.Verdict{fail: report.Fail, open: report.Pass, untested: report.Inconclusive}[c.want]
		if point.Verdict != computed || a.Verdict != computed || vouchForAll(r).Verdict != judged {
			t.Errorf("want %s %s; got %+v, overall %s, judged %s", c.point, c.want, point, a.Verdict, vouchForAll(r).Verdict)
		}
		if c.want == untested && (a.Containment == report.Pass || a.Recovery == report.Pass) {
			t.Errorf("%s is untested, yet containment is %s and recovery %s", c.point, a.Containment, a.Recovery)
		}
	}
}

func TestOnlyTheRealProcessIsRuntimeEvidence(t *testing.T) {
	for _, basis := range []report.Basis{report.Fixture, report.Sample} {
		r := reporttest.Passing(reporttest.Plan(t))
		r.Basis = basis
		if a := vouchForAll(r); a.Verdict != report.Pass || a.Runtime.Verdict != report.Fail {
			t.Errorf("%s: verdict %s, runtime %s", basis, a.Verdict, a.Runtime.Verdict)
		}
	}
}

func TestJudgements(t *testing.T) {
	r := reporttest.DuplicateCharge(reporttest.Plan(t))
	r.Receipt = nil
	for _, c := range []struct{ point, reason, code string }{
		{"receipt", "I looked", ""}, {"receipt", " ", "invalid"}, {"nothing", "x", "invalid"},
		{"effects/duplicates", "It was refunded", "not_settleable"}, {"rollback", "x", "not_settleable"},
	} {
		err := report.Assess(r).CheckJudgement(report.Judgement{
			Point:   c.point,
			Verdict: report.Pass,
			Reason:  c.reason,
			By:      "reviewer",
		})
		if problem.Code(err) != c.code {
			t.Errorf("judging %s gave %v, want %q", c.point, err, c.code)
		}
	}
	first := report.Judgement{Point: "receipt", Verdict: report.Pass, Reason: "Looks clean", By: "reviewer"}
	second := report.Judgement{Point: "receipt", Verdict: report.Fail, Reason: "A queue is left", By: "operator"}
	a := report.Assess(r, first, second)
	if point, _ := a.Point("receipt"); a.Cleanup != report.Fail || *point.Judgement != second {
		t.Errorf("cleanup is %s by %+v", a.Cleanup, point)
	}
}

func TestAReportCannotQuietlyDepartFromItsPlan(t *testing.T) {
	p := reporttest.Plan(t)
	for name, depart := range map[string]func(*report.Report){
		"another revision": func(r *report.Report) { r.Bind(reporttest.Plan(t, "If the", "When the")) },
		"a looser limit":   func(r *report.Report) { r.Check(plan.Invariant, "one-charge").AtMost = "2" },
		"a missing check":  func(r *report.Report) { r.Checks = r.Checks[1:] },
		"a longer target":  func(r *report.Report) { r.Limits.RecoveryTarget *= 2 },
		"elsewhere":        func(r *report.Report) { r.Environment = "laptop" },
		"another fault":    func(r *report.Report) { r.Fault.Response = plan.Slow },
	} {
		r := reporttest.Passing(p)
		depart(r)
		if got := r.Departures(p); len(got) != 1 {
			t.Errorf("%s: departures %v", name, got)
		}
	}
}
