package budget

import (
	"cmp"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

var (
	balanceTable = store.NewTable("balances", "project, run_id, budget, month, authorized, spent, held").Replacing(4, "authorized")
	ledgerTable  = store.NewTable("ledger", "project, budget, seq, at, month, run_id, key, by_hand, record")
)

func registerTables(schema *store.Schema) {
	schema.Tables("budgets", "balances", "ledger", "budget_questions")
	store.Project(schema, applyCreated)
	store.Project(schema, func(w store.Writer, e store.Event, c ToppedUp) error { return applyAuthorized(w, e, c.Authorized) })
	store.Project(schema, func(w store.Writer, e store.Event, c Adjusted) error { return applyAuthorized(w, e, c.Authorized) })
	store.Project(schema, func(w store.Writer, e store.Event, c Held) error {
		entry := c.entry(e, Hold, c.Month)
		entry.Amount = c.Amount
		return post(w, e, entry, Balance{Held: c.Amount})
	})
	store.Project(schema, func(w store.Writer, e store.Event, c Settled) error {
		entry := c.entry(e, Spend, c.Month)
		if entry.Amount = c.Spent; c.Spent == 0 {
			entry.Kind, entry.Amount = Release, c.Released
		}
		return post(w, e, entry, Balance{Held: -c.Released, Spent: c.Spent})
	})
	store.Project(schema, applyExhausted)
	store.Project(schema, applyRequested)
	store.Project(schema, applyAnswered)
}

func applyCreated(w store.Writer, e store.Event, c Created) error {
	b := Budget{Terms: c.Terms, Project: e.Stream}
	if err := w.Exec("INSERT INTO budgets VALUES (?, ?, ?, ?, ?, ?, ?)", e.Stream, c.Name, c.Ceiling, c.RunCeiling, c.Period, e.Actor, e.Time); err != nil {
		return err
	}
	opening := Balance{Authorized: c.Ceiling}
	return insertEntry(w, e, Entry{Kind: Ceiling, Amount: c.Ceiling, Month: b.MonthOf(e.Time), By: policy.NameOf(e.Actor), Change: opening, Balance: opening})
}

func applyAuthorized(w store.Writer, e store.Event, c Authorized) error {
	entry := Entry{Kind: c.Kind, Amount: c.Amount, Month: c.Month, RunID: c.RunID, By: c.By, Second: c.Second, Reason: c.Reason, Key: c.Key, ReviewID: c.ReviewID}
	if err := post(w, e, entry, c.delta()); err != nil || c.Kind != TopUp {
		return err
	}
	b, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	return endAnswer(w, e.Stream, b.raised(c.Month, c.RunID))
}

func (p Payer) entry(e store.Event, kind Kind, month string) Entry {
	return Entry{Kind: kind, Month: month, RunID: p.RunID, By: policy.NameOf(e.Actor), Key: p.Key, ActionID: p.ActionID, Action: p.Action, Vendor: p.Vendor}
}

// touched lists the ceilings that a change moves. An authorization moves one; a cost moves all that bind it.
func (b Budget) touched(month, runID string, change Balance) []Scope {
	if change.Authorized != 0 {
		return []Scope{b.raised(month, runID)}
	}
	return b.scopes(month, runID)
}

// post moves the balances and writes the entry.
func post(w store.Writer, e store.Event, entry Entry, change Balance) error {
	b, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	for _, scope := range b.touched(entry.Month, entry.RunID, change) {
		if scope.RunID == "" {
			entry.Change = change
		}
		if err := b.move(w, scope, change); err != nil {
			return err
		}
	}
	if entry.Balance, err = b.BalanceOf(w, b.own(entry.Month)); err != nil {
		return err
	}
	return insertEntry(w, e, entry)
}

func (b Budget) move(w store.Writer, scope Scope, change Balance) error {
	before, err := b.BalanceOf(w, scope)
	if err != nil {
		return err
	}
	after := before.plus(change)
	store.Remember(w, b.balanceKey(scope), after)
	return balanceTable.Put(w, b.Project, scope.RunID, b.Name, scope.Month, after.Authorized, after.Spent, after.Held)
}

func insertEntry(w store.Writer, e store.Event, entry Entry) error {
	entry.Seq, entry.At = e.Seq, e.Time
	key := ""
	if entry.byHand() {
		key = entry.Key
	}
	return ledgerTable.Put(w, e.Stream, e.Subject, e.Seq, e.Time, entry.Month, entry.RunID, key, entry.byHand(), store.JSON(entry))
}

const selectBudgets = "SELECT project, name, ceiling, run_ceiling, period, created_by, created_at FROM budgets WHERE project = ? AND "

func scanBudget(row store.Row) (b Budget, err error) {
	err = row.Scan(&b.Project, &b.Name, &b.Ceiling, &b.RunCeiling, &b.Period, &b.CreatedBy, &b.CreatedAt)
	return b, err
}

// Find reads a budget by its name. Another project's is not found.
func Find(r store.Reader, project, name string) (Budget, error) {
	return store.Recall(r, budgetKey{project, name}, func() (Budget, error) { // its row never changes
		b, found, err := store.One(r, scanBudget, selectBudgets+"name = ?", project, name)
		if !found {
			return Budget{}, cmp.Or[error](err, problem.Missing("budget", name))
		}
		return b, nil
	})
}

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

// BalanceOf reads what stands against one of the budget's ceilings.
func (b Budget) BalanceOf(r store.Reader, scope Scope) (Balance, error) {
	return store.Recall(r, b.balanceKey(scope), func() (Balance, error) {
		balance := b.opening(scope)
		err := balanceTable.Only(r, "run_id", scope.RunID).Each(func(row store.Row) error { return row.Scan(&balance.Authorized, &balance.Spent, &balance.Held) },
			"SELECT authorized, spent, held FROM balances WHERE project = ? AND budget = ? AND month = ? AND run_id = ?", b.Project, b.Name, scope.Month, scope.RunID)
		return balance, err
	})
}

func (b Budget) entries(r store.Reader, condition string, args ...any) ([]Entry, error) {
	return store.All(r, func(row store.Row) (e Entry, err error) {
		err = row.Scan(store.JSON(&e))
		return e, err
	}, "SELECT record FROM ledger WHERE project = ? AND budget = ? AND "+condition, append([]any{b.Project, b.Name}, args...)...)
}
