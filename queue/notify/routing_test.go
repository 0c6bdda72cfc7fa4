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
	each(t, func(t *testing.T, o office) {
		o.Policy(`rules: [{name: small, when: 'category == "thumbnail"', auto_approve: true}]`)
		o.ask("before there was a channel", risk.Irreversible)
		team := o.channel("team", outbound.Webhook)
		o.ask("crop", risk.Reversible)
		o.ask("render", risk.Costly)
		decided := o.ask("decided in time", risk.Costly)
		o.Submit(o.agent, review.Request{Key: "approved by a rule", Category: "thumbnail"})
		o.raise(alert("SlowDisk", "t1", incident.Warning))
		o.ask("publish", risk.Irreversible)
		o.pass(0)
		o.Decide(o.dana, decided, review.Approve)
		o.pass(digestAfter - time.Second)
		wantTexts(t, team, "Irreversible action to approve: publish")

		o.pass(time.Second)
		o.pass(digestAfter)
		var digest struct{ Items []struct{ Title string } }
		o.OK(json.Unmarshal(wantTexts(t, team, "Irreversible action to approve: publish", "Digest: 3 items in default")[1].Data, &digest))
		equal(t, "the digest", fmt.Sprint(digest.Items), "[{SlowDisk} {render} {crop}]")
	})
}

func TestAReviewAndADigestArriveByMail(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		server := notifytest.NewMailServer(t, outbound.NoTLS)
		_, err := o.Notifications.Add(t.Context(), o.dana, "team", server.Destination)
		o.OK(err)
		publish := o.Submit(o.agent, review.Request{Key: "publish", Irreversibility: risk.Irreversible, Blocks: 12, BudgetRisk: new(420 * money.Unit)})
		crop := o.ask("crop", risk.Reversible)
		o.pass(0)
		o.pass(digestAfter)
		o.wantLog(notify.Delivered, notify.Delivered)
		for _, want := range [][]string{{"> publish", "420.00 at risk", "blocks 12 tasks", review.Path(publish.ID)}, {"Digest", "> crop", review.Path(crop)}} {
			_, encoded, _ := strings.Cut((<-server.Inbox).Data, "\r\n\r\n")
			body, err := io.ReadAll(quotedprintable.NewReader(strings.NewReader(encoded)))
			o.OK(err)
			contains(t, string(body), want...)
		}
	})
}

func TestALongDigestListsTheFirstAndCountsTheRest(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		slack := o.channel("team", outbound.Slack)
		for i := range outbound.MaxItems + 7 {
			o.ask(fmt.Sprint("shot ", i), risk.Costly)
		}
		o.pass(digestAfter)
		body := wantTexts(t, slack, "Digest: 27 items in default")[0].Body
		contains(t, body, "shot 19", "And 7 more.")
		equal(t, "the number of links", strings.Count(body, "/reviews/"), outbound.MaxItems)
	})
}

func TestABudgetEscalationIsOneMessageHoweverManyCallsHitIt(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team := o.channel("team", outbound.Webhook)
		_, _, err := o.Budgets.Create(t.Context(), o.dana, budget.Request{Name: "renders", Ceiling: new(money.Unit)})
		o.OK(err)
		for i := range 3 {
			_, err = o.Gate.Begin(t.Context(), o.agent, gate.Request{
				Key: fmt.Sprint(i), Action: review.Action{Name: "render"}, Budget: "renders", Cost: new(2 * money.Unit), Irreversibility: risk.Irreversible,
			})
			o.Refused(err, "budget_exhausted")
		}
		o.pass(0)
		team.Want(1)
		o.pass(digestAfter)
		contains(t, wantTexts(t, team, "Budget exhausted: Budget renders is used up")[0].URL, review.Path(o.Events("review.opened")[0].Subject))
	})
}

func TestAnOverdueReviewNotifiesAgain(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		team, pager := o.channel("team", outbound.Slack), o.channel("pager", outbound.PagerDuty)
		due := review.Due{Timeout: duration.Duration(time.Hour)}
		id := o.Submit(o.agent, review.Request{Key: "publish", Irreversibility: risk.Irreversible, OnDeadline: review.Escalate, Due: due}).ID
		o.pass(0)
		o.pass(time.Hour)
		o.pass(time.Hour)
		o.Decide(o.dana, id, review.Reject)
		o.pass(0)
		wantTexts(t, team, "Irreversible action to approve: publish", "Review overdue: publish")
		pages := wantTexts(t, pager, "trigger", "trigger", "resolve", "resolve")
		equal(t, "what was resolved", pages[2].Key+pages[3].Key, pages[0].Key+pages[1].Key)
	})
}

func TestRoutesChooseByChannelTypeLevelAndSeverity(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Policy(`notifications:
  routes:
    - {channels: [ops], events: ["incident.*", review.opened], severity: [warning]}
    - {channels: [ops, typo], events: [channel.added, review.decide]}
    - {events: [review.opened], irreversibility: [costly]}
    - {events: [review.opened], kinds: [approval], irreversibility: [irreversible], send: never}`)
		ops, team := o.channel("ops", outbound.Webhook), o.channel("team", outbound.Webhook)
		o.ask("render", risk.Costly)
		o.ask("publish", risk.Irreversible)
		o.raise(alert("SlowDisk", "t1", incident.Warning), alert("DiskFull", "t2", incident.Critical))
		o.pass(0)
		wantTexts(t, ops, "Channel added: dana added the webhook channel team", "Warning incident: SlowDisk")
		wantTexts(t, team, "Critical incident: DiskFull", "Approval needed: render")

		overview, err := o.Notifications.Overview(t.Context(), o.dana)
		o.OK(err)
		equal(t, "the warnings", strings.Join(overview.Warnings, " "),
			"Route 2 sends to typo, and there is no such channel. Route 2 waits for review.decide, and there is no such event.")
	})
}

func TestAnAgentTakesDecisionsAsSignedWebhooksWithEveryDigit(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Policy(`notifications: {routes: [{channels: [agent], events: [review.decided]}]}`)
		agent := o.channel("agent", outbound.Webhook)
		other := o.AddProject("other")
		other.Decide(other.Person("erin", policy.Admin), other.Submit(other.Agent("elsewhere"), review.Request{Key: "not ours"}).ID, review.Approve)
		action := review.Action{Name: "record.delete", Args: json.RawMessage(`{"record": 7301948265510937214}`)}
		asked := o.Submit(o.agent, review.Request{Key: "delete", Action: &action, Editable: true, Irreversibility: risk.Irreversible})
		decided, err := o.Reviews.Decide(t.Context(), o.dana, asked.ID,
			review.Ballot{Choice: review.Approve, Revision: asked.Revision, Args: json.RawMessage(`{"record": 7301948265510937215}`)})
		o.OK(err)
		o.pass(0)

		got := agent.Want(1)[0]
		verifier, err := standardwebhooks.NewWebhook(agent.As(outbound.Webhook).Secret)
		o.OK(err)
		o.OK(verifier.Verify([]byte(got.Body), got.Header))
		equal(t, "a changed body verifies", verifier.Verify([]byte(strings.Replace(got.Body, "215", "216", 1)), got.Header) == nil, false)
		equal(t, "a dot in the ID", strings.Contains(got.Header.Get("webhook-id"), "."), false)
		contains(t, got.Body, `"type":"review.decided"`, `"actor":"person:dana"`,
			`"original_args":{"record":7301948265510937214}`, `"args":{"record":7301948265510937215}`)
		document, err := exactjson.Marshal(decided.Document(o.PublicURL, o.Clock.Now()))
		o.OK(err)
		equal(t, "the data", string(got.Data), string(document))
	})
}

func TestNobodyIsCalledToWhatWasDealtWithWhileTheMessageWaited(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		slack, pager := o.channel("team", outbound.Slack), o.channel("pager", outbound.PagerDuty)
		id := o.ask("publish", risk.Irreversible)
		o.Advance(0)
		o.Decide(o.dana, id, review.Approve)
		o.pass(0)
		slack.Want(0)
		wantTexts(t, pager, "resolve")
		o.wantLog(notify.Skipped, notify.Skipped, notify.Delivered)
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
	if _, err := policy.Parse(fmt.Appendf(nil, `notifications: {routes: [{events: ["*"], kinds: %s, severity: %s}]}`, kinds, severities)); err != nil {
		t.Fatal(err)
	}
}
