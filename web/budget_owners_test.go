package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/webtest"
)

// ownersFixture has two owners, and the monthly budget "pay" of 100.00, with 60.00 for each run.
type ownersFixture struct {
	*webtest.Site
	dana, omar, danasToken, agent *webtest.Caller
	danasClient                   *client.Client
}

func eachWithOwners(t *testing.T, test func(t *testing.T, f ownersFixture)) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Admin)
		token := s.PersonalToken(dana)
		f := ownersFixture{
			Site:        s,
			dana:        s.SignedIn(dana),
			omar:        s.SignedIn(s.Person("omar", policy.BudgetOwner)),
			danasToken:  s.WithToken(token),
			danasClient: s.Client(token),
			agent:       s.WithToken(s.MachineToken("payer", policy.Agent)),
		}
		f.danasToken.Post("/api/v1/budgets", `{"name": "pay", "ceiling": 100, "run_ceiling": 60, "period": "month"}`).
			Want(http.StatusCreated)
		test(t, f)
	})
}

func (f ownersFixture) call(key, run string, cost int) webtest.Response {
	return f.agent.Post("/api/v1/actions", map[string]any{
		"key": key, "attempt_id": "a", "action": map[string]string{"name": key},
		"vendor": "bank", "run_id": run, "trace_id": "trace-of-" + run, "budget": "pay", "cost": cost,
	})
}

func (f ownersFixture) spend(key, run string, cost int) {
	id := f.call(key, run, cost).Want(http.StatusCreated).Field("id")
	f.agent.Post("/api/v1/actions/"+id+"/result", `{"outcome": "succeeded", "attempt_id": "a"}`).Want(http.StatusOK)
}

func TestThePageShowsACounterOfferAndThenWhatWasGranted(t *testing.T) {
	eachWithOwners(t, func(t *testing.T, f ownersFixture) {
		f.Policy("budgets: {top_up_limit: 1000}")
		asked := f.danasToken.Post("/api/v1/budgets/pay/top-ups", `{"key": "k", "amount": 5000, "reason": "r"}`)
		page := review.Path(asked.Want(http.StatusAccepted).Field("review_id"))
		agree := func(owner *webtest.Caller) webtest.Response {
			form := owner.Get(page).Want(http.StatusOK, `value="add_budget"`).
				Filled(page+"/decision", "choice", "add_budget", "amount", "500")
			return owner.Submit(page+"/decision", form)
		}
		f.dana.Get(page).Lacks(`value="add_budget"`)
		wantReadable(t, agree(f.omar), "Your vote for $500.00 is in, 1 of 2. Nothing is recorded until")
		wantReadable(t, f.dana.Get(page), "Counter-offer: omar would agree to $500.00", "omar voted to add $500.00")
		wantReadable(t, agree(f.dana), "Granted $500.00 in answer to: A top-up of $5,000.00")
		wantReadable(t, f.omar.Get(page), "Granted $500.00, in place of the $5,000.00 asked for")
	})
}

func TestAnOwnerIsToldWhatLetsACallThroughAndWhatToJudgeBy(t *testing.T) {
	eachWithOwners(t, func(t *testing.T, f ownersFixture) {
		f.spend("a", "ep1", 40)
		f.danasToken.Post("/api/v1/budgets/pay/top-ups", `{"key": "k", "amount": 10, "reason": "retakes"}`).
			Want(http.StatusCreated)
		f.Advance(4 * duration.Day)
		f.call("b", "ep1", 15).Want(http.StatusCreated)
		page := review.Path(f.call("c", "ep1", 30).Want(http.StatusConflict).Field("review_id"))
		toJudgeBy := []string{
			"Spending about $10.00 a day. At that rate it runs out on 16 January 2027",
			"dana · retakes · 4 d", "Runs that spent most in January 2027 ep1 $40.00",
		}
		wantReadable(t, f.dana.Get(page), "Adding $25.00 lets that one call through. That allows for the $15.00")
		wantReadable(t, f.dana.Get(page), toJudgeBy...)
		wantReadable(t, f.dana.Get("/budgets/pay"), toJudgeBy...)
		f.agent.Get("/api/v1/budgets/pay").Want(http.StatusOK, `"spent_per_day":"10.00"`, `"runs_out_at":"2027-01-16T`)

		f.spend("d", "ep2", 50)
		wantReadable(t, f.dana.Get(page).Lacks("lets that one call"), "and also of $25.00 in budget pay in January 2027")
		wantReadable(t, f.dana.Get("/budgets"), "Running low")
	})
}

func TestANameThatMatchesNothingIsPointedOut(t *testing.T) {
	eachWithOwners(t, func(t *testing.T, f ownersFixture) {
		f.spend("a", "ep1", 1)
		f.dana.Get("/halts").Want(http.StatusOK, `<option value="bank">`, `<option value="ep1">`, `<option value="payer">`)
		halt := func(scope, target string) webtest.Response {
			return f.dana.Submit("/halts", url.Values{"scope": {scope}, "target": {target}, "reason": {"r"}})
		}
		halt("project", "").Lacks(views.CheckTheName, "is taking calls")
		halt("vendor", "bank").Lacks(views.CheckTheName)
		halt("run", "ep1").Lacks(views.CheckTheName)
		halt("trace", "trace-of-ep1").Lacks(views.CheckTheName)
		wantReadable(t, halt("vendor", "Bank").Lacks("New actions are halted"), "is set, but no call for vendor Bank")
		wantReadable(t, f.dana.Get("/halts"), "check whether you meant “bank”")
		for _, request := range []client.HaltRequest{{RunID: "ep2"}, {RootTraceID: "nowhere"}} {
			set, err := f.danasClient.Halt(t.Context(), request)
			f.OK(err)
			if set.Warning == "" {
				t.Errorf("%+v has no warning", request)
			}
		}

		const topUps = "/budgets/pay/top-ups"
		form := f.dana.Get("/budgets/pay").Want(http.StatusOK, `<option value="ep1">`).
			Filled(topUps, "amount", "5", "reason", "r", "run_id", "EP1")
		f.dana.Post(topUps, form).Want(http.StatusUnprocessableEntity, "check whether you meant “ep1”")
		if len(f.Events("budget.topped_up")) > 0 {
			t.Error("the top-up was recorded")
		}
		form.Set("new_run", "yes")
		f.dana.Submit(topUps, form).Want(http.StatusOK, "Recorded a top-up")
		f.danasToken.Post("/api/v1"+topUps, `{"key": "k", "amount": 1, "reason": "r", "run_id": "ep9"}`).
			Want(http.StatusCreated, `"warning":"no call of run ep9`)
	})
}

func TestOwnersChangeAndCloseABudget(t *testing.T) {
	eachWithOwners(t, func(t *testing.T, f ownersFixture) {
		const ceilings, closing = "/budgets/pay/ceilings", "/budgets/pay/close"
		stale := f.omar.Get("/budgets/pay").Filled(ceilings, "ceiling", "70", "reason", "less")
		change := client.CeilingsChange{Key: "k", Ceiling: "300", RunCeiling: "0", Reason: "a sequel"}
		_, err := f.danasClient.ChangeCeilings(t.Context(), "pay", change)
		f.OK(err)
		b, err := f.danasClient.Budget(t.Context(), "pay")
		f.OK(err)
		if b.Ceiling != "100.00" || *b.Upcoming != (client.UpcomingCeilings{Ceiling: "300.00", From: "2027-02"}) {
			t.Errorf("got %+v, then %+v", b, b.Upcoming)
		}
		f.omar.Post(ceilings, stale).
			Want(http.StatusConflict, "a ceiling of $300.00 and no ceiling for each run from February 2027")

		alone := f.omar.Get(closing).Want(http.StatusOK, "The $100.00 that is neither spent nor held").
			Filled(closing, "reason", "it is over")
		f.Policy("budgets: {top_up_limit: 10}")
		f.omar.Post(closing, alone).Want(http.StatusConflict, "A second owner must agree")
		proposed, err := f.danasClient.CloseBudget(t.Context(), "pay", "it is over")
		f.OK(err)
		f.omar.Get(closing).Want(http.StatusOK, "waits for a second owner")

		page := review.Path(proposed.ReviewID)
		form := f.omar.Get(page).Want(http.StatusOK, "to close it for good").Filled(page+"/decision", "choice", "approve")
		check := f.omar.Post(page+"/decision", form).Want(http.StatusOK, "that cannot be undone")
		f.omar.Submit(page+"/decision", check.Filled(page+"/decision", "choice", "approve"))
		wantReadable(t, f.dana.Get("/budgets/pay").Lacks("/top-ups", "/ceilings"),
			"Closed on 5 January 2027", "Closure by dana and omar", "Change of ceilings by dana to $300.00")
		f.call("a", "ep1", 1).Want(http.StatusConflict, "budget_closed")
		f.agent.Get("/api/v1/budgets/pay").Want(http.StatusOK, `"closed_at":"2027-01-05`, `"available":"0.00"`)
	})
}
