package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

const companyPolicy = `
teams:
  support:
    hours: {zone: Europe/Berlin, open: ["mon-fri 09:00-17:30"]}
  finance: {private: true}
  managers: {}
rules:
  - name: large-refunds
    when: action.name == "refund.issue" && action.args.amount > 5000
    team: finance
  - name: refunds
    when: action.name == "refund.issue"
    team: support
    timeout: 4d
    escalate: [{after: 30m, team: managers}]
  - name: large-invoices
    when: action.name == "invoice.pay" && action.args.amount > 1000
    team: finance
    quorum: 2
`

// companyFixture has sam in support, fay and finn in finance, and mia in managers. It is 17:20 in Berlin, on the
// Friday before the clocks go forward.
type companyFixture struct {
	*webtest.Site
	agent, sam, fay, finn, mia policy.Actor
}

func newCompanyFixture(t *testing.T) companyFixture {
	t.Helper()
	t.Parallel()
	f := companyFixture{Site: webtest.SQLite(t)}
	f.moveTo("2027-03-26T17:20:00+01:00")
	f.Policy(companyPolicy)
	f.agent = f.Agent("shop")
	f.sam = f.TeamMember("sam", "support")
	f.fay = f.TeamMember("fay", "finance")
	f.finn = f.TeamMember("finn", "finance")
	f.mia = f.TeamMember("mia", "managers")
	return f
}

func (f companyFixture) moveTo(text string) {
	f.T.Helper()
	at, err := time.Parse(time.RFC3339, text)
	f.OK(err)
	f.Advance(at.Sub(f.Clock.Now()))
}

func (f companyFixture) ask(title, action string, amount int) string {
	f.T.Helper()
	asked := review.Action{Name: action, Args: fmt.Appendf(nil, `{"amount": %d}`, amount)}
	return f.Submit(f.agent, review.Request{Key: title, Action: &asked, Editable: true}).ID
}

func TestBrowserEachTeamDecidesItsOwnAndSilenceReachesTheManagers(t *testing.T) {
	f := newCompanyFixture(t)
	answered := f.ask("Refund the kettle", "refund.issue", 40)
	forgotten := f.ask("Refund the sofa", "refund.issue", 900)
	invoice := f.ask("Pay the printer", "invoice.pay", 4200)
	queueLacks := func(b *webtest.Browser, title string) {
		t.Helper()
		if strings.Contains(b.Text("main"), title) {
			t.Fatalf("the queue shows %q", title)
		}
	}

	b := f.Browser(f.sam)
	b.Sees("main", "Refund the sofa")
	queueLacks(b, "Pay the printer")
	f.SignedIn(f.sam).Get(review.Path(invoice)).Want(http.StatusNotFound)
	b.Open(review.Path(answered))
	b.Sees(".facts", "Goes to managers")
	b.Inspect("team-review")
	b.Loads(func() { b.Click(".decide button", "Approve") })
	b.Sees("#messages", "Approved: Refund the kettle")

	b = f.Reuse(b, f.fay)
	queueLacks(b, "Refund the sofa")
	b.Open(review.Path(invoice))
	b.Loads(func() { b.Click(".decide button", "Approve") })
	b.Sees("#messages", "Your vote is in, 1 of 2")
	b = f.Reuse(b, f.finn)
	b.Open(review.Path(invoice))
	b.Loads(func() { b.Click(".decide button", "Approve") })
	b.Sees("#messages", "Approved: Pay the printer")

	// Ten open minutes passed on Friday, and twenty are about to have passed on Monday, in summer time.
	f.moveTo("2027-03-29T09:19:59+02:00")
	b = f.Reuse(b, f.mia)
	queueLacks(b, "Refund the sofa")
	b.Open(review.Path(forgotten))
	b.Sees(".decide .notice", "Only the team support decides this, and mia is not a member.")
	b.Inspect("team-review-outsider")
	f.Advance(time.Second)
	b.Sees(".facts", "Escalated to") // The open page learns of it.
	b.Open("/")
	b.Sees("main", "Refund the sofa")
	b.Open(review.Path(forgotten))
	b.Sees(".timeline", "because nobody had decided it in time")
	b.Inspect("team-review-escalated")
	b.Loads(func() { b.Click(".decide button", "Approve") })
	b.Sees("#messages", "Approved: Refund the sofa")

	f.Away(f.finn, time.Hour)
	b = f.Reuse(b, f.fay)
	b.Open(review.Path(f.ask("Pay the landlord", "invoice.pay", 9000)))
	b.Sees(".notice", "It needs 2 approvers, and only 1 could approve it now.")
	b.Inspect("team-review-stranded")
}

func TestThePageSaysWhoHasLeftAndWhereAnEditSendsTheReview(t *testing.T) {
	f := newCompanyFixture(t)
	invoice := f.ask("Pay the printer", "invoice.pay", 4200)
	f.Decide(f.fay, invoice, review.Approve)
	f.SetTeams(f.fay, "support")
	f.SignedIn(f.finn).Get(review.Path(invoice)).Want(http.StatusOK, "no longer counts, because they have left the team")

	sam, path := f.SignedIn(f.sam), review.Path(f.ask("Refund the sofa", "refund.issue", 900))
	ballot := url.Values{"choice": {"approve"}, "revision": {"1"}}
	f.SignedIn(f.mia).Post(path+"/decision", ballot).Want(http.StatusForbidden, "the team support decides this")
	sam.Submit(path+"/escalate", url.Values{"team": {"managers"}, "note": {"too large for me"}}).
		Want(http.StatusOK, "Escalated to", "too large for me").Lacks("Escalate to managers")

	form := sam.Get(path).Filled(path+"/decision", "args", `{"amount": 9000}`, "choice", "approve")
	check := sam.Post(path+"/decision", form).Want(http.StatusOK, "Send it to finance with my changes")
	sam.Submit(path+"/decision", check.Filled(path+"/decision", "choice", "approve")).
		Want(http.StatusOK, "sent it to the team finance")
}

func TestThePolicyPreviewAndTheDecisionsReportNameTeams(t *testing.T) {
	f := newCompanyFixture(t)
	f.Decide(f.sam, f.ask("Refund the kettle", "refund.issue", 40), review.Approve)
	admin := f.SignedIn(f.Person("root", policy.Admin))
	source := strings.Replace(companyPolicy, "team: support\n    timeout: 4d", "team: finance\n    timeout: 2h", 1)
	admin.Post("/settings/policy/check", url.Values{"source": {source}}).Want(http.StatusOK,
		"It belongs to the team support. After 30m, managers may decide too. It expires after 4d.",
		"It belongs to the private team finance. After 30m, managers may decide too. It expires after 2h.")
	admin.Get("/audit/decisions").Want(http.StatusOK, "team support")
	admin.Get("/audit/decisions.csv").Want(http.StatusOK, "team,escalated_to", ",support,")
}

func TestTheGoClientNamesTeamsAndEscalates(t *testing.T) {
	f := newCompanyFixture(t)
	ctx, agent := t.Context(), f.Client(f.MachineToken("api", policy.Agent))
	request := client.ReviewRequest{Key: "k", Title: "t", Team: "legal"}
	if _, err := agent.Submit(ctx, request); client.Code(err) != "invalid" {
		t.Errorf("an unknown team gives %v", err)
	}
	request.Team = "managers"
	request.Action = &client.Action{Name: "refund.issue", Args: map[string]int{"amount": 5}}
	checked, err := agent.Check(ctx, request)
	f.OK(err)
	asked, err := agent.Submit(ctx, request)
	f.OK(err)
	if checked.Team != "support" || asked.Team != "support" || asked.NextEscalation.Team != "managers" {
		t.Fatalf("the check gives %+v, and the review is %+v", checked, asked)
	}
	escalated, err := f.Client(f.PersonalToken(f.sam)).Escalate(ctx, asked.ID, client.Escalation{})
	if err != nil || fmt.Sprint(escalated.EscalatedTo) != "[managers]" || escalated.NextEscalation != nil {
		t.Errorf("escalating gives %+v, %v", escalated, err)
	}

	root := f.Person("root", policy.Admin)
	admin := f.Client(f.PersonalToken(root))
	created, err := admin.CreateBudget(ctx, client.BudgetRequest{Name: "b", Ceiling: "5", Team: "finance"})
	f.OK(err)
	f.SignedIn(root).Get("/budgets/b").Want(http.StatusOK, "team finance", "Ask an owner for more").Lacks("Authorize the")
	f.SignedIn(root).Get("/budgets/b/close").Want(http.StatusOK, "budget owners in the team finance")
	moved, err := admin.SetBudgetTeam(ctx, "b", "support")
	if err != nil || created.Team != "finance" || moved.Team != "support" {
		t.Errorf("the budget went from %q to %q: %v", created.Team, moved.Team, err)
	}
}
