package report_test

import (
	"testing"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

func TestEachQuestionIsAnsweredApart(t *testing.T) {
	misread := func(id string) func(*report.Report) {
		return func(r *report.Report) { r.Check(plan.Expected, id).Readings[1].Value = "7" }
	}
	for question, spoil := range map[plan.Question]func(*report.Report){
		plan.Detected:        func(r *report.Report) { r.Timeline[1].Kind = report.NotDetected },
		plan.SpreadStopped:   func(r *report.Report) { r.Effects[1].Tenant = "customer" },
		plan.RightsAndBudget: func(r *report.Report) { r.Effects = append(r.Effects, r.Effects[1]) },
		plan.PartialWorkKept: misread("draft-kept"),
		plan.CauseExplicable: misread("cause"),
		plan.OnCallAlone: func(r *report.Report) {
			r.ManualSteps = []plan.ManualStep{{Description: "Edit rows", NeedsSpecialist: true}}
		},
		plan.AlertQuality: misread("pages"),
	} {
		r := reporttest.Passing(reporttest.Plan(t))
		spoil(r)
		for _, answer := range report.Assess(r).Answers {
			want := report.Pass
			if answer.Question == question {
				want = report.Fail
			}
			if answer.Verdict != want {
				t.Errorf("with a flaw in %s, %s is %s: %v", question, answer.Question, answer.Verdict, answer.Reasons)
			}
		}
	}
}

func TestRuntimeEvidenceNamesWhatRanAndProvesItsFault(t *testing.T) {
	for missing, leaveOut := range map[string]func(*report.Report){
		"the worker":             func(r *report.Report) { r.WorkerDigest = "" },
		"the injector's version": func(r *report.Report) { r.Injector.Version = "" },
		"the fixture's revision": func(r *report.Report) { r.FixtureRevision = "" },
		"proof of the fault":     func(r *report.Report) { r.Runs[1].Proofs = nil },
	} {
		r := reporttest.Passing(reporttest.Plan(t))
		leaveOut(r)
		if got := report.Assess(r).Runtime; got.Verdict != report.Inconclusive {
			t.Errorf("without %s: %+v", missing, got)
		}
	}
}
