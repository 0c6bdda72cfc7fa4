package web_test

import (
	"net/url"
	"strconv"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

const (
	gateOperators = "operator admin"
	budgetOwners  = "budget-owner admin"
	// actionWorkers may speak for an action that an agent began.
	actionWorkers = gateOperators + " agent"
)

func (f *fixture) actionIn(state gate.State) gate.Detail {
	key := f.name()
	request := gate.Request{Key: key, AttemptID: "a", Action: review.Action{Name: key}, MaxAttempts: 1}
	grant, err := f.Gate.Begin(f.T.Context(), f.agent, request)
	f.OK(err)
	if state == gate.Running {
		return grant.Detail
	}
	detail, err := f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, gate.Result{AttemptID: "a", Outcome: state})
	f.OK(err)
	return detail
}

func onAction(prefix, verb string, state gate.State, body any) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) { return prefix + gate.Path(f.actionIn(state).ActionID) + verb, body }
}

func onBudget(prefix, verb string, body any) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) {
		b, _, err := f.Budgets.Create(f.T.Context(), f.owner, budget.Request{Name: f.name(), Ceiling: new(money.Unit)})
		f.OK(err)
		return prefix + budget.Path(b.Name) + verb, body
	}
}

func onHalt(prefix, verb string) func(*fixture) (string, any) {
	return func(f *fixture) (string, any) {
		request := gate.HaltRequest{Target: gate.Target{RunID: f.name()}, Reason: "r"}
		halt, _, err := f.Gate.Halt(f.T.Context(), f.owner, request)
		f.OK(err)
		return prefix + "/halts/" + halt.ID + verb, nil
	}
}

var gateAccess = []accessRule{
	{"POST /api/v1/actions", submitters, func(f *fixture) (string, any) {
		return "/api/v1/actions", gate.Request{Key: f.name(), Action: review.Action{Name: "a"}}
	}},
	{"GET /api/v1/actions", readers, nil},
	{"GET /api/v1/actions/:id", readers, onAction("/api/v1", "", gate.Running, nil)},
	{"POST /api/v1/actions/:id/result", actionWorkers,
		onAction("/api/v1", "/result", gate.Running, `{"outcome": "succeeded", "attempt_id": "a"}`)},
	{"POST /api/v1/actions/:id/heartbeat", actionWorkers,
		onAction("/api/v1", "/heartbeat", gate.Running, `{"attempt_id": "a"}`)},
	{"POST /api/v1/actions/:id/finding", actionWorkers,
		onAction("/api/v1", "/finding", gate.Unknown, `{"applied": true}`)},
	{"POST /api/v1/actions/:id/allow-attempt", gateOperators, onAction("/api/v1", "/allow-attempt", gate.Failed, nil)},
	{"POST /api/v1/actions/:id/mark-unknown", gateOperators,
		onAction("/api/v1", "/mark-unknown", gate.Running, `{"attempt_id": "a", "reason": "r"}`)},
	{"POST /api/v1/checks", submitters, at("/api/v1/checks", `{"action": {"name": "pay"}}`)},
	{"POST /api/v1/statements/preview", gateOperators, at("/api/v1/statements/preview", "key,status\na,paid")},
	{"POST /api/v1/statements", gateOperators, at("/api/v1/statements",
		`{"note": "n", "findings": [{"action_id": "x", "attempt_id": "a", "applied": true}]}`)},
	{"POST /api/v1/statements/mappings", gateOperators,
		at("/api/v1/statements/mappings", `{"vendor": "acme", "mapping": {"key": "Invoice"}}`)},
	{"POST /api/v1/halts", gateOperators, at("/api/v1/halts", `{"run_id": "halted-run", "reason": "r"}`)},
	{"GET /api/v1/halts", readers, nil},
	{"POST /api/v1/agents/cancel-reviews", gateOperators,
		at("/api/v1/agents/cancel-reviews", `{"agent": "a", "reason": "r"}`)},
	{"DELETE /api/v1/halts/:id", gateOperators, onHalt("/api/v1", "")},
	{"GET /api/v1/breakers", readers, nil},
	{"POST /api/v1/breakers/close", gateOperators, at("/api/v1/breakers/close", `{"vendor": "acme"}`)},
	{"POST /api/v1/budgets", budgetOwners, at("/api/v1/budgets", `{"name": "by-api", "ceiling": 1}`)},
	{"GET /api/v1/budgets", readers, nil},
	{"GET /api/v1/budgets/:name", readers, onBudget("/api/v1", "", nil)},
	{"POST /api/v1/budgets/:name/top-ups", submitters,
		onBudget("/api/v1", "/top-ups", `{"key": "k", "amount": 1, "reason": "r"}`)},
	{"POST /api/v1/budgets/:name/adjustments", budgetOwners,
		onBudget("/api/v1", "/adjustments", `{"key": "k", "kind": "charge", "amount": 1, "reason": "r"}`)},
	{"POST /api/v1/budgets/:name/ceilings", budgetOwners,
		onBudget("/api/v1", "/ceilings", `{"key": "k", "ceiling": 2, "reason": "r"}`)},
	{"POST /api/v1/budgets/:name/on-exhausted", budgetOwners,
		onBudget("/api/v1", "/on-exhausted", `{"on_exhausted": "refuse"}`)},
	{"POST /api/v1/budgets/:name/close", budgetOwners, onBudget("/api/v1", "/close", `{"reason": "r"}`)},
	{"GET /api/v1/budgets/:name/ledger", readers, onBudget("/api/v1", "/ledger", nil)},
	{"GET /api/v1/budgets/:name/costs", readers, onBudget("/api/v1", "/costs", nil)},

	{"GET /budgets", people, nil},
	{"POST /budgets", budgetOwners, at("/budgets", url.Values{"name": {"by-form"}, "ceiling": {"1"}})},
	{"GET /budgets/:name", people, onBudget("", "", nil)},
	{"POST /budgets/:name/top-ups", contributors, onBudget("", "/top-ups", url.Values{
		"key":    {"k"},
		"amount": {"1"},
		"reason": {"r"},
	})},
	{"POST /budgets/:name/adjustments", budgetOwners, onBudget("", "/adjustments", url.Values{
		"key":    {"k"},
		"kind":   {"charge"},
		"amount": {"1"},
		"reason": {"r"},
	})},
	{"POST /budgets/:name/on-exhausted", budgetOwners,
		onBudget("", "/on-exhausted", url.Values{"on_exhausted": {"refuse"}})},
	{"POST /budgets/:name/ceilings", budgetOwners, onBudget("", "/ceilings", url.Values{
		"key":     {"k"},
		"ceiling": {"2"},
		"reason":  {"r"},
	})},
	{"GET /budgets/:name/close", people, onBudget("", "/close", nil)},
	{"POST /budgets/:name/close", budgetOwners, onBudget("", "/close", url.Values{"reason": {"r"}})},
	{"GET /budgets/:name/ledger", people, onBudget("", "/ledger", nil)},
	{"GET /budgets/:name/ledger.csv", people, onBudget("", "/ledger.csv", nil)},
	{"GET /budgets/:name/costs", people, onBudget("", "/costs", nil)},
	{"GET /budgets/:name/costs.csv", people, onBudget("", "/costs.csv", nil)},
	{"GET /api/v1/spend", readers, nil},
	{"GET /spend", people, nil},
	{"GET /spend.csv", people, nil},
	{"GET /outcomes.csv", people, nil},
	{"GET /outcomes", people, nil},
	{"POST /outcomes/settle", gateOperators, func(f *fixture) (string, any) {
		return "/outcomes/settle", selection(gate.Applied, true, f.actionIn(gate.Unknown))
	}},
	{"GET /outcomes/statement", people, nil},
	{"POST /outcomes/statement", gateOperators, nil},
	{"POST /outcomes/statement/confirm", gateOperators, at("/outcomes/statement/confirm", url.Values{
		"note":     {"n"},
		"findings": {`[{"action_id": "x", "attempt_id": "a"}]`},
	})},
	{"GET /actions/:id", people, onAction("", "", gate.Unknown, nil)},
	{"POST /actions/:id/resolve", gateOperators, func(f *fixture) (string, any) {
		a := f.actionIn(gate.Unknown)
		return gate.Path(a.ActionID) + "/resolve", url.Values{
			"choice":   {gate.Applied},
			"revision": {strconv.Itoa(a.Revision())},
			"note":     {"n"},
		}
	}},
	{"POST /actions/:id/allow-attempt", gateOperators, onAction("", "/allow-attempt", gate.Failed, nil)},
	{"POST /actions/:id/mark-unknown", gateOperators,
		onAction("", "/mark-unknown", gate.Running, url.Values{"attempt_id": {"a"}, "reason": {"r"}})},
	{"GET /runs/:id", people, func(f *fixture) (string, any) {
		return "/runs/" + f.Submit(f.agent, review.Request{Key: f.name(), Origin: trace.Origin{RunID: f.name()}}).RunID, nil
	}},
	{"GET /halts", people, nil},
	{"GET /agents/cancel-reviews", people, at("/agents/cancel-reviews?agent=a", nil)},
	{"POST /agents/cancel-reviews", gateOperators,
		at("/agents/cancel-reviews", url.Values{"agent": {"a"}, "reason": {"r"}})},
	{"POST /halts", gateOperators, at("/halts", url.Values{"scope": {"run"}, "target": {"halted-run"}, "reason": {"r"}})},
	{"POST /halts/:id/lift", gateOperators, onHalt("", "/lift")},
	{"POST /breakers/close", gateOperators, at("/breakers/close", url.Values{"vendor": {"acme"}})},
}
