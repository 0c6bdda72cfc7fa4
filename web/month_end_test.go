package web_test

import (
	"net/http"
	"testing"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestAnOwnerSeesAColleaguesRecordBeforeAddingTheirOwn(t *testing.T) {
	eachWithOwners(t, func(t *testing.T, f ownersFixture) {
		f.spend("a", "ep1", 50)
		for action, kind := range map[string]string{"/budgets/pay/top-ups": "top-up", "/budgets/pay/adjustments": "refund"} {
			typed := []string{"amount", "10", "reason", "r"}
			if kind == "refund" {
				typed = append(typed, "kind", kind)
			}
			danas := f.dana.Get("/budgets/pay").Filled(action, typed...)
			omars := f.omar.Get("/budgets/pay").Filled(action, typed...)
			f.spend(kind, "ep2", 1) // An agent's call is no reason to read the page again.
			wantReadable(t, f.dana.Submit(action, danas), "Recorded a "+kind+" of $10.00")
			wantReadable(t, f.dana.Submit(action, danas), "It is in the ledger once")

			refused := f.omar.Post(action, omars).Want(http.StatusConflict, "has recorded a "+kind+" since you opened")
			wantReadable(t, f.omar.Submit(action, refused.Filled(action)), "Recorded a "+kind+" of $10.00")
		}
		f.agent.Get("/api/v1/budgets/pay").Want(http.StatusOK, `"authorized":"120.00"`, `"spent":"32.00"`)
	})
}

func TestATopUpTypedInOneMonthDoesNotSlipIntoTheNext(t *testing.T) {
	eachWithOwners(t, func(_ *testing.T, f ownersFixture) {
		const action = "/budgets/pay/top-ups"
		form := f.omar.Get("/budgets/pay").Filled(action, "amount", "10", "reason", "r")
		f.Advance(30 * duration.Day)
		f.SignedIn(f.Person("olga", policy.BudgetOwner)).Post(action, form).
			Want(http.StatusConflict, "A new month has begun")
		f.agent.Get("/api/v1/budgets/pay").Want(http.StatusOK, `"authorized":"100.00"`)
	})
}

func TestAMonthIsNotSettledWhileItsRefundWaits(t *testing.T) {
	eachWithOwners(t, func(t *testing.T, f ownersFixture) {
		f.Policy("budgets: {top_up_limit: 5}")
		f.spend("a", "ep1", 50)
		const refund = `{"key": "k", "kind": "refund", "amount": 20, "reason": "r", "run_id": "ep1"}`
		asked := f.danasToken.Post("/api/v1/budgets/pay/adjustments", refund).Want(http.StatusAccepted)
		f.Advance(30 * duration.Day)

		const january = "/budgets/pay/costs?month=2027-01"
		olga := f.SignedIn(f.Person("olga", policy.BudgetOwner))
		wantReadable(t, olga.Get(january).Lacks("Settled."), "Not final. An owner must still decide on 1 correction")
		olga.Get("/budgets/pay/costs").Want(http.StatusOK).Lacks("Not final")

		page := review.Path(asked.Field("review_id"))
		agree := olga.Get(page).Filled(page+"/decision", "choice", "add_budget", "amount", "20")
		wantReadable(t, olga.Submit(page+"/decision", agree), "A refund of $20.00 for run ep1")
		olga.Get(january).Want(http.StatusOK, "Settled.", "$30.00").Lacks("Not final")
		wantReadable(t, olga.Get("/audit").Lacks("chose add_budget", "answered add_budget"),
			"recorded a refund of $20.00, agreed by dana and olga", "held $50.00 for a · budget pay")
		olga.Get("/audit/decisions").Want(http.StatusOK, "$20.00").Lacks("add_budget")
		olga.Get("/budgets/pay/ledger?month=2027-01").Want(http.StatusOK, " UTC</time>")
	})
}

func TestASpanThatEndsBeforeItStartsIsShownBesideItsField(t *testing.T) {
	eachWithOwners(t, func(_ *testing.T, f ownersFixture) {
		for _, page := range []string{
			"/budgets/pay/ledger?from=2027-01-09&to=2027-01-02",
			"/spend?from=2027-03&to=2027-01",
			"/audit?from=2027-01-09&to=2027-01-08",
			"/audit?from=2027-01-09&to=2027-01-08&log=accounts",
		} {
			f.dana.Get(page).Want(http.StatusUnprocessableEntity, "is before the start", `value="2027-01`, "aria-invalid")
		}
		f.dana.Get("/audit/export?from=2027-01-09&to=2027-01-08").Want(http.StatusUnprocessableEntity)
		f.dana.Get("/audit?from=2027-01-09&to=2027-01-09").Want(http.StatusOK)
	})
}

func TestTheAuditPageSaysWhatAReaderNeedsToCheckTheLog(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		const partial = "leaves out private events"
		s.SignedIn(s.Person("ada", policy.Auditor)).Get("/audit").
			Want(http.StatusOK, "has never signed a checkpoint", "sluice audit verify").Lacks(partial)
		s.SignedIn(s.Person("vera", policy.Viewer)).Get("/audit").Want(http.StatusOK, partial)
	})
}
