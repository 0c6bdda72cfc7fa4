package budget

import (
	"fmt"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// heldRetry is when to come back if only other holds are in the way.
const heldRetry = time.Second

// Need is a call at the gate that wants money held. The fields after Amount serve only to describe the call to an
// owner, if it does not fit.
type Need struct {
	Payer
	Amount          money.Amount
	Irreversibility risk.Level
	Deadline        time.Time
	Blocks          int
	Currency        string
	WorkSoFar       func(Scope) ([]review.Evidence, error)
}

// Shortfall is a ceiling that a call does not fit under.
type Shortfall struct {
	Scope   Scope
	Balance Balance
	// Amount is the least that must be added to the ceiling for the call to fit now.
	Amount money.Amount
}

// shortOf is how much more must be available for a new hold of amount.
func (b Balance) shortOf(amount money.Amount) money.Amount { return max(0, amount-b.Available()) }

// shortfalls is the gate's check, which pages use too. It lists the ceilings that a call does not fit under, the
// budget's own first. It refuses a call that no money would let through.
func (b Budget) shortfalls(r store.Reader, runID string, amount money.Amount, now time.Time) ([]Shortfall, error) {
	if err := b.requireOpen(); err != nil {
		return nil, err
	}
	if b.RunCeiling > 0 && runID == "" {
		return nil, problem.Field("run_id", "is required, because budget %s has a ceiling for each run", b.Name)
	}
	if amount == 0 {
		return nil, nil // Nothing is held, so it fits even a budget that is overdrawn.
	}
	var shortfalls []Shortfall
	for _, scope := range b.binding(b.MonthOf(now), runID) {
		balance, err := b.BalanceOf(r, scope)
		if err != nil {
			return nil, err
		}
		if short := balance.shortOf(amount); short > 0 {
			shortfalls = append(shortfalls, Shortfall{Scope: scope, Balance: balance, Amount: short})
		}
	}
	return shortfalls, nil
}

// Require refuses a need that does not fit under every ceiling. If the money is gone it also
// opens that ceiling's escalation, which the caller must keep with store.Refuse.
func (b Budget) Require(tx *store.Tx, need Need) error {
	b = b.at(tx.Now())
	shortfalls, err := b.shortfalls(tx, need.RunID, need.Amount, tx.Now())
	if err != nil {
		return err
	}
	if err := b.refuseSpentRun(shortfalls, need); err != nil {
		return err
	}
	// Exhaustion of any ceiling matters more than a wait for another, so a wait is returned only at the end.
	var wait error
	for _, short := range shortfalls {
		if need.Amount > short.Balance.Unspent() {
			return b.refuseExhausted(tx, short.Scope, short.Balance, need)
		}
		wait = heldByOthers(short.Scope, short.Balance, need)
	}
	return wait
}

func heldByOthers(scope Scope, balance Balance, need Need) error {
	const format = "%s has %s available while other actions hold %s, and this needs %s; try again when they end"
	refusal := problem.New(problem.Throttled, "budget_held", format, scope, balance.Available(), balance.Held, need.Amount)
	return refusal.After(heldRetry)
}

// refuseExhausted returns the refusal of a call that does not fit. It escalates, unless an escalation already stands.
func (b Budget) refuseExhausted(tx *store.Tx, scope Scope, balance Balance, need Need) error {
	q, stands, err := b.escalation(tx, scope, tx.Now())
	if err != nil {
		return err
	}
	if !stands {
		q, err = escalate(tx, scope, balance, need)
		if err != nil {
			return err
		}
	}
	refusal := problem.New(problem.Conflict, "budget_exhausted", "%s has %s left of %s, and this needs %s; ",
		scope, balance.Unspent(), balance.Authorized, need.Amount).With("review_id", q.ReviewID)
	if q.Pending {
		refusal.Detail += "a budget owner has been asked"
		return refusal
	}
	refusal.Detail += "a budget owner has answered " + q.Answer
	return refusal.With("choice", q.Answer)
}

// escalate opens the review that asks an owner about a ceiling.
func escalate(tx *store.Tx, scope Scope, balance Balance, need Need) (Question, error) {
	work, err := need.WorkSoFar(scope)
	if err != nil {
		return Question{}, err
	}
	evidence := append([]review.Evidence{need.spendEvidence(balance)}, work...)
	asked, err := review.Ask(tx, need.reviewTerms(scope), review.Content{Evidence: evidence})
	if err != nil {
		return Question{}, err
	}
	exhausted := Exhausted{Payer: need.Payer, Scope: scope, Balance: balance, Needed: need.Amount, ReviewID: asked.ID}
	if err := tx.Append(scope.Budget, exhausted); err != nil {
		return Question{}, err
	}
	return Question{ReviewID: asked.ID, Pending: true}, nil
}

func (n Need) reviewTerms(scope Scope) review.Terms {
	title := fmt.Sprintf("Budget %s is used up", scope.Budget)
	if scope.RunID != "" {
		title = fmt.Sprintf("Run %s is out of budget", scope.RunID)
	}
	return review.Terms{
		Kind:       review.Budget,
		Key:        questionKey(scope.Budget),
		Title:      title,
		About:      scope.Budget,
		Stated:     n.Irreversibility,
		Deadline:   n.Deadline,
		Blocks:     n.Blocks,
		BudgetRisk: &n.Amount,
		Origin:     n.Origin,
	}
}

func (n Need) spendEvidence(balance Balance) review.Evidence {
	text := fmt.Sprintf("%s spent and %s held of %s. The next call needs %s.",
		balance.Spent.Format(n.Currency), balance.Held.Format(n.Currency),
		balance.Authorized.Format(n.Currency), n.Amount.Format(n.Currency))
	return review.NewEvidence("Spend against the ceiling", review.Text, text)
}

// Hold sets money aside, in the month that Require checked.
func (b Budget) Hold(tx *store.Tx, held Held) error { return tx.Append(b.Name, held) }

// Settle releases a hold and records a real cost. No ceiling can refuse it, since the vendor has charged it.
func (b Budget) Settle(tx *store.Tx, settled Settled) error {
	if settled.Released == 0 && settled.Spent == 0 {
		return nil
	}
	for _, scope := range b.scopes(settled.Month, settled.RunID) {
		balance, err := b.BalanceOf(tx, scope)
		if err != nil {
			return err
		}
		if _, err := balance.Spent.Add(settled.Spent); err != nil {
			return problem.Field("cost", "is too large: the spend of %s %v", scope, err)
		}
	}
	return tx.Append(b.Name, settled)
}
