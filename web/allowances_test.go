package web_test

import (
	"encoding/json"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

const testsCommand = `{"command": "npm test", "description": "Run the tests", "timeout": 5}`

func TestAllowanceThroughTheAPI(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		f := newFixture(s)
		person := f.WithToken(f.PersonalToken(f.owner))
		decision := "/api/v1" + review.Path(f.Submit(f.agent, f.command("session", testsCommand)).ID) + "/decision"
		ballot := func(allow string) string { return `{"choice": "approve", "revision": 1, "allow": ` + allow + "}" }
		for allow, field := range map[string]string{
			`{}`:                               "allow.for",
			`{"for": "soon"}`:                  "allow.for",
			`{"for": "1h", "count": -1}`:       "allow.count",
			`{"for": "1h", "same": "command"}`: "allow.same",
			`{"for": "1h", "cuont": 2}`:        "cuont",
		} {
			person.Post(decision, ballot(allow)).Want(http.StatusUnprocessableEntity, field)
		}
		approved := person.Post(decision, ballot(`{"for": "1h", "count": 2, "same": []}`))
		id := approved.Want(http.StatusOK).Field("gave_allowance")

		covered := f.Submit(f.agent, f.command("session", `{"command": "ls"}`))
		person.Get("/api/v1"+review.Path(covered.ID)).
			Want(http.StatusOK, `"by":"owner"`, `"allowance_id":"`+id, "under owner's allowance").Lacks(`"automatic"`)
		person.Get("/api/v1/allowances").Want(http.StatusOK, id, `"same":[]`, `"count_left":1`, `"state":"active"`)
		person.Get("/api/v1/allowances?state=gone").Want(http.StatusUnprocessableEntity, "state")
		person.Do(http.MethodDelete, "/api/v1/allowances/"+id, nil).Want(http.StatusOK, `"state":"revoked"`)
		person.Do(http.MethodDelete, "/api/v1/allowances/none", nil).Want(http.StatusNotFound)
		person.Get("/api/v1/allowances").Want(http.StatusOK).Lacks(id)
	})
}

func TestAllowanceFormOffersWhatFitsTheCall(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	person := f.SignedIn(f.owner)
	radio := regexp.MustCompile(`name="allow" value="([^"]+)"`)
	for _, c := range []struct{ facts, args, want string }{
		{`{"kind": "shell", "plain": true}`, testsCommand, "same:command exact"},
		{`{"kind": "shell", "plain": false}`, testsCommand, ""},
		{`{"kind": "edit"}`, `{"file_path": "a.go", "new_string": "b"}`, "same:file_path exact any"},
		{`{"kind": "read"}`, `{"path": "a.go"}`, "same:path exact any"},
		{`{}`, `{"customer": 7, "order": 1}`, "exact picked"},
		{`{}`, `[1, 2]`, "exact"},
	} {
		request := f.command("session", c.args)
		request.Facts = json.RawMessage(c.facts)
		var offered []string
		for _, match := range radio.FindAllStringSubmatch(person.Get(review.Path(f.Submit(f.agent, request).ID)).Body, -1) {
			offered = append(offered, match[1])
		}
		if got := strings.Join(offered, " "); got != c.want {
			t.Errorf("%s with %s is offered %q, want %q", c.args, c.facts, got, c.want)
		}
	}
}

func TestAllowanceFormSurvivesAnEditAndASecondSend(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	person := f.SignedIn(f.owner)
	request := f.command("session", `{"command": "rm -r ."}`)
	request.Editable = true
	page := review.Path(f.Submit(f.agent, request).ID)
	decision := page + "/decision"

	form := person.Get(page).Filled(decision, "choice", "approve", "args", testsCommand,
		"allow", "same:command", "allow.for", "15m", "allow.count", "3")
	check := person.Post(decision, form).
		Want(http.StatusOK, "For 15 minutes, you also allow up to 3 more", "after your changes")
	confirmation := check.Filled(decision, "choice", "approve")
	person.Submit(decision, confirmation).Want(http.StatusOK, "Approved, with an allowance for 15 minutes")
	person.Post(decision, confirmation).Want(http.StatusConflict, "already approved")
	person.Get("/allowances").Want(http.StatusOK, "npm test", "3 of 3 left").Lacks("rm -r")

	page = review.Path(f.Submit(f.agent, f.command("session", `{"command": "ls"}`)).ID)
	form = person.Get(page).Filled(page+"/decision", "choice", "approve", "allow", "exact", "allow.for", "1h")
	person.Submit(page+"/decision", form).Want(http.StatusOK, "Approved, with an allowance")
	person.Submit(page+"/decision", form).Want(http.StatusOK, views.NothingChanged)
	if given := f.Events("review.allowance_given"); len(given) != 2 {
		t.Errorf("%d allowances were given", len(given))
	}
}

func TestBrowserGivesAndRevokesAnAllowance(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	b := f.Browser(f.owner)
	for _, runID := range []string{"with-scripts", "without-scripts"} {
		look := b.Inspect
		if runID == "without-scripts" {
			b.WithoutScripts()
			b.Phone()
			look = func(string) {}
		}
		ask := func(args string) review.Detail {
			request := f.command(runID, args)
			request.BudgetRisk = new(money.Unit)
			return f.Submit(f.agent, request)
		}
		f.Decide(f.owner, ask(`{"command": "git push --force"}`).ID, review.Reject)
		b.Open(review.Path(ask(testsCommand).ID))
		b.Click("summary", "Allow more like this")
		b.Click("label", "The same command")
		look("allowance-form")
		b.Follow("Approve")
		b.Sees("[role=alert]", "needs a total")
		b.Fill("[name='allow.total']", "10")
		b.Follow("Approve")
		b.Sees("[role=status]", "Approved, with an allowance for 1 hour")

		covered := ask(`{"command": "npm test", "description": "Once more"}`)
		b.Open(review.Path(covered.ID))
		b.Sees(".review", "Approved under owner's allowance")
		look("allowance-used")
		b.Open("/allowances")
		b.Sees(".allowance", "19 of 20 left · $9.00 of $10.00 left")
		look("allowances")
		b.Open(views.RunPath(runID))
		look("allowance-run")
		b.Follow("Revoke")
		b.Sees(".allowance", "revoked by owner")
		if after := ask(testsCommand); after.State != review.Pending || !f.Review(covered.ID).Lapsed(f.Store.Now()) {
			t.Errorf("after revoking, a new review is %s, or the unused approval stands", after.State)
		}
	}
}

func TestReviewShowsItsRunAndItsPrecedents(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		ask := func(runID, title string) review.Detail {
			f.Clock.Advance(time.Second)
			request := f.command(runID, testsCommand)
			request.Title = title
			return f.Submit(f.agent, request)
		}
		f.Decide(f.owner, ask("yesterday", "Too old to show").ID, review.Approve)
		for range 2 {
			f.Decide(f.owner, ask("yesterday", "Filler").ID, review.Approve)
		}
		round := f.command("yesterday", testsCommand)
		round.Revisable = true
		round.Supersedes = f.Decide(f.owner, f.Submit(f.agent, round).ID, review.RequestChanges).ID
		round.Key = f.name()
		f.Submit(f.agent, round)
		f.Decide(f.owner, ask("yesterday", "Turned <down>").ID, review.Reject)
		allowed := f.Submit(f.agent, f.command("elsewhere", testsCommand))
		ballot := review.Ballot{Choice: review.Approve, Revision: 1, Allow: &review.Allow{For: duration.Duration(time.Hour)}}
		f.do(f.Reviews.Decide(t.Context(), f.owner, allowed.ID, ballot))
		ask("elsewhere", "Read by nobody")

		ask("today", "The step before")
		call := gate.Request{Key: "fetched", Action: review.Action{Name: "repo.fetch"}}
		call.RunID = "today"
		f.do(f.Gate.Begin(t.Context(), f.agent, call))
		current := ask("today", "Current")
		ask("today", "The step after")

		_, around, _ := strings.Cut(f.SignedIn(f.owner).Get(review.Path(current.ID)).Body, "Just before, in this run")
		for text, want := range map[string]bool{
			"The step before": true, "repo.fetch": true, "Turned &lt;down&gt;": true,
			"rejected by owner · the same arguments · “checked”": true,
			"The step after": false, "sent back for changes by owner": true,
			"Read by nobody": false, "Too old to show": false,
		} {
			if strings.Contains(around, text) != want {
				t.Errorf("the page shows %q: %t", text, !want)
			}
		}
	})
}

// rubberStamp has the owner approve twelve reviews of a category without a look.
func (f *fixture) rubberStamp(category string) (ask func(action string) review.Detail) {
	ask = func(action string) review.Detail {
		request := review.Request{Key: f.name(), Category: category, Irreversibility: risk.Reversible}
		request.Action = &review.Action{Name: action}
		return f.Submit(f.agent, request)
	}
	for range 12 {
		f.Decide(f.owner, ask("shot.draw").ID, review.Approve)
	}
	return ask
}

func TestLoadPageOffersABoundedRuleAndAppliesNothing(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		f := newFixture(s)
		f.Policy("# Ours.\ncurrency:  EUR\n")
		ask := f.rubberStamp(`pre"vis || true`)
		ask("never.approved")
		f.SignedIn(f.Person("ana", policy.Approver)).Get("/load").
			Want(http.StatusOK, "Approve shot.draw in this category", "Only an admin").Lacks("/load/offer")

		admin := f.SignedIn(f.owner)
		offer := admin.Get("/load").Want(http.StatusOK, "at most 12 in 24 hours").Filled("/load/offer")
		preview := admin.Post("/load/offer", offer).Want(http.StatusOK, "Apply it as version 2", "it treats 12 differently")
		if waiting := ask("shot.draw"); waiting.State != review.Pending {
			t.Fatalf("after the preview, a review is %s", waiting.State)
		}

		editor := regexp.MustCompile(`(?s)<textarea[^>]*>\n(.*?)</textarea>`)
		source := html.UnescapeString(editor.FindStringSubmatch(preview.Body)[1])
		if !strings.HasPrefix(source, "# Ours.\ncurrency:  EUR\nrules:\n") {
			t.Errorf("the file lost its layout:\n%s", source)
		}
		admin.Submit("/settings/policy", preview.Filled("/settings/policy/check", "source", source)).
			Want(http.StatusOK, "Version 2 of the policy is in force")
		approved := 0
		for range 14 {
			if ask("shot.draw").State == review.Approved {
				approved++
			}
		}
		if other := ask("never.approved"); approved != 12 || other.State != review.Pending {
			t.Errorf("the rule approved %d, and another action is %s", approved, other.State)
		}
		admin.Get("/load").Want(http.StatusOK).Lacks("Preview this rule")
		admin.Post("/load/offer", offer).Want(http.StatusConflict, "No rule is offered")
	})
}

func TestBrowserPreviewsAnOfferedRule(t *testing.T) {
	t.Parallel()
	f := newFixture(webtest.SQLite(t))
	b := f.Browser(f.owner)
	f.rubberStamp("previs")
	b.Open("/load")
	b.Inspect("load-offer")
	b.Follow("Preview this rule")
	b.Sees(".diff", "up_to: {count: 12, window: 24h}")
	b.Inspect("offer-preview")
	b.Follow("Apply it")
	b.Sees("[role=status]", "Version 1 of the policy is in force")
}
