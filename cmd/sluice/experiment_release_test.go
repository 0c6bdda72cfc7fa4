package main

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAReleaseCheckPrintsTheRiskThatItPassesUnder(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	s.Policy("experiments: {required_plans: [lost-reply]}")
	s.Clock.Advance(24 * time.Hour) // past the times in the test report
	ci := pipelineFixture{t, t.TempDir(), s.URL, s.MachineToken("ci", policy.Lab)}
	dana := s.Person("dana", policy.Admin)
	key := dsse.GenerateKey()
	newKey := experiment.NewKey{Name: "ci", PublicKey: key.Public().String()}
	_, _, err := s.Experiments.RegisterKey(t.Context(), dana, newKey)
	s.OK(err)
	revision, err := s.Client(ci.token).SendPlan(t.Context(), reporttest.PlanYAML(t))
	s.OK(err)
	s.Decide(dana, revision.ReviewID, review.Approve)
	signed := reporttest.DuplicateCharge(reporttest.Plan(t)).Sign(key).JSON()
	failed, err := s.Client(ci.token).SendReport(t.Context(), signed, "")
	s.OK(err)
	s.Decide(dana, failed.ReviewID, review.Approve)

	open, err := s.Experiments.Findings(t.Context(), dana, experiment.FindingFilter{State: experiment.Open})
	s.OK(err)
	acceptance := experiment.Acceptance{Owner: "dana", Reason: "refunds catch it", ExpiresAt: s.Clock.Now().Add(time.Hour)}
	for _, f := range open.Items {
		_, err := s.Experiments.AcceptRisk(t.Context(), dana, f.ID, acceptance)
		s.OK(err)
	}
	ci.run("release check v1.0.0", 0, "passes only under an accepted risk",
		"(effects/duplicates), owned by dana until 2027-01-06 10:00 UTC: refunds catch it")
	s.Advance(time.Hour)
	ci.run("release check v1.0.0", 1, "There is no accepted risk")
}

func TestAReviewerAsksAgainAndWithdrawsFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	ci := pipelineFixture{t, t.TempDir(), s.URL, s.MachineToken("ci", policy.Lab)}
	dana := pipelineFixture{t, ci.dir, s.URL, s.PersonalToken(s.Person("dana", policy.ExperimentReviewer))}
	omar := s.Person("omar", policy.ExperimentReviewer)
	sent, err := s.Client(ci.token).SendReport(t.Context(), reporttest.DuplicateCharge(reporttest.Plan(t)).JSON(), "")
	s.OK(err)

	dana.run("report ask-again --reason logs "+sent.ID, 1, "still waits for a reviewer")
	s.Decide(omar, sent.ReviewID, review.Reject)
	dana.run("report ask-again --reason logs "+sent.URL, 0, "back in the queue")

	ci.run("report withdraw --reason mistake "+sent.ID, 1, "forbidden")
	dana.run("report withdraw --reason mistake "+sent.URL, 0, "counts until a second reviewer agrees")
	asked, err := s.Experiments.Report(t.Context(), omar, sent.ID)
	s.OK(err)
	s.Decide(omar, asked.Withdrawal.ReviewID, review.Approve)
	dana.run("report withdraw --reason mistake "+sent.URL, 0, "the report is withdrawn")
}
