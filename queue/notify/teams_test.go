package notify_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
)

// The clock starts at 09:00 UTC on a Tuesday, so support opens in three hours.
const teamRules = `
teams:
  support: {hours: {zone: UTC, open: ["mon-fri 12:00-17:00"]}}
  finance: {private: true}
  managers: {}
rules:
  - {name: refunds, when: "category == 'refund'", team: support, escalate: [{after: 30m, team: managers}]}
  - {name: invoices, when: "action.name == 'invoice.pay'", team: finance, escalate: [{after: 4h, team: managers}]}
`

// staffed applies teamRules with some routes, and returns an approver who is in every team.
func (f fixture) staffed(routes string) policy.Actor {
	f.T.Helper()
	f.Policy(teamRules + "notifications: {routes: [" + routes + "]}")
	return f.TeamMember("sam", "support,finance,managers")
}

func (f fixture) askForRefund(key string, level risk.Level) string {
	f.T.Helper()
	return f.Submit(f.agent, review.Request{Key: key, Category: "refund", Irreversibility: level}).ID
}

// settle lets time go by, and then a few seconds more, in which Slack takes one message each.
func (f fixture) settle(d time.Duration) {
	f.T.Helper()
	f.pass(d)
	for range 4 {
		f.pass(time.Second)
	}
}

func bodiesOf(receiver *notifytest.Receiver) string {
	var bodies strings.Builder
	for _, request := range receiver.Requests() {
		bodies.WriteString(request.Body)
	}
	return bodies.String()
}

func TestRoutesMatchTeamsCategoriesAndActions(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.staffed(`{channels: [team], events: [review.opened], teams: [managers]},
			{channels: [category], events: [review.opened], categories: [art]},
			{channels: [action], events: [review.opened, action.granted], actions: ["render.*"]}`)
		byTeam := f.channel("team", outbound.Webhook)
		byCategory := f.channel("category", outbound.Webhook)
		byAction := f.channel("action", outbound.Webhook)
		f.Submit(f.agent, review.Request{Key: "theirs", Team: "managers"})
		f.Submit(f.agent, review.Request{Key: "poster", Category: "art"})
		f.Submit(f.agent, review.Request{Key: "shot", Action: &review.Action{Name: "render.shot"}})
		for _, name := range []string{"render.tile", "mail.send"} {
			call := gate.Request{Key: name, AttemptID: "a", Action: review.Action{Name: name}}
			_, err := f.Gate.Begin(t.Context(), f.agent, call)
			f.OK(err)
		}
		f.pass(0)
		contains(t, byTeam.Want(1)[0].Text, "theirs")
		contains(t, byCategory.Want(1)[0].Text, "poster")
		contains(t, byAction.Want(2)[0].Text, "shot")
		contains(t, byAction.Want(2)[1].Text, "render.tile")
	})
}

func TestARouteWithABadConditionIsRefusedWithItsLine(t *testing.T) {
	for condition, want := range map[string]string{
		"teams: [suppor7]": "did you mean support", `teams: [""]`: "is required",
		`actions: ["pay["]`: "an action's name", `categories: [""]`: "is required",
	} {
		source := "teams: {support: {}}\nnotifications:\n  routes:\n    - {events: ['*'], " + condition + "}"
		_, err := policy.Parse([]byte(source))
		if err == nil {
			t.Fatalf("%s was accepted", condition)
		}
		contains(t, err.Error(), want, "line 4")
	}
}

func TestOutsideItsHoursATeamHearsOnlyWhatCannotWait(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		sam := f.staffed(`{channels: [desk, pager], events: [review.opened], teams: [support]},
			{channels: [bosses], events: [review.opened, review.escalated], teams: [managers]},
			{channels: [agent], events: [review.decided]}`)
		desk := f.channel("desk", outbound.Slack)
		pager := f.channel("pager", outbound.PagerDuty)
		bosses := f.channel("bosses", outbound.Slack)
		program := f.channel("agent", outbound.Webhook)
		defaults := f.channel("defaults", outbound.Webhook)
		f.askForRefund("can-wait", risk.Costly)
		settled := f.askForRefund("settled-early", risk.Costly)
		urgent := f.askForRefund("for-good", risk.Irreversible)
		f.settle(0)
		f.Decide(sam, settled, review.Reject)
		f.Decide(sam, urgent, review.Reject)
		f.settle(2 * time.Hour)
		contains(t, desk.Want(1)[0].Body, "for-good")
		wantTexts(t, pager, outbound.Trigger, outbound.Resolve)
		program.Want(2)
		defaults.Want(1)
		due, err := f.Notifications.NextDue(f.Read(), f.Project)
		f.OK(err)
		equal(t, "the next sweep", due.Format(time.TimeOnly), "12:00:00")

		f.replica().pass(time.Hour)
		f.settle(0)
		contains(t, desk.Want(2)[1].Body, "can-wait")
		pager.Want(3)
		contains(t, defaults.Want(2)[1].Body, "1 item in default", "can-wait")
		bosses.Want(0)

		f.settle(30 * time.Minute)
		contains(t, bosses.Want(1)[0].Body, "Review escalated to managers", "can-wait", "nobody had decided it")
		equal(t, "the default channel's last", defaults.Want(3)[2].Type, "review.escalated")
		desk.Want(2)
	})
}

func TestAWaitingMessageFollowsThePolicyAndItsChannel(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		const routes = "notifications: {routes: [{events: [review.opened, review.escalated]}]}"
		f.Policy(teamRules + routes)
		sam := f.TeamMember("sam", "support,managers")
		kept := f.channel("kept", outbound.Webhook)
		switched := f.channel("switched", outbound.Webhook)
		first := f.askForRefund("first", risk.Costly)
		f.pass(0)
		kept.Want(0)
		f.OK(f.Notifications.SetEnabled(t.Context(), f.dana, "switched", false))
		f.OK(f.Notifications.SetEnabled(t.Context(), f.dana, "switched", true))
		f.Policy(strings.Replace(teamRules, "12:00", "08:00", 1) + routes)
		f.pass(0)
		kept.Want(1)
		switched.Want(0)
		f.Decide(sam, first, review.Reject)

		// With nobody left in support it escalates at once, and that call stands in for the one that waits.
		f.Policy(teamRules + routes)
		f.SetTeams(sam, "managers")
		f.askForRefund("second", risk.Costly)
		f.pass(0)
		equal(t, "the type of the message", switched.Want(1)[0].Type, "review.escalated")
		f.pass(3 * time.Hour)
		switched.Want(1)
	})
}

func TestAPrivateTeamsMessagesGoOnlyToRoutesThatNameIt(t *testing.T) {
	const marker = "zebra-marker"
	eachFixture(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		sam := f.staffed(`{channels: [books], events: ["*"], teams: [finance]},
			{channels: [bosses], events: ["*"], teams: [managers]},
			{channels: [all, pager], events: ["*"]}, {channels: [digest], events: ["*"], send: digest},
			{channels: [by-action], events: ["*"], actions: ["*"]}, {channels: [desk], events: ["*"], teams: [support]}`)
		outsiders := map[string]*notifytest.Receiver{"pager": f.channel("pager", outbound.PagerDuty)}
		for _, name := range []string{"all", "digest", "by-action", "desk", "defaults"} {
			outsiders[name] = f.channel(name, outbound.Webhook)
		}
		books := f.channel("books", outbound.Webhook)
		bosses := f.channel("bosses", outbound.Webhook)

		action := review.Action{Name: "invoice.pay", Args: []byte(`{"iban": "` + marker + `"}`)}
		id := f.Submit(f.agent, review.Request{Key: "pay", Title: marker, Action: &action}).ID
		_, err := f.Reviews.Comment(ctx, sam, id, marker)
		f.OK(err)
		f.pass(0)
		bosses.Want(0)
		f.pass(4 * time.Hour)
		contains(t, bosses.Want(1)[0].Body, "review.escalated", marker)

		f.Decide(sam, id, review.Approve)
		grant, err := f.Gate.Begin(ctx, f.agent, gate.Request{Key: "pay", AttemptID: "a", Action: action, ReviewID: id})
		f.OK(err)
		result := gate.Result{AttemptID: "a", Outcome: gate.Unknown}
		result.RemoteID = marker
		_, err = f.Gate.Report(ctx, f.agent, grant.ActionID, result)
		f.OK(err)
		small := budget.Request{Name: "books", Ceiling: new(money.Amount(1)), Team: "finance"}
		_, _, err = f.Budgets.Create(ctx, f.SetTeams(f.dana, "finance"), small)
		f.OK(err)
		costly := gate.Request{Key: "big", AttemptID: "a", Action: review.Action{Name: "print"}, Budget: "books"}
		costly.Cost = new(money.Amount(2))
		_, err = f.Gate.Begin(ctx, f.agent, costly)
		f.Refused(err, "budget_exhausted")
		f.pass(0)
		f.pass(duration.Day)

		contains(t, bodiesOf(books), `"review.opened"`, `"review.commented"`, `"action.reported"`, `"budget.exhausted"`)
		contains(t, bodiesOf(outsiders["all"]), `"budget.created"`)
		for name, receiver := range outsiders {
			for _, secret := range []string{marker, `{"type":"budget.exhausted"`, `{"type":"review.`, `{"type":"action.`} {
				if _, after, found := strings.Cut(bodiesOf(receiver), secret); found {
					t.Errorf("%s was sent %s: %.300s", name, secret, after)
				}
			}
		}
	})
}

func TestAMessageThatTurnsPrivateWhileItWaitsIsNotSent(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.TeamMember("sam", "finance")
		f.Policy("teams: {finance: {}}")
		receiver := f.channel("defaults", outbound.Webhook)
		receiver.Answer(http.StatusServiceUnavailable)
		f.Submit(f.agent, review.Request{Key: "secret-retried", Team: "finance", Irreversibility: risk.Irreversible})
		f.Submit(f.agent, review.Request{Key: "secret-gathered", Team: "finance"})
		f.ask("public", risk.Costly)
		f.pass(0)
		receiver.Want(1)

		f.Policy("teams: {finance: {private: true}}")
		receiver.Answer(http.StatusOK)
		f.pass(time.Hour)
		digest := receiver.Want(2)[1].Body
		contains(t, digest, "1 item in default", "public")
		equal(t, "whether the digest has a private title", strings.Contains(digest, "secret"), false)
		contains(t, f.wantLog(notify.Skipped, notify.Delivered)[0].Result, "private")

		overview, err := f.Notifications.Overview(t.Context(), f.dana)
		f.OK(err)
		contains(t, strings.Join(overview.Warnings, " "), "No route names the private team finance")
	})
}
