package budget

import (
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/store"
)

// Amended records an amendment, and the owners who answer for it.
type Amended struct {
	Amendment
	By       string `json:"by"`
	Second   string `json:"second_owner,omitempty"`
	ReviewID string `json:"review_id,omitempty"`
}

// CeilingsChanged records new ceilings.
type CeilingsChanged struct{ Amended }

// Closed records that the budget takes no more calls.
type Closed struct{ Amended }

// Proposed records an amendment that waits in the queue for an owner.
type Proposed struct {
	Amendment
	// Owner is who proposed it, if an owner did and a second must agree.
	Owner    string `json:"owner,omitempty"`
	ReviewID string `json:"review_id"`
}

func (CeilingsChanged) EventType() string { return "budget.ceilings_changed" }
func (Closed) EventType() string          { return "budget.closed" }
func (Proposed) EventType() string        { return "budget.proposed" }

func (e CeilingsChanged) Describe() string {
	return store.WithNote("set "+e.Words(money.Amount.String), e.Reason)
}

func (e Closed) Describe() string { return store.WithNote("closed the budget", e.Reason) }

func (e Proposed) Describe() string {
	if e.Kind == Closure {
		return store.WithNote("proposed to close the budget", e.Reason)
	}
	return store.WithNote("proposed "+e.Words(money.Amount.String), e.Reason)
}

func applyProposed(w store.Writer, e store.Event, c Proposed) error {
	return saveQuestion(w, e.Stream, Question{
		ReviewID:  c.ReviewID,
		Scope:     Scope{Budget: e.Subject},
		At:        e.Time,
		Amendment: &c.Amendment,
		Owner:     c.Owner,
		Pending:   true,
	})
}

func applyCeilingsChanged(w store.Writer, e store.Event, c CeilingsChanged) error {
	before, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	month := before.MonthOf(e.Time)
	after := before.withCeilings(c.NewCeilings, month)
	effect := before.effectOf(c.NewCeilings, month)
	entry := c.entry(month)
	entry.Amount = after.stepOf(max(c.From, month)).Ceiling
	entry.Raised = effect.raised
	if err := post(w, e, entry, Balance{Authorized: effect.present}); err != nil {
		return err
	}
	if err := moveLaterMonths(w, before, after, month); err != nil {
		return err
	}
	if effect.present > 0 {
		if err := endAnswer(w, e.Stream, before.own(month)); err != nil {
			return err
		}
	}
	return after.saveAmendments(w)
}

// moveLaterMonths gives the new ceiling to the months after this one that already have a balance.
// There are such months only after the clock has stepped back.
func moveLaterMonths(w store.Writer, before, after Budget, month string) error {
	const query = "SELECT month FROM balances WHERE project = ? AND run_id = '' AND budget = ? AND month > ?"
	months, err := store.All(w, store.Column[string], query, before.Project, before.Name, month)
	if err != nil {
		return err
	}
	for _, later := range months {
		balance, err := before.BalanceOf(w, before.own(later))
		if err != nil {
			return err
		}
		change := max(after.stepOf(later).Ceiling-before.stepOf(later).Ceiling, -balance.Authorized)
		if err := before.move(w, before.own(later), Balance{Authorized: change}); err != nil {
			return err
		}
	}
	return nil
}

// applyClosed takes back what is neither spent nor held, so that nobody takes it for available.
func applyClosed(w store.Writer, e store.Event, c Closed) error {
	b, err := Find(w, e.Stream, e.Subject)
	if err != nil {
		return err
	}
	entry := c.entry(b.MonthOf(e.Time))
	balance, err := b.BalanceOf(w, b.own(entry.Month))
	if err != nil {
		return err
	}
	entry.Amount = balance.reducible()
	if err := post(w, e, entry, Balance{Authorized: -entry.Amount}); err != nil {
		return err
	}
	b.amended.ClosedAt = e.Time
	b.amended.ClosedSeq = e.Seq
	return b.saveAmendments(w)
}

func (a Amended) entry(month string) Entry {
	return Entry{
		Kind:     a.Kind,
		Month:    month,
		By:       a.By,
		Second:   a.Second,
		Reason:   a.Reason,
		Key:      a.Key,
		ReviewID: a.ReviewID,
		Ceilings: a.NewCeilings,
	}
}

func (b Budget) saveAmendments(w store.Writer) error {
	store.Forget(w, budgetKey{b.Project, b.Name})
	const update = "UPDATE budgets SET amendments = ? WHERE project = ? AND name = ?"
	return w.Exec(update, store.JSON(b.amended), b.Project, b.Name)
}
