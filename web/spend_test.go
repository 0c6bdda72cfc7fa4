package web_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

// spendTwoMonths spends 30.00 from the budget "pay" in January, and 7.00 from it and 5.00 from "ads" in February.
// It returns the owner's caller of the API.
func spendTwoMonths(s *webtest.Site, owner policy.Actor) *webtest.Caller {
	api := s.WithToken(s.PersonalToken(owner))
	api.Post("/api/v1/budgets", `{"name": "pay", "ceiling": 100, "period": "month"}`).Want(http.StatusCreated)
	api.Post("/api/v1/budgets", `{"name": "ads", "ceiling": 100}`).Want(http.StatusCreated)
	pay := func(agent *webtest.Caller, budget, vendor, run string, cost int) {
		call := map[string]any{
			"key": run, "attempt_id": "a", "action": map[string]string{"name": "pay"},
			"budget": budget, "vendor": vendor, "run_id": run, "cost": cost,
		}
		id := agent.Post("/api/v1/actions", call).Want(http.StatusCreated).Field("id")
		agent.Post("/api/v1/actions/"+id+"/result", `{"outcome": "succeeded", "attempt_id": "a"}`).Want(http.StatusOK)
	}
	payer := s.WithToken(s.MachineToken("payer", policy.Agent))
	pay(payer, "pay", "bank", "inv-1", 30)
	s.Advance(30 * 24 * time.Hour)
	pay(payer, "pay", "bank", "inv-2", 7)
	pay(s.WithToken(s.MachineToken("marketer", policy.Agent)), "ads", "<b>ads</b>", "spring", 5)
	return api
}

func TestTheSpendPageAndItsFiles(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.Person("dana", policy.Admin)
		s.SignedIn(dana).Get("/spend").Want(http.StatusOK, "Nothing was spent")
		api := spendTwoMonths(s, dana)
		viewer := s.SignedIn(s.Person("vera", policy.Viewer))
		viewer.Get("/budgets").Want(http.StatusOK, `href="/spend`)
		viewer.Get("/spend").Want(http.StatusOK, "$42.00", "Spend in each month", "marketer", "inv-2", "&lt;b&gt;ads")
		viewer.Get("/spend?agent=payer&from=2027-02").Want(http.StatusOK, "$7.00").Lacks("marketer", "inv-1")
		viewer.Get("/spend?vendor=Bank").Want(http.StatusOK, "exactly those names")
		viewer.Get("/spend?from=soon").Want(http.StatusUnprocessableEntity, "must be a month")
		viewer.Get("/spend.csv?by=month").Want(http.StatusOK, "month,spent\r\n2027-01,30.00\r\n2027-02,12.00\r\n")

		api.Get("/api/v1/spend?by=agent").Want(http.StatusOK,
			`"spent":"42.00","items":[{"agent":"payer","spent":"37.00"},{"agent":"marketer","spent":"5.00"}]`)
		api.Get("/api/v1/spend?budget=pay&to=2027-01&format=csv").Want(http.StatusOK, "2027-01,pay,payer,bank,inv-1,30.00")

		filter := client.SpendFilter{From: "2027-02", By: []string{"agent", "run"}, Vendor: "bank"}
		spent, err := s.Client(s.MachineToken("reader", policy.Agent)).Spend(t.Context(), filter)
		s.OK(err)
		want := []client.SpendLine{{Agent: "payer", RunID: "inv-2", Spent: "7.00"}}
		if spent.Spent != "7.00" || !slices.Equal(spent.Lines, want) {
			t.Errorf("the client reads %+v", spent)
		}

		viewer.Get("/budgets/pay").Want(http.StatusOK, "/budgets/pay/ledger.csv?month=2027-02")
		viewer.Get("/budgets/pay/ledger").Want(http.StatusOK, "Each month has its own balance", "+$30.00", "$93.00")
		viewer.Get("/budgets/pay/ledger.csv").Want(http.StatusOK, ",closing,0.00,2027-01,", ",opening,0.00,2027-02,")
		api.Get("/api/v1/budgets/pay/ledger").Want(http.StatusOK, `{"month":"2027-02","opening":{"authorized":"100.00"`)
	})
}

func TestSpendReadsWellOnEveryScreen(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	dana := s.Person("dana", policy.Admin)
	spendTwoMonths(s, dana)
	b := s.Browser(dana)
	b.Open("/budgets")
	b.Follow("Spend across budgets")
	b.Inspect("spend")
	b.Follow("marketer")
	b.Sees("#spend-total", "$5.00")
	b.Open("/budgets/pay/ledger")
	b.Inspect("ledger-of-two-months")
}
