package web_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

// followTheManual applies the first example of docs/policy.md and creates its budgets.
// It returns an agent and an admin.
func followTheManual(s *webtest.Site) (agent, admin *webtest.Caller) {
	manual, err := os.ReadFile("../docs/policy.md")
	s.OK(err)
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(manual)[1]
	parsed, err := policy.Parse(example)
	s.OK(err)
	if warnings := parsed.Warnings(); len(warnings) > 0 {
		s.T.Errorf("the manual's policy has warnings: %q", warnings)
	}
	s.Policy(string(example))
	admin = s.WithToken(s.PersonalToken(s.Person("dana", policy.Admin)))
	admin.Post("/api/v1/budgets", `{"name": "payments", "ceiling": 10000}`).Want(http.StatusCreated)
	admin.Post("/api/v1/budgets", `{"name": "refunds", "ceiling": 10000}`).Want(http.StatusCreated)
	return s.WithToken(s.MachineToken("payer", policy.Agent)), admin
}

// invoiceCall is a call to the gate or a review, with the amount as JSON and any further fields.
func invoiceCall(key, amount, more string) string {
	return fmt.Sprintf(`{"key": %q, "action": {"name": "invoice.pay", "args": {"amount": %s}}%s}`, key, amount, more)
}

func TestTheManualsPolicySetsThePaymentsTerms(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		agent, _ := followTheManual(s)
		for _, stated := range []string{"", `, "cost": 1, "budget": "payments"`} {
			agent.Post("/api/v1/actions", invoiceCall("large", "5000", stated)).
				Want(http.StatusConflict, `"code":"approval_required"`, `"rule":"large-payments"`)
		}
		for _, amount := range []string{`"a lot"`, "-5", "null", "[5000]"} {
			agent.Post("/api/v1/actions", invoiceCall("odd", amount, "")).
				Want(http.StatusUnprocessableEntity, `"code":"cost_unknown"`, `"rule":"payments"`)
			agent.Post("/api/v1/reviews", invoiceCall("odd", amount, `, "title": "Pay"`)).
				Want(http.StatusUnprocessableEntity, `"code":"cost_unknown"`, `"rule":"payments"`)
		}
		agent.Post("/api/v1/actions", invoiceCall("small", "20", `, "budget": "refunds"`)).
			Want(http.StatusUnprocessableEntity, `"code":"budget_mismatch"`, `"rule":"payments"`)
		if granted := s.Events("action."); len(granted) > 0 {
			t.Errorf("a refusal wrote %s", granted[0].Type)
		}

		grant := agent.Post("/api/v1/actions", invoiceCall("small", "20", `, "attempt_id": "a", "max_attempts": 9`)).
			Want(http.StatusCreated, `"budget":"payments"`, `"held":"20.00"`, `"max_attempts":2`)
		agent.Post("/api/v1/actions/"+grant.Field("id")+"/result", `{"outcome": "succeeded", "attempt_id": "a", "cost": 0}`).
			Want(http.StatusOK, `"spent":"20.00"`)
	})
}

func TestACheckOverHTTPFollowsTheLimitAndUsesNoneOfIt(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		agent, _ := followTheManual(s)
		const refund = `"action": {"name": "refund.issue", "args": {"customer": "c1", "amount": 20}}`
		before := len(s.Events(""))
		for range 4 {
			agent.Post("/api/v1/checks", "{"+refund+"}").
				Want(http.StatusOK, `"verdict":"allow"`, `"name":"small-refunds"`, `"budget_risk":"20.00"`, `"budget":"refunds"`)
		}
		agent.Post("/api/v1/checks", `{"action": {"name": "read"}}`).Want(http.StatusOK, `"verdict":"none"`, `"rules":[]`)
		agent.Post("/api/v1/checks", invoiceCall("k", "5000", "")).Want(http.StatusOK, `"verdict":"ask"`)
		agent.Post("/api/v1/checks", invoiceCall("k", "-5", "")).Want(http.StatusOK, `"verdict":"deny"`, "it is negative")
		agent.Post("/api/v1/checks", `{"action": {"args": {}}}`).Want(http.StatusUnprocessableEntity, "name")
		if written := len(s.Events("")) - before; written > 0 {
			t.Errorf("the checks wrote %d events", written)
		}

		for n := range 3 {
			agent.Post("/api/v1/reviews", fmt.Sprintf(`{"key": "r%d", "title": "Refund", %s}`, n, refund)).
				Want(http.StatusCreated, `"state":"approved"`)
		}
		agent.Post("/api/v1/checks", "{"+refund+"}").
			Want(http.StatusOK, `"verdict":"ask"`, "the 4th refund.issue for this customer")
	})
}

func TestAnAgentIsHaltedOverHTTP(t *testing.T) {
	webtest.Each(t, func(_ *testing.T, s *webtest.Site) {
		agent, admin := followTheManual(s)
		other := s.WithToken(s.MachineToken("other", policy.Agent))
		admin.Post("/api/v1/halts", `{"agent": "payer", "run_id": "r", "reason": "It loops."}`).
			Want(http.StatusUnprocessableEntity, "give one")
		const request = `{"agent": "payer", "reason": "It loops."}`
		halt := admin.Post("/api/v1/halts", request).Want(http.StatusCreated, `"agent":"payer"`).Field("id")
		admin.Post("/api/v1/halts", request).Want(http.StatusOK, halt)
		admin.Get("/api/v1/halts").Want(http.StatusOK, `"agent":"payer"`)

		agent.Post("/api/v1/actions", invoiceCall("a", "1", "")).Want(http.StatusConflict, `"code":"halted"`, halt)
		agent.Post("/api/v1/checks", invoiceCall("a", "1", "")).Want(http.StatusOK, `"verdict":"deny"`, halt)
		other.Post("/api/v1/actions", invoiceCall("b", "2", "")).Want(http.StatusCreated)
		admin.Do(http.MethodDelete, "/api/v1/halts/"+halt, nil).Want(http.StatusOK)
		agent.Post("/api/v1/actions", invoiceCall("a", "1", "")).Want(http.StatusCreated)
	})
}

func TestAnAttemptIsMarkedUnknownOverHTTPAndItsHoldFreed(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		agent, admin := followTheManual(s)
		grant := agent.Post("/api/v1/actions", invoiceCall("k", "20", `, "attempt_id": "a", "lease": "3650d"`)).
			Want(http.StatusCreated, `"lease_seconds":86400,`)
		action := "/api/v1/actions/" + grant.Field("id")
		admin.Post(action+"/mark-unknown", `{"attempt_id": "a"}`).Want(http.StatusUnprocessableEntity, "reason is required")
		admin.Post(action+"/mark-unknown", `{"attempt_id": "b", "reason": "Gone."}`).
			Want(http.StatusConflict, "attempt_closed")
		for range 2 {
			admin.Post(action+"/mark-unknown", `{"attempt_id": "a", "reason": "Gone."}`).
				Want(http.StatusOK, `"state":"unknown"`, `"held":"20.00"`)
		}
		if marks := len(s.Events("action.marked_unknown")); marks != 1 {
			t.Errorf("it was marked %d times", marks)
		}
		agent.Post(action+"/heartbeat", `{"attempt_id": "a"}`).Want(http.StatusConflict, "attempt_closed")

		admin.Post(action+"/finding", `{"applied": false}`).Want(http.StatusConflict, "too_early")
		s.Advance(30 * time.Second)
		admin.Post(action+"/finding", `{"applied": false}`).Want(http.StatusOK, `"state":"failed"`)
		admin.Get("/api/v1/budgets/payments").Want(http.StatusOK, `"available":"10000.00"`)
	})
}
