// Package spend adds up what all of a project's budgets have spent, by month, budget, agent, vendor and run.
//
// It has no events of its own. It follows those that move a ledger's spend, so its sums always equal the ledgers'.
package spend

import (
	"cmp"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/store"
)

// The totals are the lines with all runs together. They do not grow with the runs, so most reports read only them.
var (
	lineTable  = store.NewTable("spend_lines", "project, month, budget, agent, vendor, run_id, spent").Summing(6, "spent")
	totalTable = store.NewTable("spend_totals", "project, month, budget, agent, vendor, spent").Summing(5, "spent")
)

// Service is the queries of spend.
type Service struct{ guard *policy.Guard }

// New registers the slice's tables.
func New(guard *policy.Guard) *Service {
	schema := guard.Store().Schema()
	schema.Tables("spend_lines", "spend_totals")
	store.Project(schema, applySettled)
	store.Project(schema, func(w store.Writer, e store.Event, estimate budget.SettledAtEstimate) error {
		return applySettled(w, e, estimate.Settled)
	})
	store.Project(schema, applyAdjusted)
	store.Project(schema, applyRefunded)
	return &Service{guard: guard}
}

// applySettled puts a cost down to the agent that began the action, whoever has reported it.
func applySettled(w store.Writer, e store.Event, settled budget.Settled) error {
	if settled.Spent == 0 {
		return nil
	}
	agent, err := agentOf(w, e.Stream, settled.ActionID)
	if err != nil {
		return err
	}
	line := Line{Month: settled.Month, Budget: e.Subject, Agent: agent, Vendor: settled.Vendor, RunID: settled.RunID}
	return add(w, e, line, settled.Spent)
}

func agentOf(r store.Reader, project, actionID string) (string, error) {
	a, err := gate.Find(r, project, actionID)
	if problem.Is(err, problem.NotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return policy.NameOf(a.Attempts[0].By), nil
}

func applyAdjusted(w store.Writer, e store.Event, adjusted budget.Adjusted) error {
	line := Line{Month: adjusted.Month, Budget: e.Subject, RunID: adjusted.RunID}
	switch adjusted.Kind {
	case budget.Charge:
		return add(w, e, line, adjusted.Amount)
	case budget.Refund:
		return add(w, e, line, -adjusted.Amount)
	default:
		return nil
	}
}

// applyRefunded moves a refund that applyAdjusted has just counted to the agent and the vendor of its action.
func applyRefunded(w store.Writer, e store.Event, refunded gate.Refunded) error {
	agent, err := agentOf(w, e.Stream, refunded.ActionID)
	if err != nil {
		return err
	}
	line := Line{Month: refunded.Month, Budget: refunded.Budget, RunID: refunded.RunID}
	if err := add(w, e, line, refunded.Amount); err != nil {
		return err
	}
	line.Agent = agent
	line.Vendor = refunded.Vendor
	return add(w, e, line, -refunded.Amount)
}

// add counts an amount in its line. In a budget that has no months, it counts in the month in which it was recorded.
func add(w store.Writer, e store.Event, line Line, spent money.Amount) error {
	month := cmp.Or(line.Month, monthOf(e.Time))
	err := lineTable.Put(w, e.Stream, month, line.Budget, line.Agent, line.Vendor, line.RunID, int64(spent))
	if err != nil {
		return err
	}
	return totalTable.Put(w, e.Stream, month, line.Budget, line.Agent, line.Vendor, int64(spent))
}
