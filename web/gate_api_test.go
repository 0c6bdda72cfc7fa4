package web_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestTheGateOverHTTP(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		agent, dana := s.WithToken(s.MachineToken("payer", policy.Agent)), s.WithToken(s.PersonalToken(s.Person("dana", policy.Admin)))
		dana.Post("/api/v1/budgets", `{"name": "pay"}`).Want(http.StatusUnprocessableEntity, "ceiling is required")
		dana.Post("/api/v1/budgets", `{"name": "pay", "ceiling": 0.8}`).Want(http.StatusCreated, `"available":"0.80"`)

		const pay = `{"key": "=1+1", "attempt_id": "a1", "action": {"name": "pay", "args": {"record": 7301948265510937214}}, "budget": "pay", "cost": 0.7, "recovery": "lookup"}`
		action := "/api/v1/actions/" + agent.Post("/api/v1/actions", pay).Want(http.StatusCreated, `"proceed":true`, `"lease_seconds":60,`, "7301948265510937214").Field("id")
		busy := agent.Post("/api/v1/actions", `{"key": "b", "action": {"name": "pay"}, "budget": "pay", "cost": "0.2"}`).Want(http.StatusTooManyRequests, "budget_held")
		if busy.Header.Get("Retry-After") == "" {
			t.Error("budget_held has no Retry-After")
		}
		agent.Post(action+"/result", `{"outcome": "unknown", "attempt_id": "a1", "evidence": "timed out"}`).Want(http.StatusOK, `"state":"unknown"`)
		agent.Post(action+"/finding", `{}`).Want(http.StatusUnprocessableEntity, "applied is required")
		agent.Post(action+"/finding", `{"applied": false}`).Want(http.StatusConflict, "too_early")
		agent.Post(action+"/finding", `{"applied": true, "cost": 0.0023400000000000001, "result": {"ok": 1}}`).Want(http.StatusOK, `"spent":"0.00234"`)
		agent.Post("/api/v1/actions", pay).Want(http.StatusOK, `"proceed":false`, `"result":{"ok":1}`)
		agent.Post("/api/v1/actions", `{"key": "c", "action": {"name": "pay"}, "budget": "pay", "cost": 1}`).Want(http.StatusConflict, "budget_exhausted", "review_id")

		const topUp = `{"key": "more", "amount": "5", "reason": "@everyone"}`
		agent.Post("/api/v1/budgets/pay/top-ups", `{"key": "please", "amount": 1, "reason": "r"}`).Want(http.StatusAccepted, "review_id")
		dana.Post("/api/v1/budgets/pay/top-ups", topUp).Want(http.StatusCreated)
		dana.Post("/api/v1/budgets/pay/top-ups", topUp).Want(http.StatusOK)
		agent.Get("/api/v1/budgets/pay/ledger?from=2027-01-05&to=2027-01-05").Want(http.StatusOK, `"closing":{"authorized":"5.80","spent":"0.00234","held":"0.00","available":"5.79766"}`)
		agent.Get("/api/v1/budgets/pay/ledger?from=yesterday").Want(http.StatusUnprocessableEntity, "from must be a date")
		agent.Header.Set("Accept", "text/csv")
		agent.Get("/api/v1/budgets/pay/ledger").Want(http.StatusOK, ",opening,", ",'=1+1,", ",'@everyone,", ",-0.70,", "5.80,0.00234,0.00,5.79766\r\n")
	})
}

func TestAStatementsPreviewCanBeSentBackAsItIs(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	agent, dana := s.WithToken(s.MachineToken("payer", policy.Agent)), s.WithToken(s.PersonalToken(s.Person("dana", policy.Operator)))
	for key := range strings.FieldsSeq("a b") {
		agent.Post("/api/v1/actions", `{"key": "`+key+`", "vendor": "acme", "action": {"name": "pay"}}`).Want(http.StatusCreated)
	}
	s.Advance(2 * time.Minute)
	var preview struct{ Findings json.RawMessage }
	answer := dana.Post("/api/v1/statements/preview?vendor=acme&complete_until=2027-01-05T09:02:00Z", "key;status\na;paid").Want(http.StatusOK)
	s.OK(json.Unmarshal([]byte(answer.Body), &preview))
	dana.Post("/api/v1/statements", map[string]any{"note": "January", "findings": preview.Findings}).Want(http.StatusOK, `"key":"a","state":"succeeded"`, `"key":"b","state":"failed"`)
}

func TestATopUpFormSentTwiceIsOneAuthorization(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		dana := s.SignedIn(s.Person("dana", policy.BudgetOwner))
		dana.Post("/budgets", url.Values{"name": {"render"}, "ceiling": {"10"}}).Want(http.StatusSeeOther)
		key := regexp.MustCompile(`name="key" value="([^"]+)"`).FindStringSubmatch(dana.Get("/budgets/render").Body)[1]
		form := url.Values{"key": {key}, "amount": {"5,00"}, "reason": {"<b>=SUM(A1)"}}
		dana.Post("/budgets/render/top-ups", form).Want(http.StatusUnprocessableEntity, "decimal amount", `value="`+key+`"`)
		form.Set("amount", "5")
		for range 2 {
			dana.Post("/budgets/render/top-ups", form).Want(http.StatusSeeOther)
		}
		dana.Get("/budgets/render").Want(http.StatusOK, "$15.00", "&lt;b&gt;=SUM(A1)")
		form.Set("amount", "6")
		if again := dana.Post("/budgets/render/top-ups", form).Want(http.StatusConflict); strings.Contains(again.Body, key) {
			t.Error("the form can never be sent again")
		}
		if count := len(s.Events("budget.topped_up")); count != 1 {
			t.Errorf("%d authorizations", count)
		}
	})
}
