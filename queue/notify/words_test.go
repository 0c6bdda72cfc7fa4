package notify_test

import (
	"testing"

	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

func TestARequestToWithdrawAReportIsNotAnnouncedAsASignOff(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.Policy("notifications: {routes: [{events: [review.opened]}]}")
		team := f.channel("team", outbound.Webhook)
		file := reporttest.Passing(reporttest.Plan(t)).JSON()
		sent, _, err := f.Experiments.SendReport(t.Context(), f.dana, file, "")
		f.OK(err)
		f.OK(f.Experiments.AskToWithdraw(t.Context(), f.dana, sent.ID, "the wrong file"))
		f.pass(0)

		described := "a passing report for " + sent.Release + ": " + sent.Title
		wantTexts(t, team,
			"Experiment report to sign off: Sign off "+described,
			"Request to withdraw an experiment report: Withdraw "+described)
	})
}
