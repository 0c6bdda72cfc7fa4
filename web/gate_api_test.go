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
		agent := s.WithToken(s.MachineToken("payer", policy.Agent))
		dana := s.WithToken(s.PersonalToken(s.Person("dana", policy.Admin)))
		dana.Post("/api/v1/budgets", `{"name": "pay"}`).Want(http.StatusUnprocessableEntity, "ceiling is required")
		dana.Post("/api/v1/budgets", `{"name": "pay", "ceiling": 0.8}`).Want(http.StatusCreated, `"available":"0.80"`)

		const pay = `{"key": "=1+1", "attempt_id": "a1", "action": {"name": "pay", "args": {"record": 7301948265510937214}},
			"budget": "pay", "cost": 0.7, "recovery": "lookup"}`
		grant := agent.Post("/api/v1/actions", pay).
			Want(http.StatusCreated, `"proceed":true`, `"lease_seconds":60,`, "7301948265510937214")
		action := "/api/v1/actions/" + grant.Field("id")
		busy := agent.Post("/api/v1/actions", `{"key": "b", "action": {"name": "pay"}, "budget": "pay", "cost": "0.2"}`).
			Want(http.StatusTooManyRequests, "budget_held")
		if busy.Header.Get("Retry-After") == "" {
			t.Error("budget_held has no Retry-After")
		}
		agent.Post(action+"/result", `{"outcome": "unknown", "attempt_id": "a1", "evidence": "timed out"}`).
			Want(http.StatusOK, `"state":"unknown"`)
		agent.Post(action+"/finding", `{}`).Want(http.StatusUnprocessableEntity, "applied is required")
		agent.Post(action+"/finding", `{"applied": false}`).Want(http.StatusConflict, "too_early")
		agent.Post(action+"/finding", `{"applied": true, "cost": 0.0023400000000000001, "result": {"ok": 1}}`).
			Want(http.StatusOK, `"spent":"0.00234"`)
		agent.Post("/api/v1/actions", pay).Want(http.StatusOK, `"proceed":false`, `"result":{"ok":1}`)
		agent.Post("/api/v1/actions", `{"key": "c", "action": {"name": "pay"}, "budget": "pay", "cost": 1}`).
			Want(http.StatusConflict, "budget_exhausted", "review_id")

		const topUp = `{"key": "more", "amount": "5", "reason": "@everyone"}`
		agent.Post("/api/v1/budgets/pay/top-ups", `{"key": "please", "amount": 1, "reason": "r"}`).
			Want(http.StatusAccepted, "review_id")
		dana.Post("/api/v1/budgets/pay/top-ups", topUp).Want(http.StatusCreated)
		dana.Post("/api/v1/budgets/pay/top-ups", topUp).Want(http.StatusOK)
		agent.Get("/api/v1/budgets/pay/ledger?from=2027-01-05&to=2027-01-05").
			Want(http.StatusOK, `"closing":{"authorized":"5.80","spent":"0.00234","held":"0.00","available":"5.79766"}`)
		agent.Get("/api/v1/budgets/pay/ledger?from=yesterday").Want(http.StatusUnprocessableEntity, "from must be a date")
		agent.Header.Set("Accept", "text/csv")
		agent.Get("/api/v1/budgets/pay/ledger").
			Want(http.StatusOK, ",opening,", ",'=1+1,", ",'@everyone,", ",-0.70,", "5.80,0.00234,0.00,5.79766\r\n")
	})
}

func TestAStatementsPreviewCanBeSentBackAsItIs(t *testing.T) {
	t.Parallel()
	s := webtest.SQLite(t)
	agent := s.WithToken(s.MachineToken("payer", policy.Agent))
	dana := s.WithToken(s.PersonalToken(s.Person("dana", policy.Operator)))
	for key := range strings.FieldsSeq("a b") {
		agent.Post("/api/v1/actions", `{"key": "`+key+`", "vendor": "acme", "action": {"name": "pay"}}`).
			Want(http.StatusCreated)
	}
	s.Advance(2 * time.Minute)
	var preview struct{ Findings json.RawMessage }
	answer := dana.Post("/api/v1/statements/preview?vendor=acme&complete_until=2027-01-05T09:02:00Z",
		"key;status\na;paid").Want(http.StatusOK)
	s.OK(json.Unmarshal([]byte(answer.Body), &preview))
	dana.Post("/api/v1/statements", map[string]any{"note": "January", "findings": preview.Findings}).
		Want(http.StatusOK, `"key":"a","state":"succeeded"`, `"key":"b","state":"failed"`)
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

func TestAMonthsCostsAndLedgerTakeInWhatIsSettledAfterIt(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		agent := s.WithToken(s.MachineToken("payer", policy.Agent))
		dana := s.WithToken(s.PersonalToken(s.Person("dana", policy.Admin)))
		dana.Post("/api/v1/budgets", `{"name": "pay", "ceiling": 100, "period": "month"}`).Want(http.StatusCreated)
		begin := func(key, vendor, run string, cost int) string {
			call := map[string]any{
				"key":        key,
				"attempt_id": "a",
				"action":     map[string]string{"name": key},
				"vendor":     vendor,
				"run_id":     run,
				"budget":     "pay",
				"cost":       cost,
			}
			return "/api/v1/actions/" + agent.Post("/api/v1/actions", call).Want(http.StatusCreated).Field("id") + "/result"
		}
		const paid = `{"outcome": "succeeded", "attempt_id": "a"}`
		agent.Post(begin("a", "acme", "r1", 1), paid).Want(http.StatusOK)
		agent.Post(begin("b", "gone", "r1", 50), `{"outcome": "failed", "attempt_id": "a"}`).Want(http.StatusOK)
		late := begin("c", "acme", "r1", 20)
		begin("d", "nova", "r2", 8)
		s.Advance(30 * 24 * time.Hour)
		agent.Post(begin("february", "acme", "r3", 4), paid).Want(http.StatusOK)
		agent.Post(late, paid).Want(http.StatusOK)
		dana.Post("/api/v1/budgets/pay/adjustments",
			`{"key": "k", "kind": "refund", "amount": 2, "reason": "r", "month": "2027-01"}`).Want(http.StatusCreated)

		const january = `"authorized":"100.00","spent":"19.00","held":"8.00","available":"73.00"`
		dana.Get("/api/v1/budgets/pay/costs?month=2027-01").Want(http.StatusOK, january)
		dana.Get("/api/v1/budgets/pay/costs?month=2027-01&format=csv").Want(http.StatusOK,
			"spent,held\r\n"+
				"pay,2027-01,calls,acme,r1,21.00,0.00\r\n"+
				"pay,2027-01,calls,nova,r2,0.00,8.00\r\n"+
				"pay,2027-01,adjustments,,,-2.00,0.00\r\n")
		dana.Get("/api/v1/budgets/pay/costs").
			Want(http.StatusOK, `"items":[{"vendor":"acme","run_id":"r3","spent":"4.00","held":"0.00"}]`)
		ledger := dana.Get("/api/v1/budgets/pay/ledger?month=2027-01").
			Want(http.StatusOK, `"closing":{`+january, `"kind":"refund"`)
		if strings.Contains(ledger.Body, "february") {
			t.Error("January's ledger has a call of February's")
		}
		dana.Get("/api/v1/budgets/pay/ledger?month=2027-02").
			Want(http.StatusOK, `"opening":{"authorized":"100.00","spent":"0.00"`,
				`"closing":{"authorized":"100.00","spent":"4.00"`)
		dana.Get("/api/v1/budgets/pay/costs?month=2026-12").Want(http.StatusUnprocessableEntity, "from 2027-01 to 2027-02")
		dana.Get("/api/v1/budgets/pay/ledger?month=2027-01&from=2027-01-01").
			Want(http.StatusUnprocessableEntity, "cannot be given with")
	})
}

func TestUnknownOutcomesAreSettledInTurnOrOnTheirWorksheet(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		omar := s.Person("omar", policy.Operator)
		agent := s.WithToken(s.MachineToken("payer", policy.Agent))
		api := s.WithToken(s.PersonalToken(omar))
		console := s.SignedIn(omar)
		ids := map[string]string{}
		for _, call := range [][2]string{{"a", "acme"}, {"b", "nova"}, {"c", "acme"}, {"d", "acme"}, {"e", "acme"}} {
			request := map[string]any{"key": call[0], "vendor": call[1], "action": map[string]string{"name": "pay"}}
			ids[call[0]] = agent.Post("/api/v1/actions", request).Want(http.StatusCreated).Field("id")
		}
		s.Advance(2 * time.Minute)
		agent.Post("/api/v1/reviews", map[string]any{"key": "publish", "title": "Publish"}).Want(http.StatusCreated)
		for tab, rows := range map[string]int{"you": 2, "all": 3} { // acme's four are one row, and nova's stands alone
			queue := console.Get("/?tab="+tab).
				Want(http.StatusOK, "4 unknown outcomes at acme", `href="/outcomes?project=default&amp;vendor=acme"`)
			if got := strings.Count(queue.Body, `class="row-link"`); got != rows {
				t.Errorf("the tab %s has %d rows, want %d", tab, got, rows)
			}
		}
		console.Get("/outcomes?key=z").Want(http.StatusOK, "No action has the key", "4 calls")

		page := console.Get("/actions/" + ids["a"]).Body
		revision := regexp.MustCompile(`name="revision" value="(\d+)"`).FindStringSubmatch(page)[1]
		form := url.Values{"choice": {"applied"}, "revision": {revision}, "note": {"n"}}
		settled := console.Post("/actions/"+ids["a"]+"/resolve", form).Want(http.StatusSeeOther)
		if got := settled.Header.Get("Location"); got != "/actions/"+ids["c"]+"?project=default" {
			t.Errorf("after a comes %s, and not its vendor's next", got)
		}

		sheet := console.Get("/outcomes.csv?vendor=acme").Want(http.StatusOK).Body
		sheet = strings.Replace(sheet[:strings.Index(sheet, "\ne,")+1], "\nc,,", "\nc,paid,", 1)
		answer := api.Post("/api/v1/statements/preview", sheet).Want(http.StatusOK, `"unlisted":1`)
		if got := answer.Field("findings.0.key") + answer.Field("left.0.key"); got != "cd" {
			t.Errorf("c should be settled and d left: %s", answer.Body)
		}
	})
}

func TestAWorksheetReadsBackWithAKeyThatLooksLikeAFormula(t *testing.T) {
	webtest.Each(t, func(t *testing.T, s *webtest.Site) {
		const key = "+4915112345/sms"
		omar := s.Person("omar", policy.Operator)
		agent := s.WithToken(s.MachineToken("texter", policy.Agent))
		id := agent.Post("/api/v1/actions", map[string]any{"key": key, "action": map[string]string{"name": "text"}}).
			Want(http.StatusCreated).Field("id")
		s.Advance(2 * time.Minute)
		sheet := s.SignedIn(omar).Get("/outcomes.csv").Want(http.StatusOK, "its key is "+key).Body
		filledIn := strings.Replace(sheet, id+",,", id+",paid,", 1)
		answer := s.WithToken(s.PersonalToken(omar)).Post("/api/v1/statements/preview", filledIn).Want(http.StatusOK)
		if answer.Field("findings.0.key") != key {
			t.Errorf("the row settles nothing: %s", answer.Body)
		}
	})
}
