package gate_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// desk is a project with an agent, an admin, and 100.00 in the budget "pay".
type desk struct {
	*queuetest.World
	agent, dana policy.Actor
}

func each(t *testing.T, test func(t *testing.T, d desk)) {
	t.Helper()
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) { test(t, newDesk(w)) })
}

func newDesk(w *queuetest.World) desk {
	d := desk{World: w, agent: w.Agent("payer"), dana: w.Person("dana", policy.Admin)}
	d.budget(budget.Request{Name: "pay", Ceiling: amount("100")})
	return d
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
	request := gate.Request{Key: key, Action: review.Action{Name: "invoice.pay", Args: json.RawMessage(fmt.Sprintf(`{"invoice":%q}`, key))}, Budget: "pay", Cost: amount("10")}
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

func (d desk) budget(terms budget.Request) {
	d.T.Helper()
	_, _, err := d.Budgets.Create(d.T.Context(), d.dana, terms)
	d.OK(err)
}

func (d desk) begin(request gate.Request) gate.Answer {
	d.T.Helper()
	answer, err := d.Gate.Begin(d.T.Context(), d.agent, request)
	if d.OK(err); !answer.Proceed {
		d.T.Fatalf("%s may not proceed: it is %s", request.Key, answer.State())
	}
	return answer
}

func (d desk) refuses(request gate.Request, code string) problem.Error {
	d.T.Helper()
	_, err := d.Gate.Begin(d.T.Context(), d.agent, request)
	d.Refused(err, code)
	refusal, _ := problem.As(err)
	return *refusal
}

func (d desk) report(grant gate.Answer, outcome gate.State, cost ...*money.Amount) gate.Detail {
	d.T.Helper()
	result := gate.Result{AttemptID: grant.AttemptID, Outcome: outcome}
	if len(cost) > 0 {
		result.Cost = cost[0]
	}
	detail, err := d.Gate.Report(d.T.Context(), d.agent, grant.ActionID, result)
	d.OK(err)
	return detail
}

func (d desk) action(id string) gate.Detail {
	d.T.Helper()
	detail, err := d.Gate.Get(d.T.Context(), d.dana, id, 0)
	d.OK(err)
	return detail
}

func (d desk) wantMoney(spent, held string) {
	d.T.Helper()
	d.wantMoneyIn("pay", spent, held)
}

func (d desk) wantMoneyIn(name, spent, held string) {
	d.T.Helper()
	b, err := d.Budgets.Get(d.T.Context(), d.dana, name)
	if d.OK(err); b.Spent != *amount(spent) || b.Held != *amount(held) {
		d.T.Fatalf("%s has spent %s and holds %s, want %s and %s", name, b.Spent, b.Held, spent, held)
	}
}

func (d desk) unknowns() int64 {
	d.T.Helper()
	count, err := store.Counter(d.Read(), d.Project, gate.UnknownCounter)
	d.OK(err)
	return count
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}
