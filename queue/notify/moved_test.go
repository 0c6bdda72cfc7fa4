package notify_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
)

const twoDesks = `
teams: {support: {}, finance: {}}
notifications:
  routes:
    - {channels: [desk], teams: [support], events: [review.opened]}
    - {channels: [books], teams: [finance], events: [review.opened]}
rules:
  - {name: large, when: action.args.amount > 1000, team: finance}
  - {name: refunds, when: "true", team: support}
`

func TestATeamIsCalledToAReviewThatMovesToIt(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		sam := f.TeamMember("sam", "support", policy.Approver, policy.BudgetOwner)
		f.TeamMember("fay", "finance", policy.Approver, policy.BudgetOwner)
		f.Policy(twoDesks)
		desk := f.channel("desk", outbound.Slack)
		books := f.channel("books", outbound.Slack)
		defaults := f.channel("defaults", outbound.Webhook)
		ask := func(key string, level risk.Level) string {
			refund := review.Action{Name: "refund", Args: []byte(`{"amount": 500}`)}
			return f.Submit(f.agent, review.Request{Key: key, Action: &refund, Editable: true, Irreversibility: level}).ID
		}
		edited := ask("edited", risk.Irreversible)
		ask("by-policy", risk.Costly)
		_, _, err := f.Budgets.Create(ctx, sam, budget.Request{Name: "b", Ceiling: new(money.Unit), Team: "support"})
		f.OK(err)
		_, err = f.Budgets.TopUp(ctx, f.agent, "b", budget.TopUpRequest{Key: "more", Amount: money.Unit, Reason: "r"})
		f.OK(err)
		f.settle(time.Second)
		f.settle(time.Hour)
		desk.Want(3)
		books.Want(0)
		defaults.Want(2)

		larger := review.Ballot{Choice: review.Approve, Revision: 1, Args: []byte(`{"amount": 5000}`)}
		_, err = f.Reviews.Decide(ctx, sam, edited, larger)
		f.OK(err)
		f.settle(0)
		contains(t, books.Want(1)[0].Body, "Review moved to finance", "edited")
		equal(t, "the default channel's last", defaults.Want(3)[2].Type, "review.routed")

		f.Policy(strings.Replace(twoDesks, "> 1000", "> 100", 1))
		f.settle(0)
		contains(t, books.Want(2)[1].Body, "by-policy")
		_, err = f.Budgets.SetTeam(ctx, f.dana, "b", "finance")
		f.OK(err)
		f.settle(0)
		books.Want(3)
		f.settle(time.Hour)
		contains(t, defaults.Want(4)[3].Body, "2 items in default", "by-policy")
		desk.Want(3)
	})
}

func TestADigestLeavesOutAnActionThatHasTurnedPrivate(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		const routes = "\nnotifications: {routes: [{events: [action.granted], send: digest}]}"
		fay := f.TeamMember("fay", "finance")
		f.Policy(routes)
		receiver := f.channel("digest", outbound.Webhook)
		pay := gate.Request{Key: "pay", AttemptID: "a", Action: review.Action{Name: "pay"}}
		grant, err := f.Gate.Begin(t.Context(), f.agent, pay)
		f.OK(err)
		_, err = f.Gate.Report(t.Context(), f.agent, grant.ActionID, gate.Result{AttemptID: "a", Outcome: gate.Failed})
		f.OK(err)
		_, err = f.Gate.Begin(t.Context(), f.agent, gate.Request{Key: "open-key", Action: review.Action{Name: "print"}})
		f.OK(err)
		f.pass(0)

		f.Policy("teams: {finance: {private: true}}\n" +
			"rules: [{name: pay, when: action.name == 'pay', team: finance}]" + routes)
		pay.ReviewID = f.Decide(fay, f.Submit(f.agent, review.Request{Key: "k", Action: &pay.Action}).ID, review.Approve).ID
		pay.AttemptID = "b"
		_, err = f.Gate.Begin(t.Context(), f.agent, pay)
		f.OK(err)
		f.pass(time.Hour)
		contains(t, bodiesOf(receiver), "open-key")
		equal(t, "the number of grants in the digest", strings.Count(bodiesOf(receiver), `"type":"action.granted"`), 1)
	})
}

func TestAMessageThatWaitsForAnOpeningFollowsAClockThatStepsBack(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.staffed(`{channels: [desk], events: [review.opened], teams: [support]}`)
		desk := f.channel("desk", outbound.Webhook)
		f.pass(0)
		f.pass(10 * time.Hour) // By this fast clock support has closed, and opens tomorrow.
		f.askForRefund("waiting", risk.Costly)
		f.pass(0)
		f.pass(-10 * time.Hour)
		f.pass(2 * time.Hour)
		desk.Want(0)
		f.pass(time.Hour)
		contains(t, desk.Want(1)[0].Body, "waiting")
	})
}

func TestARevisionDoesNotSilenceAnEscalation(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		sam := f.staffed(`{channels: [pager], events: [review.escalated], teams: [managers]}`)
		f.agent = f.AgentOf(sam, "helper") // Its owner is enough only until the review escalates.
		pager := f.channel("pager", outbound.PagerDuty)
		f.pass(3 * time.Hour)
		first := f.askForRefund("first", risk.Costly)
		f.pass(30 * time.Minute)
		wantTexts(t, pager, outbound.Trigger)

		f.Submit(f.agent, review.Request{Key: "second", Category: "refund", Supersedes: first})
		f.settle(0)
		contains(t, wantTexts(t, pager, outbound.Trigger, outbound.Trigger, outbound.Resolve)[1].Body, "second")
	})
}
