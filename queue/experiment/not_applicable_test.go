package experiment_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/plan"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
)

func TestAnApproverSeesEachQuestionThatIsSetAsideAsAWeakening(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		aside := []string{", answers: alert_quality}", "}\nnot_applicable: {alert_quality: It has no alerts}"}
		first := f.propose(append([]string{"id: lost-reply", "id: new"}, aside...)...)
		if first.Weakenings != 1 || first.Changes[0].After != "It has no alerts" ||
			!strings.HasPrefix(f.Review(first.ReviewID).Title, "Approve a plan with 1 weakening") {
			t.Errorf("a first revision has %d weakenings: %+v", first.Weakenings, first.Changes)
		}

		// The same question set aside by a report alone does not count.
		silent := []string{", answers: alert_quality", ""}
		f.Decide(f.dana, f.propose(silent...).ReviewID, review.Approve)
		claimed := f.next(reporttest.Passing(reporttest.Plan(t, silent...)))
		claimed.NotApplicable = map[plan.Question]string{plan.AlertQuality: "It has no alerts"}
		f.signOff(f.send(claimed))
		f.wantRelease("marks as not applicable")

		second := f.propose(aside...)
		if second.Weakenings != 1 || second.Changes[0].Field != "not_applicable.alert_quality" {
			t.Errorf("a later revision has %d weakenings: %+v", second.Weakenings, second.Changes)
		}
		f.Decide(f.dana, second.ReviewID, review.Approve)
		f.signOff(f.sendAs(f.lab, f.signedUnder(aside...)))
		f.wantRelease("")
	})
}

func TestSettingAQuestionAsideFixesNoMeasuredFailure(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		isDetection := func(event report.Event) bool { return event.Kind == report.FaultDetected }
		failed := f.failing()
		failed.Check(plan.Expected, "pages").Readings[1].Value = "3"
		failed.Timeline[slices.IndexFunc(failed.Timeline, isDetection)].Kind = report.NotDetected
		f.send(failed)

		aside := []string{
			"  - {id: pages, description: Nobody is paged, equals: 0, answers: alert_quality}",
			"not_applicable: {alert_quality: It has no alerts, detected_promptly: Nobody watches}",
		}
		f.Decide(f.dana, f.propose(aside...).ReviewID, review.Approve)
		silent := f.next(reporttest.Passing(reporttest.Plan(t, aside...)))
		silent.Timeline = slices.DeleteFunc(silent.Timeline, isDetection)
		if got := f.signOff(f.send(silent)); got.Verdict != report.Pass {
			t.Fatalf("the verdict is %s", got.Verdict)
		}
		f.wantFindings(experiment.Fixed, oneCharge, duplicates)
		f.wantFindings(experiment.Open, "detection/time", "expected/pages")
		f.wantRelease("A finding is open")

		f.Decide(f.dana, f.propose("title: A", "title: Again, a").ReviewID, review.Approve)
		f.signOff(f.sendAs(f.lab, f.signedUnder("title: A", "title: Again, a")))
		f.wantRelease("")
	})
}
