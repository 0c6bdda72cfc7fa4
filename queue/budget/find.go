package budget

import (
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// These are the keys under which a batch remembers a budget and a balance. See store.Recall.
type (
	budgetKey  struct{ project, name string }
	balanceKey struct {
		budgetKey
		month, runID string
	}
)

func (b Budget) balanceKey(scope Scope) balanceKey {
	return balanceKey{budgetKey{b.Project, b.Name}, scope.Month, scope.RunID}
}

const selectBudgets = `SELECT project, name, ceiling, run_ceiling, period, created_by, created_at, amendments
	FROM budgets WHERE project = ? AND `

func scanBudget(row store.Row) (b Budget, err error) {
	err = row.Scan(
		&b.Project, &b.Name, &b.Ceiling, &b.RunCeiling, &b.Period, &b.CreatedBy, &b.CreatedAt, store.JSON(&b.amended))
	b.first = Ceilings{Ceiling: b.Ceiling, RunCeiling: b.RunCeiling}
	return b, err
}

// Find reads a budget by its name, with the Terms that it was created with. Another project's is not found.
// ReadDetail gives the terms that are in force.
func Find(r store.Reader, project, name string) (Budget, error) {
	return store.Recall(r, budgetKey{project, name}, func() (Budget, error) {
		b, found, err := store.One(r, scanBudget, selectBudgets+"name = ?", project, name)
		if err != nil {
			return Budget{}, err
		}
		if !found {
			return Budget{}, problem.Missing("budget", name)
		}
		return b, nil
	})
}

// findAt reads a budget with the Terms that are in force at a time.
func findAt(r store.Reader, project, name string, now time.Time) (Budget, error) {
	b, err := Find(r, project, name)
	return b.at(now), err
}

// BalanceOf reads what stands against one of the budget's ceilings. A run's is measured by the RunCeiling in b.
func (b Budget) BalanceOf(r store.Reader, scope Scope) (Balance, error) {
	balance, err := b.storedBalance(r, scope)
	if scope.RunID != "" {
		balance.Authorized += b.runShift()
	}
	return balance, err
}

// storedBalance is BalanceOf without the runShift.
func (b Budget) storedBalance(r store.Reader, scope Scope) (Balance, error) {
	row, err := b.findBalanceRow(r, scope)
	switch {
	case err != nil || row.found:
		return row.Balance, err
	case scope.RunID != "" && b.first.RunCeiling == 0:
		// The run may have used the budget before that had a ceiling for each run.
		return b.usedByRun(r, scope.RunID)
	default:
		return b.opening(scope), nil
	}
}

// balanceRow is what store.Recall keeps of a balance. It holds only the row, or that there is none.
// What stands in for a missing row depends on the budget's terms, which can change while it is kept.
type balanceRow struct {
	Balance
	found bool
}

func (b Budget) findBalanceRow(r store.Reader, scope Scope) (balanceRow, error) {
	return store.Recall(r, b.balanceKey(scope), func() (balanceRow, error) {
		const query = `SELECT authorized, spent, held FROM balances
			WHERE project = ? AND budget = ? AND month = ? AND run_id = ?`
		ofRun := balanceTable.Only(r, "run_id", scope.RunID)
		balance, found, err := store.One(ofRun, scanBalance, query, b.Project, b.Name, scope.Month, scope.RunID)
		return balanceRow{Balance: balance, found: found}, err
	})
}

func scanBalance(row store.Row) (b Balance, err error) {
	err = row.Scan(&b.Authorized, &b.Spent, &b.Held)
	return b, err
}

const selectEntries = "SELECT record FROM ledger WHERE project = ? AND budget = ? AND "

// entries reads the budget's entries that meet a condition, which may end in ORDER BY and LIMIT.
func (b Budget) entries(r store.Reader, condition string, args ...any) ([]Entry, error) {
	return readEntries(r, b.Project, selectEntries+condition, append([]any{b.Project, b.Name}, args...)...)
}
