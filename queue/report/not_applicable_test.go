package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

func answerTo(a report.Assessment, question plan.Question) report.Answer {
	return a.Answers[slices.Index(plan.Questions(), question)]
}

func TestAQuestionThatDoesNotApplyNeitherPassesNorBlocks(t *testing.T) {
	silent := reporttest.Plan(t, ", answers: alert_quality", "")
	if got := report.Assess(reporttest.Passing(silent)).Verdict; got != report.Inconclusive {
		t.Errorf("with the question left open, the verdict is %s", got)
	}
	aside := reporttest.Plan(t, ", answers: alert_quality}", "}\nnot_applicable: {alert_quality: It has no alerts}")
	sent, err := report.Read(reporttest.Passing(aside).JSON())
	if err != nil {
		t.Fatal(err)
	}
	a := report.Assess(sent.Report)
	answer := answerTo(a, plan.AlertQuality)
	if a.Verdict != report.Pass || answer.Verdict != report.NotApplicable || answer.Reasons[0] != "It has no alerts" {
		t.Errorf("the verdict is %s, with %+v", a.Verdict, answer)
	}
	if departures := sent.Report.Departures(aside); len(departures) > 0 {
		t.Errorf("it departs from its own plan: %v", departures)
	}
}

func TestSettingAQuestionAsideHidesNoFailure(t *testing.T) {
	p := reporttest.Plan(t, ", answers: rights_and_budget_protected", "",
		"title:", "not_applicable: {rights_and_budget_protected: It spends nothing}\ntitle:")
	a := report.Assess(reporttest.DuplicateCharge(p))
	if answer := answerTo(a, plan.RightsAndBudget); a.Verdict != report.Fail || answer.Verdict != report.Fail {
		t.Errorf("the verdict is %s, with %+v", a.Verdict, answer)
	}
}

func TestOnlyThePlanSetsAQuestionAside(t *testing.T) {
	p := reporttest.Plan(t, ", answers: alert_quality", "")
	r := reporttest.Passing(p)
	r.NotApplicable = map[plan.Question]string{plan.AlertQuality: "The runner says so"}
	if departures := r.Departures(p); len(departures) != 1 || !strings.Contains(departures[0], "not applicable") {
		t.Errorf("the departures are %v", departures)
	}
	r.NotApplicable[plan.AlertQuality] = " "
	if err := r.Validate(); err == nil || !strings.Contains(err.Error(), "needs a reason") {
		t.Errorf("with no reason: %v", err)
	}
}

func TestReadingsThatAreTheSameWithNoFaultDrawAWarning(t *testing.T) {
	r := reporttest.Passing(reporttest.Plan(t)) // Its control reads the same as its faulted run.
	wantWarnings := func(want ...string) {
		t.Helper()
		if got := r.Warnings(); !slices.EqualFunc(got, want, strings.Contains) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	wantWarnings("“The log names the lost reply” cannot tell a faulted run from the control: it read reply_lost in both")

	cause := r.Check(plan.Expected, "cause")
	cause.Readings[0].Value = "none"
	wantWarnings()
	r.Timeline = nil
	wantWarnings() // The cause still shows the fault.

	cause.Answers = ""
	wantWarnings("“The draft is not made again”, “Nobody is paged” cannot tell a faulted run from the control")
}
