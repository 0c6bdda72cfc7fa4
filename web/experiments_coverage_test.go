package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAReleaseShowsItsCoverage(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	token := s.MachineToken("ci", policy.Lab)
	lab := s.Client(token)
	edits := []string{"name: payments", "name: <b>pay</b>", "boundary: payments", "boundary: <b>pay</b>"}
	_, err := lab.SendPlan(t.Context(), reporttest.PlanYAML(t, edits...))
	s.OK(err)
	failed, err := lab.SendReport(t.Context(), reporttest.DuplicateCharge(reporttest.Plan(t, edits...)).JSON(), "")
	s.OK(err)

	check, err := lab.CheckRelease(t.Context(), reporttest.Release)
	s.OK(err)
	want := client.CoverageCell{Class: "lost_reply", State: "failed", PlanID: "lost-reply", ReportID: failed.ID}
	if c := check.Coverage; c.Boundaries[0].Classes[4] != want || len(c.Gaps) != 7 || c.Gaps[0].Fault != "redeliver" {
		t.Errorf("got %+v", c)
	}
	s.SignedIn(s.Person("omar", policy.Viewer)).Get("/experiments/releases/"+reporttest.Release).Want(http.StatusOK,
		"Coverage: 0 of 7 covered", "a plan for &lt;b&gt;pay", "sluice lab init --boundary NAME --fault redeliver")
	if list := s.WithToken(token).Get("/api/v1/releases").Want(http.StatusOK).Body; strings.Contains(list, "coverage") {
		t.Errorf("the list pays for coverage: %s", list)
	}
}

func TestThoseWhoDecideSeeWhatAPlanSetsAside(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	token := s.MachineToken("ci", policy.Lab)
	lab := s.Client(token)
	aside := []string{", answers: alert_quality}", "}\nnot_applicable: {alert_quality: It has <no> alerts}"}
	revision, err := lab.SendPlan(t.Context(), reporttest.PlanYAML(t, aside...))
	s.OK(err)
	sent, err := lab.SendReport(t.Context(), reporttest.Passing(reporttest.Plan(t, aside...)).JSON(), "")
	s.OK(err)

	const reason = "It has &lt;no&gt; alerts"
	const warning = "“The log names the lost reply” cannot tell a faulted run from the control"
	dana := s.SignedIn(s.Person("dana", policy.ExperimentReviewer))
	dana.Get("/reviews/"+revision.ReviewID).Want(http.StatusOK, "1 weakening", reason)
	dana.Get("/reviews/"+sent.ReviewID).Want(http.StatusOK, reason, warning)
	dana.Get("/experiments/reports/"+sent.ID).Want(http.StatusOK, "Not applicable", reason, warning)
	s.WithToken(token).Get("/api/v1/reports/"+sent.ID).Want(http.StatusOK, `"verdict":"not_applicable"`, warning)
}

func TestQuestionsThatAreSetAsideInTheBrowser(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	lab := s.Client(s.MachineToken("ci", policy.Lab))
	aside := []string{", answers: alert_quality}", "}\nnot_applicable: {alert_quality: This job raises no alerts.}"}
	revision, err := lab.SendPlan(t.Context(), reporttest.PlanYAML(t, aside...))
	s.OK(err)
	sent, err := lab.SendReport(t.Context(), reporttest.Passing(reporttest.Plan(t, aside...)).JSON(), "")
	s.OK(err)

	b := newScriptlessTypist(t, s).as(s.Person("dana", policy.ExperimentReviewer))
	b.Open("/reviews/" + revision.ReviewID)
	b.Sees(".review", "This job raises no alerts.")
	b.Inspect("plan-not-applicable")
	b.Open(sent.URL)
	b.Sees("main", "Not applicable")
	b.Inspect("report-not-applicable")
}
