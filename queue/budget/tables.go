package budget

import (
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/search"
	"github.com/sluice-console/sluice/store"
)

var (
	balanceTable = store.NewTable("balances", "project, run_id, budget, month, authorized, spent, held").
			Replacing(4, "authorized")
	ledgerTable = store.NewTable("ledger", "project, budget, seq, at, month, run_id, key, by_hand, freed, record")
)

func registerTables(schema *store.Schema) {
	schema.Tables("budgets", "balances", "ledger", "cost_lines", "budget_questions", "cancelled_runs")
	store.Project(schema, applyCreated)
	store.Project(schema, applyToppedUp)
	store.Project(schema, applyAdjusted)
	store.Project(schema, applyHeld)
	store.Project(schema, applySettled)
	store.Project(schema, applyExhausted)
	store.Project(schema, applyRequested)
	store.Project(schema, applyAnswered)
	store.Project(schema, applyRunCancelled)
	store.Project(schema, applyProposed)
	store.Project(schema, applyCeilingsChanged)
	store.Project(schema, applyClosed)
	store.Project(schema, applyLow)
	registerPrivacy(schema)
	store.Project(schema, applySettledAtEstimate)
	store.Project(schema, applyOnExhaustedSet)
}

func applyCreated(w store.Writer, e store.Event, c Created) error {
	const insert = "INSERT INTO budgets VALUES (?, ?, ?, ?, ?, ?, ?, '{}')"
	if err := w.Exec(insert, e.Stream, c.Name, c.Ceiling, c.RunCeiling, c.Period, e.Actor, e.Time); err != nil {
		return err
	}
	if err := search.Add(w, e, search.Entry{Kind: search.Budget, ID: c.Name, Words: []string{c.Name}}); err != nil {
		return err
	}
	b := Budget{Terms: c.Terms, Project: e.Stream}
	opening := Balance{Authorized: c.Ceiling}
	return insertEntry(w, e, Entry{
		Kind:    Ceiling,
		Amount:  c.Ceiling,
		Month:   b.MonthOf(e.Time),
		By:      policy.NameOf(e.Actor),
		Change:  opening,
		Balance: opening,
	})
}

func applyToppedUp(w store.Writer, e store.Event, c ToppedUp) error {
	if err := post(w, e, c.entry(), c.delta()); err != nil {
		return err
	}
	b, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	return endAnswer(w, e.Stream, b.raised(c.Month, c.RunID))
}

func applyAdjusted(w store.Writer, e store.Event, c Adjusted) error {
	return post(w, e, c.entry(), c.delta())
}

func (a Authorized) entry() Entry {
	return Entry{
		Kind:     a.Kind,
		Amount:   a.Amount,
		Month:    a.Month,
		RunID:    a.RunID,
		By:       a.By,
		Second:   a.Second,
		Reason:   a.Reason,
		Key:      a.Key,
		ReviewID: a.ReviewID,
	}
}

func applyHeld(w store.Writer, e store.Event, c Held) error {
	entry := c.entry(e, Hold, c.Month)
	entry.Amount = c.Amount
	return post(w, e, entry, Balance{Held: c.Amount})
}

func applySettled(w store.Writer, e store.Event, c Settled) error {
	entry := c.entry(e, Spend, c.Month)
	entry.Amount = c.Spent
	if c.Spent == 0 {
		entry.Kind = Release
		entry.Amount = c.Released
	}
	return post(w, e, entry, Balance{Held: -c.Released, Spent: c.Spent})
}

func (p Payer) entry(e store.Event, kind Kind, month string) Entry {
	return Entry{
		Kind:     kind,
		Month:    month,
		RunID:    p.RunID,
		By:       policy.NameOf(e.Actor),
		Key:      p.Key,
		ActionID: p.ActionID,
		Action:   p.Action,
		Vendor:   p.Vendor,
	}
}

// post moves the balances and writes the entry.
func post(w store.Writer, e store.Event, entry Entry, change Balance) error {
	b, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	for _, scope := range b.touched(entry.Month, entry.RunID, change) {
		// An entry shows only the budget's own balance, which a top-up for one run does not move.
		if scope.RunID == "" {
			entry.Change = change
		}
		if err := b.move(w, scope, change); err != nil {
			return err
		}
	}
	entry.Balance, err = b.BalanceOf(w, b.own(entry.Month))
	if err != nil {
		return err
	}
	if err := b.addToCosts(w, entry); err != nil {
		return err
	}
	return insertEntry(w, e, entry)
}

func (b Budget) move(w store.Writer, scope Scope, change Balance) error {
	before, err := b.storedBalance(w, scope)
	if err != nil {
		return err
	}
	after := before.plus(change)
	store.Remember(w, b.balanceKey(scope), balanceRow{Balance: after, found: true})
	return balanceTable.Put(w, b.Project, scope.RunID, b.Name, scope.Month, after.Authorized, after.Spent, after.Held)
}

func insertEntry(w store.Writer, e store.Event, entry Entry) error {
	entry.Seq = e.Seq
	entry.At = e.Time
	// The key column is unique, so it is left empty for the gate's entries, of which one action has several.
	key := ""
	if entry.byHand() {
		key = entry.Key
	}
	return ledgerTable.Put(w,
		e.Stream, e.Subject, e.Seq, e.Time, entry.Month, entry.RunID, key, entry.byHand(), entry.freed(), store.JSON(entry))
}
