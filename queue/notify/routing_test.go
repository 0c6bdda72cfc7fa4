package notify_test

import (
	"encoding/json"
	"fmt"
	"io"
	"mime/quotedprintable"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/notify"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
)

const digestAfter = 15 * time.Minute

func TestByDefaultWhatIsGraveGoesAtOnceAndTheRestAsADigest(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.Policy(`rules: [{name: small, when: 'category == "thumbnail"', auto_approve: true}]`)
		f.ask("before there was a channel", risk.Irreversible)
		team := f.channel("team", outbound.Webhook)
		f.ask("crop", risk.Reversible)
		f.ask("render", risk.Costly)
		decided := f.ask("decided in time", risk.Costly)
		f.Submit(f.agent, review.Request{Key: "approved by a rule", Category: "thumbnail"})
		f.raise(alert("SlowDisk", "t1", incident.Warning))
		f.ask("publish", risk.Irreversible)
		f.pass(0)
		f.Decide(f.dana, decided, review.Approve)
		f.pass(digestAfter - time.Second)
		wantTexts(t, team, "Irreversible action to approve: publish")

		f.pass(time.Second)
		f.pass(digestAfter)
		var digest struct{ Items []struct{ Title string } }
		requests := wantTexts(t, team, "Irreversible action to approve: publish", "Digest: 3 items in default")
		f.OK(json.Unmarshal(requests[1].Data, &digest))
		equal(t, "the digest", fmt.Sprint(digest.Items), "[{SlowDisk} {render} {crop}]")
	})
}

func TestAReviewAndADigestArriveByMail(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		server := notifytest.NewMailServer(t, outbound.NoTLS)
		_, err := f.Notifications.Add(t.Context(), f.dana, "team", server.Destination)
		f.OK(err)
		publish := f.Submit(f.agent, review.Request{
			Key:             "publish",
			Irreversibility: risk.Irreversible,
			Blocks:          12,
			BudgetRisk:      new(420 * money.Unit),
		})
		crop := f.ask("crop", risk.Reversible)
		f.pass(0)
		f.pass(digestAfter)
		f.wantLog(notify.Delivered, notify.Delivered)
		for _, want := range [][]string{
			{"> publish", "420.00 at risk", "blocks 12 tasks", review.Path(publish.ID)},
			{"Digest", "> crop", review.Path(crop)},
		} {
			_, encoded, _ := strings.Cut((<-server.Inbox).Data, "\r\n\r\n")
			body, err := io.ReadAll(quotedprintable.NewReader(strings.NewReader(encoded)))
			f.OK(err)
			contains(t, string(body), want...)
		}
	})
}

func TestALongDigestListsTheFirstAndCountsTheRest(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		slack := f.channel("team", outbound.Slack)
		for i := range outbound.MaxItems + 7 {
			f.ask(fmt.Sprint("shot ", i), risk.Costly)
		}
		f.pass(digestAfter)
		body := wantTexts(t, slack, "Digest: 27 items in default")[0].Body
		contains(t, body, "shot 19", "And 7 more.")
		equal(t, "the number of links", strings.Count(body, "/reviews/"), outbound.MaxItems)
	})
}

func TestABudgetEscalationIsOneMessageHoweverManyCallsHitIt(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team := f.channel("team", outbound.Webhook)
		_, _, err := f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "renders", Ceiling: new(money.Unit)})
		f.OK(err)
		for i := range 3 {
			_, err = f.Gate.Begin(t.Context(), f.agent, gate.Request{
				Key:             fmt.Sprint(i),
				Action:          review.Action{Name: "render"},
				Budget:          "renders",
				Cost:            new(2 * money.Unit),
				Irreversibility: risk.Irreversible,
			})
			f.Refused(err, "budget_exhausted")
		}
		f.pass(0)
		team.Want(1)
		f.pass(digestAfter)
		message := wantTexts(t, team, "Budget exhausted: Budget renders is used up")[0]
		contains(t, message.URL, review.Path(f.Events("review.opened")[0].Subject))
	})
}

func TestALowBudgetIsOneMessageAndWakesNobody(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team, pager := f.channel("team", outbound.Slack), f.channel("pager", outbound.PagerDuty)
		_, _, err := f.Budgets.Create(t.Context(), f.dana, budget.Request{Name: "renders", Ceiling: new(10 * money.Unit)})
		f.OK(err)
		for i := range 3 {
			f.Advance(duration.Day)
			charge := budget.Adjustment{Key: fmt.Sprint(i), Kind: budget.Charge, Amount: 4 * money.Unit, Reason: "a fee"}
			_, err = f.Budgets.Adjust(t.Context(), f.dana, "renders", charge)
			f.OK(err)
			f.pass(0)
		}
		message := wantTexts(t, team, "Budget low: Budget renders has spent $8.00 of $10.00")[0]
		contains(t, message.Body, "at $4.00 a day it runs out on 7 Jan 2027", "/budgets/renders")
		pager.Want(0)
	})
}

func TestAnOverdueReviewNotifiesAgain(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		team, pager := f.channel("team", outbound.Slack), f.channel("pager", outbound.PagerDuty)
		due := review.Due{Timeout: duration.Duration(time.Hour)}
		request := review.Request{Key: "publish", Irreversibility: risk.Irreversible, OnDeadline: review.Escalate, Due: due}
		id := f.Submit(f.agent, request).ID
		f.pass(0)
		f.pass(time.Hour)
		f.pass(time.Hour)
		f.Decide(f.dana, id, review.Reject)
		f.pass(0)
		wantTexts(t, team, "Irreversible action to approve: publish", "Review overdue: publish")
		pages := wantTexts(t, pager, "trigger", "trigger", "resolve", "resolve")
		equal(t, "what was resolved", pages[2].Key+pages[3].Key, pages[0].Key+pages[1].Key)
	})
}

func TestRoutesChooseByChannelTypeLevelAndSeverity(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.Policy(`notifications:
  routes:
    - {channels: [ops], events: ["incident.*", review.opened], severity: [warning]}
    - {channels: [ops, typo], events: [channel.added, review.decide]}
    - {events: [review.opened], irreversibility: [costly]}
    - {events: [review.opened], kinds: [approval], irreversibility: [irreversible], send: never}`)
		ops, team := f.channel("ops", outbound.Webhook), f.channel("team", outbound.Webhook)
		f.ask("render", risk.Costly)
		f.ask("publish", risk.Irreversible)
		f.raise(alert("SlowDisk", "t1", incident.Warning), alert("DiskFull", "t2", incident.Critical))
		f.pass(0)
		wantTexts(t, ops, "Channel added: dana added the webhook channel team", "Warning incident: SlowDisk")
		wantTexts(t, team, "Critical incident: DiskFull", "Approval needed: render")

		overview, err := f.Notifications.Overview(t.Context(), f.dana)
		f.OK(err)
		equal(t, "the warnings", strings.Join(overview.Warnings, " "),
			"Route 2 sends to typo, and there is no such channel. Route 2 waits for review.decide, and there is no such event.")
	})
}

func TestAnAgentTakesDecisionsAsSignedWebhooksWithEveryDigit(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.Policy(`notifications: {routes: [{channels: [agent], events: [review.decided]}]}`)
		agent := f.channel("agent", outbound.Webhook)
		other := f.AddProject("other")
		notOurs := other.Submit(other.Agent("elsewhere"), review.Request{Key: "not ours"})
		other.Decide(other.Person("erin", policy.Admin), notOurs.ID, review.Approve)
		action := review.Action{Name: "record.delete", Args: json.RawMessage(`{"record": 7301948265510937214}`)}
		request := review.Request{Key: "delete", Action: &action, Editable: true, Irreversibility: risk.Irreversible}
		asked := f.Submit(f.agent, request)
		edited := json.RawMessage(`{"record": 7301948265510937215}`)
		ballot := review.Ballot{Choice: review.Approve, Revision: asked.Revision, Args: edited}
		decided, err := f.Reviews.Decide(t.Context(), f.dana, asked.ID, ballot)
		f.OK(err)
		f.pass(0)

		got := agent.Want(1)[0]
		verifier, err := standardwebhooks.NewWebhook(agent.As(outbound.Webhook).Secret)
		f.OK(err)
		f.OK(verifier.Verify([]byte(got.Body), got.Header))
		changed := strings.Replace(got.Body, "215", "216", 1)
		equal(t, "a changed body verifies", verifier.Verify([]byte(changed), got.Header) == nil, false)
		equal(t, "a dot in the ID", strings.Contains(got.Header.Get("webhook-id"), "."), false)
		contains(t, got.Body, `"type":"review.decided"`, `"actor":"person:dana"`,
			`"original_args":{"record":7301948265510937214}`, `"args":{"record":7301948265510937215}`)
		document, err := exactjson.Marshal(decided.Document(f.PublicURL, f.Clock.Now()))
		f.OK(err)
		equal(t, "the data", string(got.Data), string(document))
	})
}

func TestNobodyIsCalledToWhatWasDealtWithWhileTheMessageWaited(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		slack, pager := f.channel("team", outbound.Slack), f.channel("pager", outbound.PagerDuty)
		id := f.ask("publish", risk.Irreversible)
		f.Advance(0)
		f.Decide(f.dana, id, review.Approve)
		f.pass(0)
		slack.Want(0)
		wantTexts(t, pager, "resolve")
		f.wantLog(notify.Skipped, notify.Skipped, notify.Delivered)
	})
}

func TestABadRouteIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	for route, cause := range map[string]string{
		`{channels: [team]}`:                                      "routes[0].events is required",
		`{events: [decided]}`:                                     "events[0] must be a type of event",
		`{events: ["*"], send: later}`:                            "send must be one of now, digest, never",
		`{events: ["*"], severity: [page]}`:                       "severity[0] must be one of",
		`{events: ["*"], url: "https://example.org/hook"}`:        "url",
		`{events: ["*"], channels: ["https://example.org/hook"]}`: "never in the policy",
	} {
		_, err := policy.Parse([]byte("notifications:\n  routes:\n    - " + route))
		contains(t, fmt.Sprint(err), "line 3", cause)
	}
}

func TestRoutesCanNameEveryKindAndSeverity(t *testing.T) {
	t.Parallel()
	kinds, _ := json.Marshal(review.KindNames)
	severities, _ := json.Marshal(incident.Severities)
	source := fmt.Appendf(nil, `notifications: {routes: [{events: ["*"], kinds: %s, severity: %s}]}`, kinds, severities)
	if _, err := policy.Parse(source); err != nil {
		t.Fatal(err)
	}
}
