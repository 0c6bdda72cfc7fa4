package web_test

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/experiment"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/report/dsse"
	"github.com/sluice-console/sluice/queue/report/reporttest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
)

// edits gives values to a form's controls, by the start of their names. A tick box or a radio button is named by its
// value, or by "*" for the first.
type edits map[string]string

// typedForm is a form that a person types or chooses in, for the test that walks them all.
type typedForm struct {
	route string
	// open makes what the form needs. It returns the address of the form's page, and edits that the server accepts.
	open func(f *fixture) (path string, typed edits)
	// buttons are pressed in turn, to send the form and to confirm it.
	buttons []string
}

// on is a form whose edits are always the same, on the page that request names.
func on(request func(*fixture) (string, any), typed edits) func(*fixture) (string, edits) {
	return func(f *fixture) (string, edits) {
		path, _ := request(f)
		return path, typed
	}
}

func incidentPage(rest string) func(*fixture) (string, any) {
	return incidentRule("GET /incidents/:id"+rest, "", nil).request
}

func press(buttons ...string) []string { return buttons }

// secretly is in every value that must never be kept.
const secretly = "hunter2"

var typedForms = []typedForm{
	{"/reviews/:id/decision", func(f *fixture) (string, edits) {
		id := f.dueReview("", risk.Costly)
		control := controlsOf(string(f.Review(id).Content.Args))
		return review.Path(id), edits{
			control["invoice"]: "other", control["amount"]: "90.10",
			"args": `{"invoice": "other", "amount": 90.10}`, "note": "a slip",
		}
	}, press("Approve", "with my changes")},
	{"/reviews/:id/decision", func(f *fixture) (string, edits) {
		return review.Path(f.openQuestion()), edits{"answer-0": "b", "answer-1": "12.50", "note": "the calm one"}
	}, press("Send the answer")},
	{"/reviews/:id/erase", func(f *fixture) (string, edits) {
		return review.Path(f.dueReview("", risk.Costly)), edits{"reason": "private", "understood": "yes"}
	}, press("Erase for good")},
	{"/batch", func(f *fixture) (string, edits) {
		f.pendingReview()
		f.pendingReview()
		return "/batch?category=previs", edits{"choice-": "reject", "note": "too dark"}
	}, press("Reject 1")},
	{"/load/pause", on(at("/load", nil), edits{"reason": "lunch"}), press("Pause new work")},
	{"/actions/:id/resolve", on(onAction("", "", gate.Unknown, nil), edits{"choice": gate.Applied, "note": "I rang"}),
		press("Record the outcome")},
	{"/actions/:id/allow-attempt", on(onAction("", "", gate.Failed, nil), edits{"note": "mended"}), press("Allow one")},
	{"/actions/:id/mark-unknown", on(onAction("", "", gate.Running, nil), edits{"reason": "killed"}), press("Mark the")},
	{"/outcomes/settle", func(f *fixture) (string, edits) {
		return "/outcomes", edits{"id": f.actionIn(gate.Unknown).ActionID, "note": "I rang"}
	}, press("They were applied", "Record 1 as applied")},
	{"/outcomes/statement", func(f *fixture) (string, edits) {
		call := gate.Request{Key: "paid", AttemptID: "a", Action: review.Action{Name: "pay"}, Vendor: "acme"}
		grant, err := f.Gate.Begin(f.T.Context(), f.agent, call)
		f.OK(err)
		f.do(f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, gate.Result{AttemptID: "a", Outcome: gate.Unknown}))
		until := f.Clock.Now().UTC().Format("2006-01-02T15:04")
		return "/outcomes/statement", edits{"file": "key,status\npaid,applied\n", "vendor": "acme", "complete_until": until}
	}, press("Preview", "Settle 1")},
	{"/halts", on(at("/halts", nil), edits{"scope": "vendor", "target": "acme", "reason": "down"}), press("Halt")},
	{"/agents/cancel-reviews", func(f *fixture) (string, edits) {
		f.pendingReview()
		return "/agents/cancel-reviews?agent=maker", edits{"reason": "it loops"}
	}, press("Cancel the reviews")},
	{"/budgets", on(at("/budgets", nil), edits{
		"name": "film", "ceiling": "9", "period": "month", "run_ceiling": "2", "on_exhausted": "refuse",
	}),
		press("Create the budget")},
	{"/budgets/:name/top-ups", on(onBudget("", "", nil), edits{"amount": "5", "reason": "more"}), press("Authorize")},
	{"/budgets/:name/adjustments", on(onBudget("", "", nil), edits{
		"kind": "charge", "amount": "0.5", "reason": "a fee",
	}), press("Record the adjustment")},
	{"/budgets/:name/ceilings", on(onBudget("", "", nil), edits{
		"ceiling": "7", "run_ceiling": "3", "reason": "a sequel",
	}), press("Record the new ceilings")},
	{"/budgets/:name/on-exhausted", on(onBudget("", "", nil), edits{"on_exhausted": "refuse"}),
		press("Record the choice")},
	{"/budgets/:name/team", budgetTeamForm, press("Save the team")},
	{"/budgets/:name/close", on(onBudget("", "/close", nil), edits{"reason": "over"}), press("Close the budget for")},
	{"/incidents", func(f *fixture) (string, edits) {
		f.openIncident()
		return "/incidents", edits{"id": "*"}
	}, press("Acknowledge")},
	{"/incidents/:id/notes", on(incidentPage(""), edits{"note": "the disk"}), press("Add note")},
	{"/incidents/:id/assign", on(incidentPage(""), edits{"assignee": "owner"}), press("Assign")},
	{"/incidents/:id/snooze", on(incidentPage(""), edits{"duration": "4h"}), press("Snooze")},
	{"/incidents/:id/resolve", on(incidentPage("/resolve"), edits{"note": "the disk"}), press("Resolve the incident")},
	{"/incidents/:id/halt", on(incidentPage("/halt"), edits{"reason": "it loops"}), press("Halt new actions")},
	{"/experiments", func(f *fixture) (string, edits) {
		return "/experiments", edits{"file": string(reporttest.DuplicateCharge(reporttest.Plan(f.T)).JSON()),
			"release": reporttest.Release}
	}, press("Send")},
	{"/experiments/reports/:id/judgements", on(onReport("/experiments", "", nil), edits{
		"point": "expected/cause", "verdict": "pass", "reason": "in the logs",
	}), press("Record my judgement")},
	{"/experiments/reports/:id/ask-again", on(onRefusedReport("/experiments", "", nil), edits{"reason": "it is settled"}),
		press("Ask for the sign-off again")},
	{"/experiments/reports/:id/withdraw", on(onReport("/experiments", "", nil), edits{"reason": "the wrong file"}),
		press("Ask to withdraw it")},
	{"/experiments/findings/:id/accept", func(f *fixture) (string, edits) {
		expiry := f.Clock.Now().AddDate(0, 0, 7).Format("2006-01-02")
		path := experiment.FindingPath(f.failedReport().Findings[0].ID)
		return path, edits{"owner": "owner", "reason": "rare", "expires_at": expiry}
	}, press("Accept the risk")},
	{"/settings/keys", func(*fixture) (string, edits) {
		return "/settings/keys", edits{"name": "ci", "public_key": dsse.GenerateKey().Public().String(), "owner": "owner"}
	}, press("Register the key")},
	{"/settings/keys/:id/revoke", func(f *fixture) (string, edits) {
		f.do(f.Experiments.RegisterKey(f.T.Context(), f.owner, f.newSigningKey()))
		return "/settings/keys", edits{"reason": "it leaked"}
	}, press("for good")},
	{"/settings/people", on(at("/settings", nil), edits{"name": "kim", "roles": "operator"}), press("Invite")},
	{"/settings/people/:name/roles", on(onPerson("", nil), edits{"roles": "operator"}), press("Save the roles")},
	{"/settings/people/:name/teams", on(withCrew(onPerson("", nil)), edits{"teams": "crew"}), press("Save the teams")},
	{"/teams/:team/members", on(withCrew(at("/teams", nil)), edits{"person": "owner", "until": "2027-06-30"}),
		press("Add to crew")},
	{"/away", on(withCrew(at("/teams", nil)), edits{"until": "2027-06-30"}), press("Mark me away")},
	{"/settings/tokens", on(at("/settings/tokens", nil), edits{
		"name": "render", "role": string(policy.Agent), "allow": "render.*", "owner": "owner", "expires_in": "7d",
	}), press("Create the token")},
	{"/settings/policy/check", on(at("/settings/policy", nil), edits{"source": "# A draft.\n{}"}),
		press("Check the change", "Apply it")},
	{"/settings/projects", on(at("/settings/projects", nil), edits{"name": "studio"}), press("Add the project")},
	{"/settings/account", on(at("/settings/account", nil), edits{
		"current": danasPassword, "password": "another " + secretly + " phrase", "revoke": "yes",
	}), press("Change it")},
	{"/settings/notifications/new", func(f *fixture) (string, edits) {
		address := notifytest.NewReceiver(f.T).URL + "/" + secretly
		return "/settings/notifications/new?kind=webhook", edits{"name": "team", "url": address}
	}, press("Add the channel")},
	{"/settings/notifications/channels/:name", func(f *fixture) (string, edits) {
		addTestChannel(f.Site, "team", outbound.Webhook)
		return views.ChannelPath("team"), edits{"renew": "true"}
	}, press("Save")},
}

const danasPassword = "a long " + secretly + " phrase"

// laterSteps are the routes that the walk reaches from another form: its other buttons, and its check page.
var laterSteps = []string{
	"/reviews/:id/escalate",
	"/reviews/:id/comments", "/reviews/:id/claim", "/reviews/:id/unclaim", "/outcomes/statement/confirm",
	"/settings/policy",
}

// signedOutForms keep no drafts, since nobody is there to own them.
var signedOutForms = []string{"/login", "/setup/:secret", "/invitations/:secret"}

// buttonsOnly are the routes whose forms have nothing to type or choose.
var buttonsOnly = []string{
	"/logout", "/load/resume", "/reviews/:id/cancel", "/reviews/:id/reopen", "/halts/:id/lift", "/breakers/close",
	"/incidents/:id/acknowledge", "/incidents/:id/reopen", "/incidents/:id/lift", "/settings/tokens/:name/revoke",
	"/settings/people/:name/invitation", "/settings/people/:name/disable", "/settings/people/:name/enable",
	"/settings/people/:name/remove", "/settings/notifications/channels/:name/test",
	"/settings/notifications/channels/:name/enabled", "/settings/notifications/channels/:name/remove",
	"/settings/notifications/deliveries/:id/resend",
	"/teams/:team/members/:name/remove", "/away/end",
	"/allowances/:id/revoke", "/load/offer",
}

// routePattern matches the addresses of a route, in Go and in JavaScript.
func routePattern(route string) string {
	return "^" + regexp.MustCompile(`:\w+`).ReplaceAllString(route, "[^/?]+") + `(\?|$)`
}

func TestTheFormWalkCoversEveryForm(t *testing.T) {
	t.Parallel()
	var walked []string
	for _, form := range typedForms {
		walked = append(walked, form.route)
	}
	listed := slices.Concat(walked, laterSteps, signedOutForms, buttonsOnly)
	f := newPageFixture(t)
	for _, route := range f.Server.Routes() {
		path, isPost := strings.CutPrefix(route, "POST ")
		if isPost && !isForPrograms(route) && !slices.Contains(listed, path) {
			t.Errorf("%s is not in typedForms, or in any list of exceptions", route)
		}
	}

	postForm := regexp.MustCompile(`(?s)<form method="post" action="([^"]*)"(.*?)</form>`)
	control := regexp.MustCompile(`<(input|textarea|select)\b`)
	admin := f.SignedIn(f.owner)
	for _, p := range pages {
		// The page before may have left rules, and reviews that keep a policy from dropping their team.
		f.do(f.Reviews.CancelAgent(t.Context(), f.owner, f.agent.Name, "the next page starts afresh"))
		f.Policy("{}")
		path, _ := p.open(f)
		for _, form := range postForm.FindAllStringSubmatch(admin.Get(path).Body, -1) {
			action := html.UnescapeString(form[1])
			hasFields := len(control.FindAllString(form[2], -1)) > strings.Count(form[2], `<input type="hidden"`)
			serves := func(route string) bool { return regexp.MustCompile(routePattern(route)).MatchString(action) }
			if hasFields && !slices.ContainsFunc(walked, serves) {
				t.Errorf("%s has a form with fields, to %s, that is not in typedForms", p.route, action)
			}
		}
	}
}
