package gate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// fixture is a project with an agent, an admin, and 100.00 in the budget "pay".
type fixture struct {
	*queuetest.World
	agent, dana policy.Actor
}

func each(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) { test(t, newFixture(w)) })
}

func newFixture(w *queuetest.World) fixture {
	f := fixture{World: w, agent: w.Agent("payer"), dana: w.Person("dana", policy.Admin)}
	f.budget(budget.Request{Name: "pay", Ceiling: amount("100")})
	return f
}

func amount(text string) *money.Amount {
	parsed, err := money.Parse(text)
	if err != nil {
		panic(err)
	}
	return &parsed
}

// pay is a request for 10.00 whose arguments differ with its key.
func pay(key string, changes ...func(*gate.Request)) gate.Request {
	request := gate.Request{
		Key:    key,
		Action: review.Action{Name: "invoice.pay", Args: json.RawMessage(fmt.Sprintf(`{"invoice":%q}`, key))},
		Budget: "pay",
		Cost:   amount("10"),
	}
	for _, change := range changes {
		change(&request)
	}
	return request
}

func recovery(r gate.Recovery) func(*gate.Request) { return func(q *gate.Request) { q.Recovery = r } }
func vendor(name string) func(*gate.Request)       { return func(q *gate.Request) { q.Vendor = name } }
func cost(text string) func(*gate.Request)         { return func(q *gate.Request) { q.Cost = amount(text) } }
func run(id string) func(*gate.Request)            { return func(q *gate.Request) { q.RunID = id } }
func attempt(id string) func(*gate.Request)        { return func(q *gate.Request) { q.AttemptID = id } }
func approvedIn(id string) func(*gate.Request)     { return func(q *gate.Request) { q.ReviewID = id } }
func from(name string) func(*gate.Request)         { return func(q *gate.Request) { q.Budget = name } }

func (f fixture) budget(terms budget.Request) {
	f.T.Helper()
	_, _, err := f.Budgets.Create(f.T.Context(), f.dana, terms)
	f.OK(err)
}

func (f fixture) begin(request gate.Request) gate.Answer {
	f.T.Helper()
	answer, err := f.Gate.Begin(f.T.Context(), f.agent, request)
	f.OK(err)
	if !answer.Proceed {
		f.T.Fatalf("%s may not proceed: it is %s", request.Key, answer.State())
	}
	return answer
}

func (f fixture) refuses(request gate.Request, code string) problem.Error {
	f.T.Helper()
	_, err := f.Gate.Begin(f.T.Context(), f.agent, request)
	f.Refused(err, code)
	refusal, _ := problem.As(err)
	return *refusal
}

func (f fixture) report(grant gate.Answer, outcome gate.State, cost ...*money.Amount) gate.Detail {
	f.T.Helper()
	result := gate.Result{AttemptID: grant.AttemptID, Outcome: outcome}
	if len(cost) > 0 {
		result.Cost = cost[0]
	}
	detail, err := f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, result)
	f.OK(err)
	return detail
}

// tryReport sends a result for a grant's attempt, and returns the error.
func (f fixture) tryReport(grant gate.Answer, result gate.Result) error {
	result.AttemptID = grant.AttemptID
	_, err := f.Gate.Report(f.T.Context(), f.agent, grant.ActionID, result)
	return err
}

// haltOn halts a target as the admin.
func (f fixture) haltOn(target gate.Target) gate.Halt {
	f.T.Helper()
	halt, _, err := f.Gate.Halt(f.T.Context(), f.dana, gate.HaltRequest{Target: target, Reason: "looking"})
	f.OK(err)
	return halt
}

func (f fixture) action(id string) gate.Detail {
	f.T.Helper()
	detail, err := f.Gate.Get(f.T.Context(), f.dana, id, 0)
	f.OK(err)
	return detail
}

func (f fixture) wantMoney(spent, held string) {
	f.T.Helper()
	f.wantMoneyIn("pay", spent, held)
}

func (f fixture) wantMoneyIn(name, spent, held string) {
	f.T.Helper()
	b, err := f.Budgets.Get(f.T.Context(), f.dana, name)
	f.OK(err)
	if b.Spent != *amount(spent) || b.Held != *amount(held) {
		f.T.Fatalf("%s has spent %s and holds %s, want %s and %s", name, b.Spent, b.Held, spent, held)
	}
}

func (f fixture) unknowns() int64 {
	f.T.Helper()
	count, err := store.Counter(f.Read(), f.Project, gate.UnknownCounter)
	f.OK(err)
	return count
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// as is the fixture with another agent at the gate.
func (f fixture) as(agent policy.Actor) fixture {
	f.agent = agent
	return f
}

func key(name string) func(*gate.Request) { return func(q *gate.Request) { q.Key = name } }
func args(text string) func(*gate.Request) {
	return func(q *gate.Request) { q.Action.Args = json.RawMessage(text) }
}

func keyValidFor(length time.Duration) func(*gate.Request) {
	return func(q *gate.Request) { q.KeyValidFor = new(duration.Duration(length)) }
}

func maxAttempts(count int) func(*gate.Request) {
	return func(q *gate.Request) { q.MaxAttempts = count }
}

// unpriced leaves out the cost and the budget.
func unpriced(q *gate.Request) {
	q.Cost = nil
	q.Budget = ""
}

func atRisk(text string) func(*review.Request) {
	return func(q *review.Request) { q.BudgetRisk = amount(text) }
}

func wantText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("%q does not say %q", got, part)
		}
	}
}
